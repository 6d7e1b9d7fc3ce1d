"""TotalSegmentator's weights, against TotalSegmentator itself."""

import json
import shutil

import numpy as np
import pytest
from scipy import ndimage
from support import ONE_THREAD, load, save, session
from totalsegmentator.map_to_binary import class_map

from tests.peers import nnunet_originals as original
from tests.peers.nnunet_folders import plans_of, write_task

AFFINE = np.array([[-1.1, 0, 0, 10], [0, -1.1, 0, -20], [0, 0, 2.5, 30], [0, 0, 0, 1]])


@pytest.fixture(scope="module")
def ct(tmp_path_factory):
    values = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 5000, (52, 45, 22)), 3)
    return save(tmp_path_factory.mktemp("ct") / "ct.nii.gz", values.astype(np.int16), AFFINE)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("totalsegmentator")
    write_task(folder, plans_of((16, 24, 16), (1.5,) * 3), "total", background_lead=2)
    write_task(folder, plans_of((16, 24, 16), (1.5,) * 3), "total_mr", background_lead=1)
    return write_task(folder, plans_of(spacing=(3,) * 3), "total", fast=True)


@pytest.mark.parametrize(("task", "fast"), [("total", ""), ("total", "_fast")])
def test_it_predicts_as_totalsegmentator_does(limn, home, ct, tmp_path, task, fast):
    model = tmp_path / "m.safetensors"
    limn("model", "import", home, "--task", task + fast, "--out", model)
    limn("segment", ct, "--model", model, "--out", tmp_path / "ours.nii.gz", *ONE_THREAD)
    original.total(home, ct, tmp_path / "theirs.nii.gz", task, fast)
    expected = load(tmp_path / "theirs.nii.gz", AFFINE)
    assert len(np.unique(expected)) > 20 and np.mean(expected != 0) > 0.5
    assert np.mean(load(tmp_path / "ours.nii.gz", AFFINE) == expected) >= 0.99


def test_tasks_are_listed_under_totalsegmentators_names(limn, home):
    found = json.loads(limn("model", "list", "--json", env={"TOTALSEG_HOME_DIR": str(home)}).stdout)
    expected = {
        name: list(class_map[name.removesuffix("_fast")].values()) for name in ("total", "total_fast", "total_mr")
    }
    assert {one["name"]: one["labels"] for one in found} == expected
    assert all("Apache" in one["licence"] for one in found)


@pytest.mark.parametrize("option", [("--folds", "1"), ("--folds", "0,1"), ("--orientation", "LPS")])
def test_an_option_that_would_have_no_effect_is_refused(limn, home, tmp_path, option):
    said = limn("model", "import", home, "--task", "total", *option, "--out", tmp_path / "m.safetensors", status=1)
    assert option[0] in said.stderr and not (tmp_path / "m.safetensors").exists()


def test_a_missing_part_is_named(limn, home, tmp_path):
    shutil.copytree(home, tmp_path / "home", ignore=shutil.ignore_patterns("Dataset293*"))
    said = limn("model", "import", tmp_path / "home", "--task", "total", "--out", tmp_path / "m.safetensors", status=1)
    assert "Dataset293" in said.stderr


def test_a_study_gets_only_the_chosen_organs(limn, home, ct, tmp_path):
    model = tmp_path / "m.safetensors"
    limn("model", "import", home, "--out", model)
    limn("segment", ct, "--model", model, "--out", tmp_path / "all.nii", *ONE_THREAD)
    whole = load(tmp_path / "all.nii", AFFINE)
    values = np.argsort(-np.bincount(whole.ravel())[92:])[:2] + 92  # Of the last part, which no other overwrites.
    names = [class_map["total"][value] for value in values]
    limn("segment", ct, "--model", model, "--out", tmp_path / "two.nii", "--labels", ",".join(names), *ONE_THREAD)
    expected = whole * np.isin(whole, values)
    assert expected.any() and (load(tmp_path / "two.nii", AFFINE) == expected).all()

    (tmp_path / "study").mkdir()
    with session(limn) as ask:
        shutil.copy(ct, tmp_path / "study")
        ask("open", study=str(tmp_path / "study"))
        ask.image = ct
        assert ask("import_model", path=str(home), only=names)["labels"] == dict(zip(names, values, strict=True))
        ask("propose")
        assert (ask.mask(tmp_path) == expected).all()
