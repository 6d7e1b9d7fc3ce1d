"""An imported bundle does what its own transforms do in MONAI, or is refused."""

import json

import numpy as np
import pytest
import torch
from monai.bundle import ConfigParser
from stock import segresnet
from support import ONE_THREAD, load, save

AFFINE, SIDE = np.diag([2.0, 2, 2, 1]), 16
REGIONS = "$lambda x: torch.where(x[[2]] > 0, 4, torch.where(x[[0]] > 0, 1, torch.where(x[[1]] > 0, 2, 0)))"


def step(name, keys="image", **arguments):
    return {"_target_": f"{name}d", "keys": keys, **arguments}


def bundle(folder, network, before, after=(), inputs=(), outputs=(), **more):
    for name in ("models", "configs"):
        (folder / name).mkdir(parents=True)
    torch.save(network.state_dict(), folder / "models/model.pt")
    formats = {
        "inputs": {"image": {"channel_def": dict(enumerate(inputs))}},
        "outputs": {"pred": {"channel_def": dict(enumerate(outputs))}},
    }
    (folder / "configs/metadata.json").write_text(json.dumps({"network_data_format": formats}))
    config = {
        "imports": ["$import torch"],
        "preprocessing": {"_target_": "Compose", "transforms": before},
        "postprocessing": {"_target_": "Compose", "transforms": list(after)},
        "inferer": {"_target_": "SlidingWindowInferer", "roi_size": SIDE},
    }
    (folder / "configs/inference.json").write_text(json.dumps(config | more))
    return folder


def in_monai(folder, network, scan):
    parser = ConfigParser()
    parser.read_config(folder / "configs/inference.json")
    with torch.no_grad():
        logits = network(parser.get_parsed_content("preprocessing")({"image": scan})["image"][None])[0]
    return np.asarray(parser.get_parsed_content("postprocessing")({"pred": logits})["pred"][0])


def in_limn(limn, folder, scan):
    limn("model", "import", folder, "--out", folder / "m.safetensors")
    options = ("--model", folder / "m.safetensors", "--out", folder / "out.nii", *ONE_THREAD)
    limn("segment", scan, *options, env={"ONEDNN_MAX_CPU_ISA": "AVX2"})
    return load(folder / "out.nii", AFFINE)


WINDOW = step("ScaleIntensityRange", a_min=-175, a_max=250, b_min=0, b_max=1, clip=True)
RANGE = step("ScaleIntensity", minv=-1, maxv=1)
PIPELINES = {
    "to its range": [step("ScaleIntensity")],
    "z-scores, then to its range": [step("NormalizeIntensity", nonzero=True), RANGE],
    "to its range, then z-scores": [RANGE, step("NormalizeIntensity")],
    "a window, then to its range": [WINDOW, RANGE],
    "fixed z-scores": [step("NormalizeIntensity", subtrahend=100, divisor=150)],
}


@pytest.mark.parametrize("name", PIPELINES)
def test_intensity_transforms_are_applied_in_their_order(limn, tmp_path, name):
    network = segresnet(1, 3, init_filters=8, blocks_down=(1, 1), blocks_up=(1,))
    scan = torch.rand(1, SIDE, SIDE, SIDE) * 500 - 300
    scan[0, :4], scan[0, -3:] = 0, -1000
    folder = bundle(tmp_path / "b", network, PIPELINES[name], [step("AsDiscrete", "pred", argmax=True)])
    expected = in_monai(folder, network, scan)
    assert np.bincount(expected.astype(int).ravel()).max() < 0.95 * expected.size
    assert np.mean(in_limn(limn, folder, save(tmp_path / "ct.nii", scan[0].numpy(), AFFINE)) == expected) > 0.995


def test_the_brain_tumour_bundle_gets_its_channels_by_name_and_gives_its_own_values(limn, tmp_path):
    network, scan = segresnet(init_filters=8, blocks_down=(1, 1), blocks_up=(1,)), torch.rand(4, SIDE, SIDE, SIDE)
    with torch.no_grad():  # So that each region holds about half of the voxels.
        network.conv_final[2].conv.bias -= network((scan[None] - scan.mean()) / scan.std())[0].mean((1, 2, 3))
    after = [step("Activations", "pred", sigmoid=True), step("AsDiscrete", "pred", threshold=0.5)]
    folder = bundle(
        tmp_path / "b",
        network,
        [step("NormalizeIntensity", nonzero=True, channel_wise=True)],
        [*after, step("Lambda", "pred", func=REGIONS)],
        ["T1c", "T1", "T2", "FLAIR"],
        ["Tumor core", "Whole tumor", "Enhancing tumor"],
    )
    for channel, name in zip(scan, ["t1c", "t1n", "t2w", "t2f"], strict=True):
        file = save(tmp_path / f"a/a-{name}.nii.gz", channel.numpy(), AFFINE)
    expected = in_monai(folder, network, scan)
    assert set(np.unique(expected)) == {0, 1, 2, 4} and np.mean(in_limn(limn, folder, file) == expected) > 0.995


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ([WINDOW, step("Flip")], [], "Flipd"),
        ([step("CropForeground"), WINDOW], [], "CropForegroundd"),
        ([WINDOW, step("NormalizeIntensity")], [], "NormalizeIntensityd"),
        ([step("NormalizeIntensity"), WINDOW], [], "ScaleIntensityRanged"),
        ([step("ScaleIntensity", minv=None, maxv=None, factor=0.1)], [], "ScaleIntensityd"),
        ([WINDOW | {"a_min": "$-175"}], [], "--window"),
        ([WINDOW | {"_disabled_": "$not @raw"}], [], "only when"),
        ([WINDOW, step("scripts.Spacing", pixdim=2)], [], "scripts.Spacingd"),
        ([WINDOW, step("Spacing", pixdim=2, mode="nearest")], [], "Spacingd"),
        ([WINDOW, step("Resize", spatial_size=16, mode="trilinear")], [], "Resized"),
        ([step("CastToType", dtype="$torch.uint8"), WINDOW], [], "CastToTyped"),
        ([WINDOW, "$monai.transforms.Flipd('image')"], [], "Python"),
        ("@preprocessing", [], "refer to themselves"),
        ([step("LoadImage")], [], "own values"),
        ([WINDOW], [step("KeepLargestConnectedComponent", "pred")], "KeepLargestConnectedComponentd"),
        ([WINDOW], [step("Activations", "pred", sigmoid=True), step("AsDiscrete", threshold=0.8)], "AsDiscreted"),
        ([WINDOW], [step("Lambda", "pred", func="$lambda x: 1 - x")], "Lambdad"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_other_transform_is_refused_by_name(limn, tmp_path, before, after, said):
    network = segresnet(1, 2, init_filters=8, blocks_down=(1, 1), blocks_up=(1,))
    folder = bundle(
        tmp_path / "b", network, before, after, dataset={"_target_": "Dataset", "transform": "@preprocessing"}
    )
    refusal = limn("model", "import", folder, "--out", tmp_path / "m.safetensors", status=1).stderr
    assert "inference.json" in refusal and said in refusal and not (tmp_path / "m.safetensors").exists()


def test_a_bundle_with_sides_must_orient_its_scans(limn, tmp_path):
    network = segresnet(1, 2, init_filters=8, blocks_down=(1, 1), blocks_up=(1,))
    for status, before in enumerate(([step("Orientation", axcodes="RAS"), WINDOW], [WINDOW])):
        folder = bundle(tmp_path / str(status), network, before, outputs=["background", "Kidney_Left"])
        said = limn("model", "import", folder, "--out", folder / "m.safetensors", status=status).stderr
    assert '"Kidney_Left" could land on the wrong side' in said


def test_flags_stand_in_for_what_only_python_could_work_out(limn, tmp_path):
    network = segresnet(1, 2, init_filters=8, blocks_down=(1, 1), blocks_up=(1,))
    before = [step("Spacing", pixdim="$[1.5] * 3 if @fine else [3] * 3"), WINDOW, step("Flip", _disabled_="True")]
    command = ("model", "import", bundle(tmp_path / "b", network, before), "--out", tmp_path / "m.safetensors")
    assert "--spacing" in limn(*command, status=1).stderr
    limn(*command, "--spacing", 3)
    found = json.loads(limn("model", "info", tmp_path / "m.safetensors", "--json").stdout)
    assert found["preprocessing"]["spacing_mm"] == [3, 3, 3] and found["inputs"][0]["modality"] == "CT"
