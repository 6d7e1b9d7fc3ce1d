"""Recipes, built in and edited, and the networks that they choose."""

import json

import numpy as np
import pytest
from support import ONE_THREAD, Balls, dice, ellipsoid, load, save, session

SHAPE, AFFINE = (20, 18, 16), np.eye(4)
DECATHLON = {1: "edema", 2: "non-enhancing tumor", 3: "enhancing tumour"}
BRATS_2023 = {2: "Surrounding non-enhancing FLAIR hyperintensity", 1: "NCR", 3: "GD-enhancing tumor"}


def tumour(seed, scheme=DECATHLON):
    random = np.random.default_rng(seed)
    centre = random.uniform(7, 10, 3)
    depth = sum(ellipsoid(SHAPE, (1, 1, 1), centre, radius).astype(int) for radius in (7, 5.5, 3.5))
    levels = np.array([[100, 100, 100, 100], [200, 90, 100, 180], [150, 80, 250, 130], [130, 40, 50, 220]])
    oedema, core, enhancing = scheme
    return (levels[depth] + random.normal(0, 10, (*SHAPE, 4))).astype(np.float32), np.array(
        [0, oedema, enhancing, core], np.uint8
    )[depth]


def tumours(folder, scheme, names=None):
    training = [{"image": f"imagesTr/t{seed}.nii", "label": f"labelsTr/t{seed}.nii"} for seed in range(5)]
    for seed, files in enumerate(training):
        for file, values in zip(files.values(), tumour(seed, scheme), strict=True):
            save(folder / file, values, AFFINE)
    (folder / "dataset.json").write_text(
        json.dumps({"labels": {0: "background"} | (names or scheme), "training": training})
    )
    return folder


def info(limn, model):
    return json.loads(limn("model", "info", model, "--json").stdout)


def region_values(found):
    values = [0] + [label["value"] for label in found["labels"]]
    return {
        region["name"]: sorted(values[target] for target in region["classes"])
        for region in found["architecture"]["regions"]
    }


def test_brats_learns_the_regions_and_keeps_its_best(limn, tmp_path):
    options = (
        "--recipe",
        "brats",
        "--roi",
        16,
        "--epochs",
        20,
        "--val-interval",
        4,
        "--validation",
        0.2,
        "--log",
        tmp_path / "log",
    )
    limn("train", tumours(tmp_path, DECATHLON), "--out", tmp_path / "model", *options, *ONE_THREAD)
    found = info(limn, tmp_path / "model")
    assert region_values(found) == {"TC": [2, 3], "WT": [1, 2, 3], "ET": [3]} and found["parameters"] == 4702227
    scores = {
        epoch["epoch"]: epoch["dice"]
        for epoch in map(json.loads, (tmp_path / "log").read_text().splitlines())
        if "dice" in epoch
    }
    assert list(scores) == [4, 8, 12, 16, 20] and np.mean(list(found["dice"].values())) == pytest.approx(
        max(scores.values()), abs=1e-4
    )

    image, truth = tumour(99)
    limn(
        "segment",
        save(tmp_path / "new.nii", image, AFFINE),
        "--model",
        tmp_path / "model",
        "--out",
        tmp_path / "out.nii",
        *ONE_THREAD,
    )
    for values in region_values(found).values():
        assert dice(np.isin(load(tmp_path / "out.nii", AFFINE), values), np.isin(truth, values)) > 0.8


def test_regions_follow_names_and_never_values(limn, tmp_path):
    options = (
        "--out",
        tmp_path / "model",
        "--recipe",
        "brats",
        "--network",
        "unet",
        "--roi",
        32,
        "--epochs",
        1,
        *ONE_THREAD,
    )
    limn("train", tumours(tmp_path / "named", BRATS_2023), *options)
    found = info(limn, tmp_path / "model")
    assert region_values(found) == {"TC": [1, 3], "WT": [1, 2, 3], "ET": [3]} and found["parameters"] == 4810074

    unnamed = tumours(tmp_path / "unnamed", DECATHLON, {1: "a", 2: "b", 3: "c"})
    assert "--labels" in limn("train", unnamed, *options, status=1).stderr
    limn("train", unnamed, *options, "--labels", "enhancing=2,edema=1,necrotic=3")
    assert region_values(info(limn, tmp_path / "model"))["ET"] == [2]


def test_brats_takes_a_file_for_each_channel(limn, tmp_path):
    for name in ("a", "b"):
        image, truth = tumour(1, BRATS_2023)
        for index, channel in enumerate(["t2f", "t1n", "t1c", "t2w"]):
            save(tmp_path / f"in/{name}/{name}-{channel}.nii.gz", image[..., index], AFFINE)
        save(tmp_path / f"in/{name}/{name}-seg.nii.gz", truth, AFFINE)
    limn(
        "train",
        tmp_path / "in",
        "--out",
        tmp_path / "model",
        "--recipe",
        "brats",
        "--roi",
        16,
        "--epochs",
        1,
        *ONE_THREAD,
    )
    found = info(limn, tmp_path / "model")
    assert found["channels"] == 4 and region_values(found) == {"TC": [1, 3], "WT": [1, 2, 3], "ET": [3]}


def test_voxels_that_nobody_labelled_teach_nothing(limn, tmp_path):
    for seed in range(4):
        image, truth = Balls.case(seed)
        truth = (truth == Balls.BRIGHT).astype(np.uint8)
        truth[(truth == 1) & (np.random.default_rng(seed).random(truth.shape) < 0.8)] = 2
        save(tmp_path / f"imagesTr/c{seed}_0000.nii", image, Balls.AFFINE)
        save(tmp_path / f"labelsTr/c{seed}.nii", truth, Balls.AFFINE)
    described = {
        "channel_names": {"0": "MR"},
        "labels": {"background": 0, "bright": 1, "ignore": 2},
        "file_ending": ".nii",
    }
    (tmp_path / "dataset.json").write_text(json.dumps(described))
    limn("train", tmp_path, "--out", tmp_path / "model", "--epochs", 1, *ONE_THREAD)
    limn(
        "segment",
        tmp_path / "imagesTr/c0_0000.nii",
        "--model",
        tmp_path / "model",
        "--out",
        tmp_path / "out.nii",
        *ONE_THREAD,
    )
    assert dice(load(tmp_path / "out.nii", Balls.AFFINE) == 1, Balls.case(0)[1] == Balls.BRIGHT) > 0.8


def test_cases_of_four_channels_train_with_clicks(limn, tmp_path):
    limn("train", tumours(tmp_path, DECATHLON), "--out", tmp_path / "model", "--epochs", 1, *ONE_THREAD)
    image, truth = tumour(99)
    with session(limn, "--model", tmp_path / "model") as script:
        script("open", image=save(tmp_path / "new.nii", image, AFFINE))
        script(
            "click",
            label="non-enhancing tumor",
            voxel=np.argwhere(truth == 2).mean(0).round().astype(int).tolist(),
            include=True,
        )
        assert dice(script.mask(tmp_path) == 2, truth == 2) > 0.8


def test_the_deepedit_recipe_makes_the_stock_network(limn, tmp_path):
    options = ("--recipe", "deepedit", "--roi", 32, "--epochs", 1, "--validation", 0.5, *ONE_THREAD)
    Balls.dataset(tmp_path, 2)
    for seed in range(2):
        save(tmp_path / f"imagesTr/c{seed}.nii", Balls.case(seed)[0] - 300, Balls.AFFINE)
    limn("train", tmp_path, "--out", tmp_path / "model", *options, "--labels", "bright=5")
    found = info(limn, tmp_path / "model")
    assert (
        found["parameters"] == 31001282
        and found["preprocessing"]["resized"]
        and found["architecture"]["prompts"] == "deepedit"
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_edited_recipe_is_followed(limn, tmp_path, encoding):
    text = (
        limn("recipe", "study")
        .stdout.replace('"epoch_steps": 80', '" Epoch_Steps ": 3 // Short.\n')
        .replace('"folded-unet"', '"SegResNet"')
    )
    (tmp_path / "my recipe.JSON").write_text(text, encoding, newline="\r\n")
    options = (
        "--recipe",
        tmp_path / "my recipe.JSON",
        "--epochs",
        1,
        "--batch-size",
        3,
        "--log",
        tmp_path / "log",
        *ONE_THREAD,
    )
    limn("train", Balls.dataset(tmp_path), "--out", tmp_path / "model", *options)
    assert json.loads((tmp_path / "log").read_text())["samples"] == 9
    assert {"kind": "segresnet", "prompts": "evidence"}.items() <= info(limn, tmp_path / "model")[
        "architecture"
    ].items()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"epoks": 3}', "epoks"),
        ('{"optimiser": {"lr": "fast"}}', "optimiser.lr"),
        ('{"model": {"network": "vnet"}}', "segresnet"),
        ('{"model": {"prompts": "none", "regions": {"A": ["b"]}}}', "model.parts"),
        ('{"batch": 2,}', "line 1"),
        ("[" * 100000, "nested"),
    ],
    ids=range(6),
)
def test_a_faulty_recipe_is_refused_by_file_and_key(limn, tmp_path, text, said):
    (tmp_path / "mine.json").write_text(text)
    refused = limn("train", tmp_path, "--out", tmp_path / "model", "--recipe", tmp_path / "mine.json", status=1)
    assert "mine.json" in refused.stderr and said in refused.stderr
