"""nnU-Net's trained-model folders, against nnU-Net itself."""

import json
import os
import shutil

import nibabel as nib
import numpy as np
import pytest
import torch
from scipy import ndimage
from support import ONE_THREAD, Balls, dice, load, save, session

from tests.peers import nnunet_originals as original
from tests.peers.nnunet_folders import dataset_of, plans_of, write_folder

TURNED = np.array([[0, -1.1, 0, 10], [1.2, 0, 0, -20], [0, 0, -2.4, 30], [0, 0, 0, 1]])
THICK = np.diag([-0.9, -0.9, 5, 1])
Z = "ZScoreNormalization"
REGIONS = dataset_of({"whole": [1, 2, 3], "core": [2, 3], "centre": 3}, ["a", "b"], regions_class_order=[1, 2, 3])


def scan(seed=0, shape=(34, 29, 17)):
    """With zeros around it and a hole in it, since nnU-Net crops and masks by those."""
    random = np.random.default_rng(seed)
    values = ndimage.gaussian_filter(random.normal(0, 3000, shape), 2) + random.normal(40, 20, shape)
    values[:3] = values[:, -2:] = values[:9, :9] = values[15:18, 15:18, 7:9] = 0
    return values.astype(np.float32)


def write_case(folder, affine=TURNED, channels=1):
    for index in range(channels):
        save(folder / f"case_{index:04}.nii.gz", scan(index), affine)
    return folder / "case_0000.nii.gz"


def imported(limn, folder, *options):
    model = folder.parent / f"{folder.name}.safetensors"
    limn("model", "import", folder, "--out", model, "--force", *options)
    return model


def segmented(limn, model, image, out, *options):
    limn("segment", image, "--model", model, "--out", out, "--force", *options, *ONE_THREAD)
    return load(out, nib.load(image).affine)


def by_nnunet(folder, images, out, **options):
    original.nnunet(folder, images, out, **options)
    return np.asarray(nib.load(out / "case.nii.gz").dataobj)


def assert_agree(found, expected):
    assert np.bincount(expected.ravel()).max() < 0.9 * expected.size, "one label would agree by itself"
    assert np.mean(found == expected) >= 0.997


def anisotropic():
    plans = plans_of((8, 24, 16), (4, 1.2, 1.2))
    arguments = plans["configurations"]["3d_fullres"]["architecture"]["arch_kwargs"]
    arguments["kernel_sizes"][0], arguments["strides"][1] = [1, 3, 3], [1, 2, 2]
    return plans


KINDS = {
    "plain": (plans_of(), dataset_of(), {}, TURNED),
    "residual": (plans_of(blocks=(1, 2, 2)), dataset_of(), {}, TURNED),
    "flat": (plans_of((16, 24), (1.3, 1.3)), dataset_of(), {"mirrored": (0, 1), "seed": 1}, TURNED),
    "flat and residual": (plans_of((16, 24), (1.3, 1.3), blocks=(1, 2, 1)), dataset_of(), {}, THICK),
    "thick slices": (anisotropic(), dataset_of(), {}, THICK),
    "regions": (plans_of(schemes=[Z, Z]), REGIONS, {"seed": 1}, TURNED),
    "folds and mirrors": (plans_of(), dataset_of(), {"folds": (0, 2), "mirrored": (0, 2)}, TURNED),
    "batch norm": (plans_of(norm="BatchNorm"), dataset_of(), {"seed": 2}, TURNED),
    "many labels": (plans_of(), dataset_of(40), {}, TURNED),
    "larger patch than scan": (plans_of((32, 32, 40)), dataset_of(), {}, TURNED),
    "reoriented": (plans_of((8, 16, 24), image_reader_writer="NibabelIOWithReorient"), dataset_of(), {}, TURNED),
    "transposed": (
        plans_of((8, 16, 24), (2, 1.5, 1), transpose_forward=[1, 2, 0], transpose_backward=[2, 0, 1]),
        dataset_of(),
        {"mirrored": (1,)},
        TURNED,
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_it_predicts_as_nnunet_does_and_exports_the_same_model(limn, tmp_path, kind):
    plans, dataset, options, affine = KINDS[kind]
    folder = write_folder(tmp_path / "trained", plans, dataset, **options)
    image = write_case(tmp_path / "images", affine, len(dataset["channel_names"]))
    model, expected = imported(limn, folder), by_nnunet(folder, tmp_path / "images", tmp_path / "theirs")
    assert_agree(segmented(limn, model, image, tmp_path / "ours.nii.gz"), expected)
    limn("model", "export", model, "--out", tmp_path / "exported")
    assert_agree(by_nnunet(tmp_path / "exported", tmp_path / "images", tmp_path / "again"), expected)


@pytest.mark.parametrize("kind", ["folds and mirrors", "regions"])
def test_probabilities_are_nnunets(limn, tmp_path, kind):
    plans, dataset, options, affine = KINDS[kind]
    folder = write_folder(tmp_path / "trained", plans, dataset, **options)
    image = write_case(tmp_path / "images", affine, len(dataset["channel_names"]))
    by_nnunet(folder, tmp_path / "images", tmp_path / "theirs", probabilities=True)
    segmented(limn, imported(limn, folder), image, tmp_path / "ours.nii.gz", "--probabilities", tmp_path / "p.nii")
    expected = np.load(tmp_path / "theirs/case.npz")["probabilities"].T
    differences = np.abs(load(tmp_path / "p.nii", affine) - expected)
    # At the scan's corners, nnU-Net's weights are too small for its float16.
    assert differences[7:-4, 4:-6, 2:-2].max() < 0.005 and differences.mean() < 0.001


@pytest.mark.parametrize(
    ("file", "configuration"),
    [("flare23/plans.json", "3d_fullres"), ("nextou/nnUNetPlans.json", "2d"), ("psat*/nnUNetPlans.json", "2d")],
)
def test_real_plans_old_and_new(limn, data, tmp_path, file, configuration):
    (file,) = (data / "nnunet-plans").glob(file)
    plans = json.loads(file.read_text())
    chosen = plans["configurations"][configuration]
    if "architecture" in chosen:  # Only narrower and smaller, for speed.
        arguments = chosen["architecture"]["arch_kwargs"]
        arguments["features_per_stage"], strides = [8] * arguments["n_stages"], arguments["strides"]
    else:
        chosen |= {"UNet_base_num_features": 4, "unet_max_num_features": 16}
        strides = chosen["pool_op_kernel_sizes"]
    chosen["patch_size"] = (2 * np.prod(strides, axis=0)).tolist()
    folder = write_folder(tmp_path / "trained", plans, dataset_of(), configuration=configuration)
    image = write_case(tmp_path / "images")
    expected = by_nnunet(folder, tmp_path / "images", tmp_path / "theirs")
    assert_agree(segmented(limn, imported(limn, folder), image, tmp_path / "ours.nii.gz"), expected)


def test_postprocessing_is_nnunets(limn, tmp_path):
    from nnunetv2.postprocessing.remove_connected_components import remove_all_but_largest_component_from_segmentation

    folder, image = write_folder(tmp_path / "trained", plans_of(), dataset_of()), write_case(tmp_path / "images")
    groups = [[1, 2], 3]
    (folder / "crossval_results_folds_0").mkdir()
    steps = {
        "postprocessing_fns": [remove_all_but_largest_component_from_segmentation.__name__] * 2,
        "postprocessing_kwargs": [{"labels_or_regions": group} for group in groups],
    }
    (folder / "crossval_results_folds_0/postprocessing.json").write_text(json.dumps(steps))
    expected = raw = segmented(limn, imported(limn, folder, "--no-postprocessing"), image, tmp_path / "raw.nii")
    for group in groups:
        expected = remove_all_but_largest_component_from_segmentation(expected, group)
    assert (expected != raw).any()
    assert (segmented(limn, imported(limn, folder), image, tmp_path / "ours.nii") == expected).all()


def test_with_an_orientation_the_order_of_storage_does_not_matter(limn, tmp_path):
    model = imported(limn, write_folder(tmp_path / "trained", plans_of(), dataset_of()), "--orientation", "ALI")
    image = write_case(tmp_path / "images")
    assert nib.aff2axcodes(TURNED) == tuple("ALI")
    nib.save(nib.as_closest_canonical(nib.load(image)), tmp_path / "other.nii")
    expected = nib.Nifti1Image(by_nnunet(tmp_path / "trained", tmp_path / "images", tmp_path / "theirs"), TURNED)
    found = segmented(limn, model, tmp_path / "other.nii", tmp_path / "ours.nii")
    assert_agree(found, np.asarray(nib.as_closest_canonical(expected).dataobj))


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("nnunet") / "trained", plans_of(), dataset_of(licence="CC BY-NC 4.0"))


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("plans.json", "PlainConvUNet", "NexToU", "NexToU"),
        ("plans.json", "LeakyReLU", "GELU", "GELU"),
        ("plans.json", "CTNormalization", "MyNormalization", "MyNormalization"),
        ("plans.json", "DefaultPreprocessor", "MyPreprocessor", "MyPreprocessor"),
        ("plans.json", "SimpleITKIO", "NaturalImage2DIO", "NaturalImage2DIO"),
        ("plans.json", '"spacing"', '"previous_stage": "3d_lowres", "spacing"', "cascade"),
        ("plans.json", '"spacing"', '"inherits_from": "3d_fullres", "spacing"', "circle"),
        ("plans.json", '"patch_size"', '"size"', "patch_size"),
        ("plans.json", "[16, 16, 16]", "[16, 16, 18]", "multiple"),
        ("plans.json", "[8, 16, 24]", "[8, 16, 32]", "encoder.stages.2"),
        ("plans.json", "}}", "", "plans.json"),
        ("dataset.json", '"organ 3": 3', '"organ 3": 7', "1, 2, 3"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(limn, small, tmp_path, file, old, new, named):
    folder = shutil.copytree(small, tmp_path / "trained")
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    said = limn("model", "import", folder, "--out", tmp_path / "m.safetensors", status=1).stderr
    assert named in said and str(folder) in said and not (tmp_path / "m.safetensors").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_plans_that_an_editor_has_saved(limn, small, tmp_path, encoding):
    folder = shutil.copytree(small, tmp_path / "trained")
    for name in ("plans.json", "dataset.json"):
        (folder / name).write_text(
            json.dumps(json.loads((small / name).read_text()), indent=2), encoding, newline="\r\n"
        )
    assert imported(limn, folder).read_bytes() == imported(limn, small).read_bytes()


def test_a_checkpoints_code_is_never_run(limn, small, tmp_path):
    class Code:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    file = shutil.copytree(small, tmp_path / "trained") / "fold_0/checkpoint_final.pth"
    torch.save(torch.load(file, weights_only=False) | {"logging": Code()}, file)
    imported(limn, tmp_path / "trained")
    assert not (tmp_path / "ran").exists()


def test_models_in_the_usual_folder_are_listed(limn, small, tmp_path):
    assert json.loads(limn("model", "list", "--json").stdout) == []
    shutil.copytree(small, tmp_path / "Dataset001_Scans/nnUNetTrainer__nnUNetPlans__3d_fullres")
    (found,) = json.loads(limn("model", "list", "--json", env={"nnUNet_results": str(tmp_path)}).stdout)
    assert (found["tool"], found["licence"], len(found["labels"])) == ("nnU-Net", "CC BY-NC 4.0", 3)


def for_balls(folder, **options):
    dataset = dataset_of({"bright": 1, "dark": 2}, ["image"], licence="CC BY-NC 4.0")
    return write_folder(folder, plans_of(**({"spacing": (1.25, 1, 1), "schemes": [Z]} | options)), dataset)


@pytest.mark.parametrize("options", [{}, {"blocks": (1, 1, 1)}, {"patch": (16, 16), "spacing": (1, 1)}])
def test_a_fine_tuned_model_keeps_its_licence_and_predicts_in_nnunet(limn, tmp_path, options):
    parent, tuned = imported(limn, for_balls(tmp_path / "trained", **options)), tmp_path / "tuned.safetensors"
    settings = ("--epochs", 8 if "patch" in options else 3, "--lr", 0.01, "--seed", 1, *ONE_THREAD)
    limn("train", Balls.dataset(tmp_path / "balls", 8), "--init", parent, "--out", tuned, *settings)
    assert json.loads(limn("model", "info", tuned, "--json").stdout)["licence"] == "CC BY-NC 4.0"
    values, truth = Balls.case(20)
    image = save(tmp_path / "images/case_0000.nii.gz", values, Balls.AFFINE)
    found = segmented(limn, tuned, image, tmp_path / "ours.nii")
    assert min(dice(found == value, truth == value) for value in Balls.labels().values()) > 0.8
    assert '"dark" has the value 2' in limn("model", "export", tuned, "--out", tmp_path / "exported").stdout
    theirs = by_nnunet(tmp_path / "exported", tmp_path / "images", tmp_path / "theirs")
    assert np.mean(np.array([0, Balls.BRIGHT, Balls.DARK])[theirs] == found) >= 0.999


def test_one_fold_does_not_replace_an_ensemble_untested(limn, tmp_path):
    dataset = dataset_of({"bright": 1, "dark": 2}, ["image"])
    folder = write_folder(tmp_path / "trained", plans_of(schemes=[Z]), dataset, folds=(0, 1))
    with session(limn) as ask:
        ask("open", study=str(Balls.study(tmp_path / "study", count=1)), labels=Balls.labels())
        ask("import_model", path=str(folder))
        ask("learn")
        status = ask.status_once("version", lambda status: len(status["versions"]) >= 2)
    assert status["model"] == 1 and not status["versions"][-1]["promoted"]


def test_in_a_study_it_proposes_takes_clicks_and_learns(limn, tmp_path):
    study = Balls.study(tmp_path / "study", count=4, unlabelled=1)
    with session(limn) as ask:
        ask("open", study=str(study), case="c4", labels=Balls.labels())
        ask("import_model", path=str(for_balls(tmp_path / "trained")))
        assert ask("propose")["changed"] > 0
        ask.image = study / "c4.nii"
        missed = np.argwhere(
            ndimage.binary_erosion(Balls.case(4)[1] == Balls.DARK) & (ask.mask(tmp_path) != Balls.DARK)
        )
        ask("click", label="dark", voxel=missed[0].tolist())
        assert ask.mask(tmp_path)[*missed[0]] == Balls.DARK
        ask("learn")
        status = ask.status_once("version", lambda status: len(status["versions"]) >= 2)
    (file,) = study.rglob(f"*{status['versions'][-1]['id']}.safetensors")
    model = json.loads(limn("model", "info", file, "--json").stdout)
    assert (model["architecture"]["kind"], model["licence"]) == ("nnunet", "CC BY-NC 4.0") and model["steps"] > 0
