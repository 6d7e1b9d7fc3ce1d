"""Structures that overlap: edits, margins against SciPy, derived structures, and what is stored and learned."""

import json

import numpy as np
import pytest
from readers import reader
from scipy import ndimage
from support import ONE_THREAD, dice, ellipsoid, load, save, session

slicerio = reader("slicerio")

SHAPE, SPACING = (48, 44, 26), (1.0, 1.25, 2.0)
AFFINE = np.diag([*SPACING, 1])
"""The indices rise towards the patient's right, front and head."""
LIVER, TUMOUR = ellipsoid(SHAPE, SPACING, (22, 22, 13), 17), ellipsoid(SHAPE, SPACING, (30, 22, 13), 6)
NAMES = {"liver": 1, "GTV": 2}


def ball(voxel, radius_mm):
    return ellipsoid(SHAPE, SPACING, voxel, radius_mm)


def within(mask, mm):
    return ndimage.distance_transform_edt(~mask, SPACING) <= mm


def segments_in(file):
    read = slicerio.read_segmentation(str(file))
    layers = read["voxels"] if read["voxels"].ndim == 4 else read["voxels"][None]
    return {one["name"]: layers[one["layer"]] == one["labelValue"] for one in read["segments"]}


def segments(do, folder):
    do("export", path=str(folder / "all.seg.nrrd"), force=True)
    return {name: mask for name, mask in segments_in(folder / "all.seg.nrrd").items() if mask.any()}


def same(found, **wanted):
    assert found.keys() == wanted.keys()
    for name, mask in wanted.items():
        assert np.array_equal(found[name], mask), name
    return True


def structure(do, name):
    return next(one for one in do("structures")["structures"] if one["name"] == name)


@pytest.fixture
def do(limn, tmp_path):
    """A study's case, with a tumour cut out of its liver, as a label map has it."""
    save(tmp_path / "study/ct.nii", np.where(LIVER, 100, 0).astype(np.int16), AFFINE)
    start = save(tmp_path / "start.nii", np.where(TUMOUR, 2, LIVER).astype(np.uint8), AFFINE)
    with session(limn) as opened:
        opened("open", study=str(tmp_path / "study"), case="ct", labels=NAMES)
        opened("import", path=start)
        yield opened


def test_a_target_grown_from_a_tumour_is_solid(do, tmp_path):
    do("add_label", label="CTV", overlaps=True)
    do("combine", label="CTV", how="copy", **{"with": "GTV"})
    do("margin", label="CTV", mm=5.1)
    assert same(segments(do, tmp_path), liver=LIVER & ~TUMOUR, GTV=TUMOUR, CTV=within(TUMOUR, 5.1))


@pytest.mark.parametrize("locked", [False, True])
def test_a_margin_hollows_nothing(do, tmp_path, locked):
    do("lock", label="GTV", on=locked)
    do("margin", label="liver", mm=8.1)
    assert same(segments(do, tmp_path), liver=within(LIVER, 8.1), GTV=TUMOUR)
    do("undo")
    assert same(segments(do, tmp_path), liver=LIVER & ~TUMOUR, GTV=TUMOUR)


def test_a_margin_takes_from_others_when_it_is_told_to(do, tmp_path):
    do("margin", label="GTV", mm=3.1, others="replace")
    assert same(segments(do, tmp_path), liver=LIVER & ~within(TUMOUR, 3.1), GTV=within(TUMOUR, 3.1))


@pytest.mark.parametrize(
    ("how", "rule"),
    [
        ("copy", lambda own, other: other),
        ("add", np.logical_or),
        ("subtract", lambda own, other: own & ~other),
        ("intersect", np.logical_and),
    ],
)
def test_combining_changes_only_the_named_label(do, tmp_path, how, rule):
    do("add_label", label="boost", overlaps=True)
    do("paint", label="boost", voxel=[36, 22, 13], radius_mm=7.1)
    do("combine", label="boost", how=how, **{"with": "GTV"})
    assert same(segments(do, tmp_path), liver=LIVER & ~TUMOUR, GTV=TUMOUR, boost=rule(ball((36, 22, 13), 7.1), TUMOUR))


def test_a_tumour_can_be_part_of_its_liver(do, tmp_path):
    do("combine", label="liver", how="add", **{"with": "GTV"})
    assert same(segments(do, tmp_path), liver=LIVER, GTV=TUMOUR)
    measured = {name: one["voxels"] for name, one in do("measure")["measures"].items()}
    assert measured == {"liver": LIVER.sum(), "GTV": TUMOUR.sum()}


def test_a_click_changes_only_its_own_layer(do, tmp_path):
    do("add_label", label="whole", overlaps=True)
    do("click", label="whole", voxel=[22, 22, 13], include=True)
    found = segments(do, tmp_path)
    assert dice(found.pop("whole"), LIVER) > 0.85 and same(found, liver=LIVER & ~TUMOUR, GTV=TUMOUR)


@pytest.mark.parametrize(
    ("side", "axis", "sign"),
    [("right", 0, 1), ("left", 0, -1), ("anterior", 1, 1), ("posterior", 1, -1), ("superior", 2, 1)],
)
def test_a_margin_in_one_direction_of_the_patient(do, tmp_path, side, axis, sign):
    do("derive", label="PTV", mm=2.1, **{"from": ["GTV"], f"{side}_mm": 8.1})
    offsets = [index * step for index, step in zip(np.ogrid[-9:10, -9:10, -9:10], SPACING, strict=True)]
    radii = [np.where((along == axis) & (sign * mm > 0), 8.1, 2.1) for along, mm in enumerate(offsets)]
    shape = sum((mm / radius) ** 2 for mm, radius in zip(offsets, radii, strict=True)) <= 1
    assert np.array_equal(segments(do, tmp_path)["PTV"], ndimage.binary_dilation(TUMOUR, shape))


@pytest.mark.parametrize(
    ("rule", "wanted"),
    [
        ({"mm": 7.1, "ring_from_mm": 2.6}, within(TUMOUR, 7.1) & ~within(TUMOUR, 2.6)),
        ({"mm": 7.1, "inside": ["liver"]}, within(TUMOUR, 7.1) & LIVER & ~TUMOUR),
        ({"mm": 7.1, "outside": ["liver"]}, within(TUMOUR, 7.1) & ~LIVER | TUMOUR),
        ({"mm": -2.1}, ~within(~TUMOUR, 2.1)),
        ({"mm": -2.1, "ring_from_mm": 0}, TUMOUR & within(~TUMOUR, 2.1)),
        ({"from": ["GTV", "liver"]}, LIVER),
    ],
)
def test_rings_walls_and_crops(do, tmp_path, rule, wanted):
    do("derive", label="made", **{"from": ["GTV"]} | rule)
    assert same(segments(do, tmp_path), liver=LIVER & ~TUMOUR, GTV=TUMOUR, made=wanted)


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"label": "CTV", "from": ["PTV"]}, "from itself"),
        ({"from": ["nothing"]}, "nothing"),
        ({"mm": 1000}, "100 mm"),
        ({"mm": 3, "left_mm": -1}, "all grow it"),
        ({"mm": 3, "ring_from_mm": 4}, "gap"),
    ],
)
def test_an_unsound_rule_changes_nothing(do, tmp_path, rule, words):
    do("derive", label="CTV", mm=2, **{"from": ["GTV"]})
    do("derive", label="PTV", mm=2, **{"from": ["CTV"]})
    before, labels = segments(do, tmp_path), do("structures")["structures"]
    assert words in do("derive", ok=False, **{"label": "new", "from": ["GTV"]} | rule)["error"]
    assert same(segments(do, tmp_path), **before) and do("structures")["structures"] == labels


def test_derived_structures_say_when_they_are_out_of_date_and_follow_in_one_step(limn, do, tmp_path):
    do("derive", label="CTV", mm=3.1, **{"from": ["GTV"]})
    do("derive", label="PTV", mm=2.1, **{"from": ["CTV"]})
    assert not do("paint", label="PTV", voxel=[4, 4, 4], radius_mm=2.1).get("out_of_date")
    assert do("paint", label="GTV", voxel=[30, 28, 13], radius_mm=3.1)["out_of_date"] == ["CTV", "PTV"]
    assert not do("undo").get("out_of_date")
    do("redo")
    assert "Out of date" in str(do("export", path=str(tmp_path / "stale.seg.nrrd"))["notices"])
    before = segments(do, tmp_path)
    do.process.kill()
    do.process.wait()

    with session(limn) as again:
        again("open", study=str(tmp_path / "study"), case="ct")
        assert structure(again, "PTV")["out_of_date"] and structure(again, "PTV")["rule"] == '"CTV" + 2.1 mm'
        assert not again("update").get("out_of_date")
        found, grown = segments(again, tmp_path), within(TUMOUR | ball((30, 28, 13), 3.1), 3.1)
        assert np.array_equal(found["CTV"], grown)
        assert np.array_equal(found["PTV"], within(grown, 2.1) | ball((4, 4, 4), 2.1))
        assert again("undo")["out_of_date"] == ["CTV", "PTV"] and same(segments(again, tmp_path), **before)


def test_a_rule_replaces_nothing_that_was_drawn(do, tmp_path):
    assert "drawn" in do("derive", ok=False, label="liver", mm=2, **{"from": "GTV"})["error"]
    do("derive", label="CTV", mm=5.1, **{"from": "GTV"})
    do("derive", label="PTV", mm=7.1, **{"from": "GTV"})
    do("combine", label="CTV", how="subtract", **{"with": "liver"})
    do("lock", label="PTV")
    before = segments(do, tmp_path)
    do("paint", label="GTV", voxel=[30, 22, 13], radius_mm=1, erase=True)
    assert do("update")["out_of_date"] == ["PTV"]
    assert all(np.array_equal(segments(do, tmp_path)[name], before[name]) for name in ("CTV", "PTV", "liver"))


def test_a_locked_neighbour_does_not_split_a_margin(do, tmp_path):
    do("lock", label="liver")
    do("margin", label="GTV", mm=8.1)
    assert same(segments(do, tmp_path), liver=LIVER & ~TUMOUR, GTV=within(TUMOUR, 8.1))


def test_a_copy_that_the_rule_would_cut_is_refused(do, tmp_path):
    do("add_label", label="copy", overlaps=True)
    do("paint", label="copy", voxel=[30, 22, 13], radius_mm=3.1)
    do("overwrite", mode="label", label="GTV")
    do("combine", ok=False, label="copy", how="copy", **{"with": "liver"})
    assert np.array_equal(segments(do, tmp_path)["copy"], ball((30, 22, 13), 3.1))


def test_a_label_map_is_refused_and_a_folder_of_masks_is_whole(do, tmp_path):
    do("combine", label="liver", how="add", **{"with": "GTV"})
    for verb in ("save", "export"):
        error = do(verb, ok=False, path=str(tmp_path / "flat.nii"))["error"]
        assert "liver" in error and "GTV" in error and not (tmp_path / "flat.nii").exists()
    do("export", path=str(tmp_path / "flat.nii"), overlap="smaller")
    assert np.array_equal(load(tmp_path / "flat.nii", AFFINE), np.where(TUMOUR, 2, LIVER))
    do("export", path=f"{tmp_path}/masks/")
    masks = {file.name.split(".")[0]: load(file, AFFINE) > 0 for file in tmp_path.glob("masks/*.nii.gz")}
    assert same(masks, liver=LIVER, GTV=TUMOUR)


def test_a_submitted_label_is_whole_without_the_store(limn, do, tmp_path):
    do("submit", next=False)
    do("combine", label="liver", how="add", **{"with": "GTV"})
    do("submit", next=False)
    do.process.stdin.close()
    do.process.wait()
    assert [file.name for file in tmp_path.glob("study/labels/final/ct*")] == ["ct.seg.nrrd"]
    assert same(segments_in(tmp_path / "study/labels/final/ct.seg.nrrd"), liver=LIVER, GTV=TUMOUR)

    (tmp_path / "study/.limn").rename(tmp_path / "elsewhere")
    with session(limn) as again:
        again("open", study=str(tmp_path / "study"), case="ct")
        assert same(segments(again, tmp_path), liver=LIVER, GTV=TUMOUR)


@pytest.mark.parametrize(("centre", "mm"), [((30, 22, 13), 6), ((38, 22, 13), 6), ((22, 22, 13), 17)])
def test_overlapping_labels_are_scored_whole(limn, tmp_path, centre, mm):
    """The second label lies inside the first, across its edge, and on the very same voxels."""
    save(tmp_path / "study/ct.nii", np.where(LIVER, 100, 0).astype(np.int16), AFFINE)
    truth = {"liver": ((22, 22, 13), 17.1), "GTV": (centre, mm + 0.1)}
    found = {"liver": ((20, 23, 13), 16.1), "GTV": ((35, 20, 13), 7.1)}
    with session(limn) as do:
        for drawn, source in (
            (found, {"image": str(tmp_path / "study/ct.nii")}),
            (truth, {"study": str(tmp_path / "study")}),
        ):
            do("open", **source, labels={"liver": 1})
            do("add_label", label="GTV", overlaps=True)
            for name, (voxel, radius) in drawn.items():
                do("paint", label=name, voxel=voxel, radius_mm=radius)
            if drawn is found:
                (tmp_path / "found").mkdir()
                do("export", path=str(tmp_path / "found/ct.seg.nrrd"))
        do("submit", next=False)
    scores = json.loads(limn("evaluate", tmp_path / "study", "--predictions", tmp_path / "found", "--json").stdout)
    wanted = {name: [ball(*drawn[name]) for drawn in (truth, found)] for name in truth}
    if centre == (30, 22, 13):  # A nested label counts as part of the outer one.
        wanted["liver"][1] |= wanted["GTV"][1]
    for name, masks in wanted.items():
        assert scores["per_case"]["ct"][0]["labels"][name]["dice"] == pytest.approx(dice(*masks))


def test_what_follows_its_rule_is_up_to_date_after_an_import(do, tmp_path):
    do("derive", label="CTV", mm=3.1, **{"from": ["GTV"]})
    do("export", path=str(tmp_path / "fresh.seg.nrrd"))
    do("paint", label="GTV", voxel=[30, 28, 13], radius_mm=3.1)
    do("export", path=str(tmp_path / "stale.seg.nrrd"))
    do("update")
    assert do("import", path=str(tmp_path / "stale.seg.nrrd"))["out_of_date"] == ["CTV"]
    assert not do("import", path=str(tmp_path / "fresh.seg.nrrd")).get("out_of_date")
    assert do("import", path=str(tmp_path / "stale.seg.nrrd"))["out_of_date"] == ["CTV"]


@pytest.mark.parametrize("how", ["import", "restore"])
def test_an_update_says_so_when_it_replaces_changes_by_hand_that_were_brought_in(do, tmp_path, how):
    do("derive", label="CTV", mm=3.1, **{"from": ["GTV"]})
    do("paint", label="CTV", voxel=[4, 4, 4], radius_mm=2.1)
    corrected = segments(do, tmp_path)
    do("export", path=str(tmp_path / "corrected.seg.nrrd"))
    do("submit", next=False)
    source = {"import": {"path": str(tmp_path / "corrected.seg.nrrd")}, "restore": {"event": 1}}[how]
    do("paint", label="liver", voxel=[44, 40, 22], radius_mm=1)
    assert not do(how, **source).get("out_of_date")

    do("paint", label="CTV", voxel=[4, 4, 4], radius_mm=2.1, erase=True)
    assert do(how, **source)["out_of_date"] == ["CTV"]
    assert "were replaced" in str(do("update")["notices"])
    assert np.array_equal(segments(do, tmp_path)["CTV"], within(TUMOUR, 3.1))
    do("undo")
    assert same(segments(do, tmp_path), **corrected)
    do("redo")
    do("paint", label="GTV", voxel=[30, 28, 13], radius_mm=3.1)
    assert "were replaced" not in str(do("update").get("notices"))


def test_a_template_gives_standard_names_with_their_codes(do):
    do("template", name="Targets")
    assert structure(do, "PTV") | {"roi_type": "PTV", "overlaps": True, "group": "Targets"} == structure(do, "PTV")
    assert "Thorax" in do("template", ok=False, name="Elbow")["error"]


def test_the_standard_codes_are_dicoms(do):
    codes = reader("pydicom.sr.codedict").codes.SCT
    meanings = {}
    for name in codes.dir():
        code = getattr(codes, name)
        meanings.setdefault(code.value, set()).add(code.meaning.lower())
    for name in do("template", ok=False, name="?")["error"].split(" are ")[1][:-1].split(", "):
        do("template", name=name)
    used = {part for one in do("structures")["structures"] for part in one["terminology"].split("~") if "SCT^" in part}
    assert len(used) > 30
    for part in used:
        _, value, meaning = part.split("^")
        assert meaning.lower() in meanings.get(value, ()), part


def test_a_model_learns_a_tumour_inside_its_liver_and_nothing_derived(limn, tmp_path):
    shape, random = (20, 20, 20), np.random.default_rng(0)
    truths = []
    for number in range(6):
        centre = random.uniform(8, 11, 3)
        liver, tumour = (ellipsoid(shape, (1, 1, 1), centre + shift, mm) for shift, mm in ((0, 7.5), (1, 3.5)))
        image = 100.0 * liver + 200 * tumour + random.normal(0, 8, shape)
        save(tmp_path / f"study/c{number}.nii", image.astype(np.float32), np.eye(4))
        truths.append((liver, tumour))
    with session(limn) as do:
        for number, (liver, tumour) in enumerate(truths[:5]):
            do("open", study=str(tmp_path / "study"), case=f"c{number}", labels=NAMES)
            do("import", path=save(tmp_path / "l.nii", np.where(tumour, 2, liver).astype(np.uint8), np.eye(4)))
            do("combine", label="liver", how="add", **{"with": "GTV"})
            do("derive", label="PTV", mm=2, **{"from": ["GTV"]})
            do("submit", next=False)
    model = tmp_path / "model.safetensors"
    limn("train", tmp_path / "study", "--out", model, "--epochs", 4, "--seed", 1, *ONE_THREAD)
    assert "PTV" not in json.dumps(json.loads(limn("model", "info", model, "--json").stdout)["labels"])

    liver, tumour = truths[5]
    limn("segment", tmp_path / "study/c5.nii", "--model", model, "--out", tmp_path / "new.seg.nrrd", *ONE_THREAD)
    with session(limn, "--model", model) as do:
        do("open", image=str(tmp_path / "study/c5.nii"))
        do("propose")
        for found in (segments(do, tmp_path), segments_in(tmp_path / "new.seg.nrrd")):
            assert dice(found["liver"], liver) > 0.9 and dice(found["GTV"], tumour) > 0.7
            assert not (found["GTV"] & ~found["liver"]).any()
