"""The files that people have their MONAI weights in."""

import io
import json
import os
import pickle
import random
import subprocess
import zipfile
from collections import OrderedDict

import numpy as np
import pytest
import torch
import yaml
from monai.inferers import sliding_window_inference
from stock import dynunet, read_safetensors, segresnet, unet, write_safetensors
from support import ONE_THREAD, Balls, load, save


def wrapped(network, path):
    optimiser = torch.optim.Adam(network.parameters())
    network(torch.rand(1, 3, 8, 8, 8)).sum().backward()
    optimiser.step()
    torch.save(
        {
            "epoch": 3,
            "best": np.float64(0.5),
            "net": network.state_dict(),
            "opt": optimiser.state_dict(),
            "lr": [1e-4, None],
        },
        path,
    )


def last_names_only(network, path):
    write_safetensors(
        {key: values for key, values in network.state_dict().items() if not key.startswith("upsamples")}, path
    )


SAVERS = {
    "bare": lambda network, path: torch.save(network.state_dict(), path),
    "wrapped": wrapped,
    "module prefixes": lambda network, path: torch.save(
        {"state_dict": torch.nn.DataParallel(network).state_dict()}, path
    ),
    "half": lambda network, path: torch.save(network.half().state_dict(), path),
    "bfloat16": lambda network, path: torch.save(network.bfloat16().state_dict(), path),
    "channels last": lambda network, path: torch.save(
        network.to(memory_format=torch.channels_last_3d).state_dict(), path
    ),
    "protocol 4": lambda network, path: torch.save(network.state_dict(), path, pickle_protocol=4),
    "before PyTorch 1.6": lambda network, path: torch.save(
        network.state_dict(), path, _use_new_zipfile_serialization=False
    ),
    "the whole module": torch.save,
    "safetensors": lambda network, path: write_safetensors(network.half().state_dict(), path),
    "safetensors without repeats": last_names_only,
    "scripted": lambda network, path: torch.jit.script(network).save(path),
    "traced": lambda network, path: torch.jit.trace(network, torch.rand(1, 3, 8, 8, 8)).save(path),
}


@pytest.mark.parametrize("kind", SAVERS)
def test_each_kind_of_file_gives_the_very_weights(limn, tmp_path, kind):
    network = dynunet()
    SAVERS[kind](network, tmp_path / "in.pt")
    limn("model", "import", tmp_path / "in.pt", "--out", tmp_path / "model", "--labels", "spleen=1,background=0")
    limn("model", "export", tmp_path / "model", "--out", tmp_path / "out.safetensors")
    back, saved = read_safetensors(tmp_path / "out.safetensors"), network.state_dict()
    assert back.keys() == saved.keys() and all(back[key].equal(saved[key].float()) for key in saved)


def info(limn, model):
    return json.loads(limn("model", "info", model, "--json").stdout)


def test_deepedit_defaults_to_the_radiology_apps_settings(limn, tmp_path):
    torch.save(dynunet(9, 8).state_dict(), tmp_path / "in.pt")
    limn("model", "import", tmp_path / "in.pt", "--out", tmp_path / "model")
    found = info(limn, tmp_path / "model")
    assert [label["value"] for label in found["labels"]] == [1, 2, 3, 6, 7, 8, 9] and found["labels"][3][
        "name"
    ] == "liver"
    assert found["architecture"]["background_channel"] == 7 and found["channels"] == 1
    expected = {"patch": [128] * 3, "resized": True, "centre": -175, "spread": 425, "clip": [0, 1]}
    assert expected.items() <= found["preprocessing"].items()


def bundle(folder, network, channels, config):
    for name in ("models", "configs"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    torch.save(network.state_dict(), folder / "models/model.pt")
    metadata = {"network_data_format": {"outputs": {"pred": {"channel_def": dict(enumerate(channels))}}}}
    (folder / "configs/metadata.json").write_text(json.dumps(metadata), "utf-8-sig")
    (folder / "configs/inference.json").write_text(json.dumps(config, indent=1), newline="\r\n")
    (folder / "LICENSE").write_text("\n   Apache License\nVersion 2.0")
    return folder


def test_a_bundle_brings_its_labels_and_preprocessing(limn, tmp_path):
    network = unet(1, 2, (4, 8, 16), strides=(2, 1), norm="batch")
    transforms = [
        {"_target_": "Orientationd", "axcodes": "RAS"},
        {"_target_": "monai.transforms.Spacingd", "pixdim": [1.5, 1.5, 2]},
        {"_target_": "ScaleIntensityRanged", "a_min": -57, "a_max": 164, "b_min": -1, "b_max": 1, "clip": True},
    ]
    config = {
        "roi": [16, 16, 8],
        "network_def": {"_target_": "UNet", "strides": [2, 1], "norm": "batch"},
        "preprocessing": {"_target_": "Compose", "transforms": transforms},
        "inferer": {"_target_": "SlidingWindowInferer", "roi_size": "@roi"},
    }
    ct = torch.rand(28, 28, 14) * 400 - 150
    with torch.no_grad():
        logits = sliding_window_inference(((ct + 57) / 110.5 - 1).clamp(-1, 1)[None, None], (16, 16, 8), 1, network)
        lead = logits[0, 1] - logits[0, 0]
        network.model[2][1].conv.unit0.conv.bias[0] += lead.median()
    folder = bundle(tmp_path / "b", network, ["background", "spleen"], config)
    said = limn("model", "import", folder, "--out", tmp_path / "model").stderr
    windows = ["--overlap", "0.25", "--blend", "constant"]
    assert " ".join(windows) in said and "Spacingd" not in said
    found = info(limn, tmp_path / "model")
    assert found["labels"] == [{"name": "spleen", "value": 1}] and found["licence"] == "Apache License"

    affine = np.diag([1.5, 1.5, 2, 1])
    scan = save(tmp_path / "ct.nii", ct.numpy(), affine)
    limn(
        "segment",
        scan,
        "--model",
        tmp_path / "model",
        "--out",
        tmp_path / "out.nii",
        *windows,
        *ONE_THREAD,
        env={"ONEDNN_MAX_CPU_ISA": "AVX2"},
    )
    assert np.mean(load(tmp_path / "out.nii", affine) == (lead > lead.median()).numpy()) > 0.995

    config["network_def"]["act"] = "swish"
    refused = limn(
        "model", "import", bundle(tmp_path / "b", network, [], config), "--out", tmp_path / "other", status=1
    )
    assert "inference.json" in refused.stderr and "swish" in refused.stderr


YAML = """\
--- # Only references tell which transforms come before the network.
roi: &roi [16, 16, 8]
shared: &shared {keys: image, b_min: 0, b_max: 1, a_max: 1}
organs: &organs {y: 1, "no": 2}
label_names: {'7': 3, background: 0, <<: *organs}
network_def:
  _target_: UNet
  strides:
  - 2
  - 1
  act: ~
first:
- _target_: Orientationd
  axcodes: RAS
- {_target_: Spacingd, pixdim: [1.5, 1.5, 2.0e+0]}
- _target_: ScaleIntensityRanged
  a_min: -57  # HU
  a_max: 164
  <<: *shared
  clip: yes
second: [{_target_: EnsureTyped}, {_target_: Zoomd, _disabled_: True}]
last: [{_target_: Invertd, transform: '@steps'}, {_target_: SaveImaged}]
steps: {_target_: Compose, transforms: $@first + @second}
postprocessing: {_target_: Compose, transforms: '@last', device: $@network_def.device}
inferer: {_target_: SlidingWindowInferer, roi_size: *roi}
"""


@pytest.mark.parametrize(("name", "encoding"), [("inference.yaml", "utf-8-sig"), ("inference.yml", "utf-16")])
def test_a_bundles_yaml_means_what_it_does_to_pyyaml(limn, tmp_path, name, encoding):
    folder = bundle(tmp_path / "b", unet(1, 4, (4, 8, 16), strides=(2, 1)), [], yaml.safe_load(YAML))
    said = limn("model", "import", folder, "--out", tmp_path / "of json").stderr
    (folder / "configs/inference.json").unlink()
    (folder / "configs" / name).write_text(YAML, encoding, newline="\r\n")
    assert limn("model", "import", folder, "--out", tmp_path / "of yaml").stderr == said.replace("of json", "of yaml")
    found = info(limn, tmp_path / "of yaml")
    for part in ("labels", "preprocessing", "architecture"):
        assert found[part] == info(limn, tmp_path / "of json")[part]
    assert [label["name"] for label in found["labels"]] == ["y", "no", "7"]
    expected = {"patch": [16, 16, 8], "centre": -57, "spread": 221, "clip": [0, 1]}
    assert expected.items() <= found["preprocessing"].items() and not found["preprocessing"].get("resized")
    assert "Zoomd" not in said and "strides" not in said


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: 1\nb: [2\nc: 3\n", "is not YAML"),
        ("a: 'cuda\nb: 2\n", "is not YAML"),
        ("a: 1\n---\nb: 2\n", "more than one"),
        (" a: 1\nb: 2\n", "more than one"),
        (",", "more than one"),
        ("a: {<<: '@b'}", "only maps"),
        ("", "holds no settings"),
        ("a: &a [*a]", "nested too deeply"),
        ("a: " + "[" * 99999, "is not YAML"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(50)), "too many values"),
    ],
    ids=lambda text: text[:20],
)
def test_faulty_yaml_is_named(limn, tmp_path, text, cause):
    folder = bundle(tmp_path / "b", unet(1, 2, (4, 8)), [], {})
    (folder / "configs/inference.json").rename(file := folder / "configs/inference.yaml").write_text(text)
    said = limn("model", "import", folder, "--out", tmp_path / "model", status=1).stderr
    assert f"{file}: " in said and cause in said


def test_a_bundles_tumour_regions_keep_their_order(limn, tmp_path):
    config = {"preprocessing": [{"_target_": "NormalizeIntensityd", "nonzero": True, "channel_wise": True}]}
    folder = bundle(tmp_path / "b", segresnet(init_filters=8), ["Whole tumor", "Tumor core", "Enhancing tumor"], config)
    limn("model", "import", folder, "--out", tmp_path / "model")
    found = info(limn, tmp_path / "model")
    regions = found["architecture"]["regions"]
    assert [label["name"] for label in found["labels"]] == ["edema", "non-enhancing tumor", "enhancing tumor"]
    assert [(region["name"], sorted(region["classes"])) for region in regions] == [
        ("WT", [1, 2, 3]),
        ("TC", [2, 3]),
        ("ET", [3]),
    ]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            {"downsamples.0.conv2.conv.weight": torch.zeros(16, 9, 3, 3, 3)},
            ["downsamples.0.conv2.conv.weight", "(16, 9, 3, 3, 3)", "(16, 16, 3, 3, 3)"],
        ),
        ({"output_block.conv.conv.bias": None}, ["output_block.conv.conv.bias", "missing", "(2)"]),
        ({"attention.weight": torch.zeros(3)}, ["attention.weight"]),
        ({"output_block.conv.conv.bias": torch.tensor([0, np.nan])}, ["not numbers"]),
    ],
)
def test_a_mismatch_is_named(limn, tmp_path, change, said):
    torch.save(
        {key: values for key, values in (dynunet().state_dict() | change).items() if values is not None},
        tmp_path / "in.pt",
    )
    refused = limn("model", "import", tmp_path / "in.pt", "--out", tmp_path / "model", status=1)
    assert all(words in refused.stderr for words in ["in.pt", *said]) and not (tmp_path / "model").exists()


def test_labels_never_shift_onto_other_channels(limn, tmp_path):
    torch.save(unet(1, 2, (4, 8)).state_dict(), tmp_path / "in.pt")
    options = ("--out", tmp_path / "model", "--labels", "background=0,spleen=1,liver=2")
    assert "2 outputs" in limn("model", "import", tmp_path / "in.pt", *options, status=1).stderr

    folder = bundle(tmp_path / "b", dynunet(), ["background", "spleen"], {})
    (folder / "configs/inference.json").unlink()
    limn("model", "import", folder, "--out", tmp_path / "model")
    assert info(limn, tmp_path / "model")["architecture"]["background_channel"] == 1


def test_nothing_in_a_pickle_is_called(limn, tmp_path):
    class Call:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "called"),)

    torch.save({"hook": Call(), "model": dynunet().state_dict()}, tmp_path / "in.pt")
    limn("model", "import", tmp_path / "in.pt", "--out", tmp_path / "model")
    assert not (tmp_path / "called").exists()


def test_damaged_and_outsized_pickles_end_in_a_message(limn, tmp_path):
    saved = io.BytesIO()
    torch.save(dynunet(filters=[2, 2, 2]).state_dict(), saved)
    parts = {name: zipfile.ZipFile(saved).read(name) for name in zipfile.ZipFile(saved).namelist()}
    whole, chance = parts["archive/data.pkl"], random.Random(1)
    wide = {}
    for _ in range(40):
        wide = {"a": wide, "b": wide}
    loop = OrderedDict()
    loop["self"] = loop
    outsized = [
        b"\x80\x02" + b"}U\x01a" * 99999 + b"}" + b"s" * 99999 + b".",
        b"\x80\x02" + b"]" * 3000000,
        b"\x80\x04\x8d" + b"\xff" * 8,
    ]
    outsized += [pickle.dumps(wide), pickle.dumps(loop)]

    def damaged(content):
        data = bytearray(content)
        for _ in range(chance.choice([1, 1, 3])):
            at = chance.randrange(len(data))
            data[at : at + chance.choice([1, 1, 1, 5])] = chance.choice(
                [chance.randbytes(1), b"", b"J\xff\xff\xff\x7f", b"K\0"]
            )
        return bytes(data)

    def archived(content):
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            for name, part in (parts | {"archive/data.pkl": content}).items():
                archive.writestr(name, part)
        return file.getvalue()

    torch.save(dynunet(filters=[1, 1, 1]).state_dict(), old := io.BytesIO(), _use_new_zipfile_serialization=False)
    files, statuses = list(map(archived, outsized)), []
    for _ in range(int(os.environ.get("LIMN_FUZZ", "10"))):
        files += [archived(damaged(whole)), damaged(saved.getvalue()), damaged(old.getvalue())]
    for content in files:
        (tmp_path / "in.pt").write_bytes(content)
        command = [limn.path, "model", "import", tmp_path / "in.pt", "--out", tmp_path / "model"]
        done = subprocess.run(command, capture_output=True, timeout=60, check=False)
        assert done.returncode == 0 or (done.returncode == 1 and b"in.pt: cannot be imported" in done.stderr), (
            done.stderr
        )
        statuses.append(done.returncode)
    assert statuses[: len(outsized)] == [1] * len(outsized)


def test_an_imported_deepedit_is_fine_tuned_with_its_own_preprocessing(limn, tmp_path):
    torch.save(dynunet(4, 3).state_dict(), tmp_path / "in.pt")
    options = ("--labels", "bright=1,dark=2,background=0", "--window", "0,600", "--resize", 16, "--licence", "CC BY-NC")
    limn("model", "import", tmp_path / "in.pt", "--out", tmp_path / "model", *options)
    options = (
        "--init",
        tmp_path / "model",
        "--epochs",
        25,
        "--lr",
        0.01,
        "--val-interval",
        5,
        "--validation",
        0.2,
        *ONE_THREAD,
    )
    limn("train", Balls.dataset(tmp_path / "balls", 8), "--out", tmp_path / "tuned", *options)
    before, after = info(limn, tmp_path / "model"), info(limn, tmp_path / "tuned")
    assert (after["recipe"], after["licence"], after["ancestry"]) == ("deepedit", "CC BY-NC", [before["id"]])
    assert after["preprocessing"] == before["preprocessing"] and min(after["dice"].values()) > 0.8
