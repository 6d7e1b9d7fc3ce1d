"""nnInteractive's weights, against nnInteractive itself with Limn's rules applied to its answers."""

import json
import re

import numpy as np
import pytest
from scipy import ndimage
from support import ONE_THREAD, Balls, dice, save, session

from tests.peers.nnunet_folders import plans_of, write_interactive
from tests.peers.nnunet_originals import Interactive

SHAPE = (50, 44, 37)
PLANS = plans_of((24, 32, 24), blocks=(1, 2, 2))


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    values = ndimage.gaussian_filter(np.random.default_rng(0).normal(100, 3000, SHAPE), 3)
    values[:4] = 0
    return save(tmp_path_factory.mktemp("scan") / "scan.nii", values.astype(np.float32), np.diag([-1, -1, 2, 1]))


def imported(limn, folder):
    limn("model", "import", folder, "--out", folder.parent / "m.safetensors")
    return folder.parent / "m.safetensors"


def assert_agree(found, expected):
    assert expected.sum() > 100
    # nnInteractive rounds prompts to float16, which a random network magnifies.
    assert dice(found == 1, expected) >= 0.95 and np.mean((found == 1) == expected) >= 0.99


MAPPING = {"prev_seg": 6, "points": [0, 1], "scribble": [2, 3], "bbox2d": [4, 5], "bbox3d": [4, 5], "lasso": [4, 5]}


@pytest.mark.parametrize("settings", [{}, {"point_radius": 2, "interaction_decay": 0.5, "channel_mapping": MAPPING}])
def test_clicks(limn, image, tmp_path, settings):
    folder = write_interactive(tmp_path / "model", PLANS, **settings)
    theirs = Interactive(folder, image)
    with session(limn, "--model", imported(limn, folder)) as ask:
        ask("open", image=image, labels={"organ": 1})
        ask("click", label="organ", voxel=[20, 22, 9])
        assert_agree(ask.mask(tmp_path), theirs.click([20, 22, 9]))
        deepest = np.argwhere((depth := ndimage.distance_transform_edt(theirs.mask)) == depth.max())[0].tolist()
        ask("click", label="organ", voxel=deepest, include=False)
        before, expected = theirs.mask.copy(), theirs.click(deepest, include=False)
        expected[20, 22, 9] = True
        assert (before != expected).any()
        assert_agree(ask.mask(tmp_path), expected)


def test_a_large_answer_is_refined_in_the_same_boxes(limn, tmp_path, capsys, monkeypatch):
    # The scan is so narrow that nnInteractive places no box at random.
    monkeypatch.delattr("nnInteractive.utils.bboxes.random_sampling_fallback")
    values = ndimage.gaussian_filter(np.random.default_rng(0).normal(100, 3000, (40, 14, 14)), 3)
    image = save(tmp_path / "scan.nii", values.astype(np.float32), np.diag([-1, -1, 2, 1]))
    folder = write_interactive(tmp_path / "model", plans_of((64,) * 3, features=(4, 8), blocks=(1, 1)), -1.5)
    theirs = Interactive(folder, image)
    theirs._session.verbose = True
    expected = theirs.click([10, 7, 9])
    assert int(re.search(r"Using (\d+) bounding boxes", capsys.readouterr().out)[1]) > 1
    with session(limn, "--model", imported(limn, folder)) as ask:
        ask("open", image=image, labels={"organ": 1})
        ask("click", label="organ", voxel=[10, 7, 9])
        assert_agree(ask.mask(tmp_path), expected)
    assert expected.mean() < 0.97


@pytest.mark.parametrize("kind", ["box", "lasso", "scribble"])
def test_shapes(limn, image, tmp_path, kind):
    folder = write_interactive(tmp_path / "model", PLANS)
    theirs, inside = Interactive(folder, image), np.zeros(SHAPE, bool)
    if kind == "scribble":
        points, stroke = [[10, 8, 20], [40, 8, 20], [40, 14, 20]], inside.copy()
        inside[10:41, 8, 20] = inside[40, 8:15, 20] = stroke[10:42, 8:10, 20] = stroke[40:42, 8:16, 20] = True
        expected = theirs.scribble(inside, stroke)
    else:
        inside[10:41, 8:31, 20] = True
        points = [[10, 8, 20], [40, 8, 20], [40, 30, 20], [10, 30, 20]][:: 2 if kind == "box" else 1]
        expected = theirs.enclose(inside, as_box=kind == "box")
    with session(limn, "--model", imported(limn, folder)) as ask:
        ask("open", image=image, labels={"organ": 1})
        ask(kind, label="organ", points=points)
        assert_agree(ask.mask(tmp_path), expected)


def test_it_learns_to_answer_clicks_and_goes_back_to_nninteractive(limn, tmp_path):
    folder = write_interactive(tmp_path / "model", plans_of(blocks=(1, 1, 1)))
    (folder / "LICENSE").write_text("CC BY-NC-SA 4.0\n")
    tuned, settings = tmp_path / "tuned.safetensors", ("--epochs", 4, "--lr", 0.01, "--seed", 1, *ONE_THREAD)
    limn("train", Balls.dataset(tmp_path / "balls", 8), "--init", imported(limn, folder), "--out", tuned, *settings)
    assert json.loads(limn("model", "info", tuned, "--json").stdout)["licence"] == "CC BY-NC-SA 4.0"
    limn("model", "export", tuned, "--out", tmp_path / "exported")
    values, truth = Balls.case(20)
    scan = save(tmp_path / "scan.nii", values, Balls.AFFINE)
    for value in Balls.labels().values():
        voxel = np.argwhere(truth == value).mean(0).round().astype(int).tolist()
        with session(limn, "--model", tuned) as ask:
            ask("open", image=scan, labels={"ball": 1})
            ask("click", label="ball", voxel=voxel)
            assert dice(ask.mask(tmp_path) == 1, truth == value) > 0.7
            assert_agree(ask.mask(tmp_path), Interactive(tmp_path / "exported", scan).click(voxel))
