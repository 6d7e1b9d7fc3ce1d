"""An imported segmentation arrives whole, or the request fails and says what is in the way."""

import numpy as np
import pytest
from support import Balls, ellipsoid, save, session

LABELS = {"organ": 1, "cyst": 2}
ORGAN = ellipsoid(Balls.SHAPE, Balls.SPACING, (8, 9, 7), 6)
CYST = ellipsoid(Balls.SHAPE, Balls.SPACING, (8, 3, 7), 3)


@pytest.fixture(scope="module")
def script(limn):
    with session(limn) as ask:
        yield ask


@pytest.fixture
def ask(script, tmp_path):
    script("open", image=save(tmp_path / "scan.nii", Balls.case(0)[0], Balls.AFFINE), labels=LABELS)
    script("overwrite", mode="all")
    return script


@pytest.fixture
def organ(tmp_path):
    return save(tmp_path / "drawn.nii", ORGAN.astype(np.uint8), Balls.AFFINE)


def test_earlier_clicks_and_strokes_do_not_cut_it(ask, organ, tmp_path):
    ask("click", label="organ", voxel=[1, 1, 1])
    ask("click", label="organ", voxel=[8, 9, 7], include=False)
    ask("paint", label="organ", voxel=[13, 14, 12], radius_mm=3)
    ask("paint", label="organ", voxel=[11, 12, 10], radius_mm=3, erase=True)
    before = ask.mask(tmp_path)
    ask("overwrite", mode="none")
    ask("import", path=organ)
    assert np.array_equal(ask.mask(tmp_path), ORGAN)
    ask("undo")
    assert np.array_equal(ask.mask(tmp_path), before)


def test_another_label_in_the_way_is_named_and_the_user_chooses(ask, organ, tmp_path):
    ask("paint", label="cyst", voxel=[8, 3, 7], radius_mm=3)
    shared = np.count_nonzero(ORGAN & CYST)
    what = f'{shared} voxels of "cyst"'
    error = ask("import", ok=False, path=organ)["error"]
    assert what in error and '"others"' in error
    assert np.array_equal(ask.mask(tmp_path), 2 * CYST)

    whole, cut = np.where(ORGAN, 1, 2 * CYST), np.where(CYST, 2, ORGAN)
    for choice, expected in (({"others": "replace"}, whole), ({"force": True}, whole), ({"others": "keep"}, cut)):
        assert what in ask("import", path=organ, **choice)["notices"][-1]
        assert np.array_equal(ask.mask(tmp_path), expected)
        ask("undo")


@pytest.mark.parametrize(
    ("do", "fields", "cause"),
    [
        ("lock", {"label": "cyst"}, '"cyst", which is locked'),
        ("lock", {"label": "organ"}, '"organ", which is locked'),
        ("overwrite", {"mode": "none"}, '"cyst", which the overwrite rule keeps'),
        ("overwrite", {"mode": "label", "label": "cyst"}, "the background, which the overwrite rule keeps"),
    ],
)
def test_a_lock_or_the_rule_stops_it_even_when_forced(ask, organ, tmp_path, do, fields, cause):
    ask("paint", label="cyst", voxel=[8, 3, 7], radius_mm=3)
    ask(do, **fields)
    assert cause in ask("import", ok=False, path=organ, force=True)["error"]
    assert np.array_equal(ask.mask(tmp_path), 2 * CYST)
