"""Several readers in one study: blindness, agreement, review and history."""

import csv
import json
import shutil
import sqlite3
import subprocess
from contextlib import ExitStack, closing

import numpy as np
import pytest
from kills import kill_readers
from readers import reader
from scipy import ndimage
from support import ONE_THREAD, dice, ellipsoid, load, save, session
from test_released import FOLDERS, Release

SHAPE, SPACING = (30, 28, 16), (1.0, 1.0, 2.0)
AFFINE = np.diag([*SPACING, 1])
BALLS = {"ann": ((14, 14, 8), 7.1), "bo": ((16, 14, 8), 6.1), "cy": ((14, 11, 8), 8.1)}
DRAWN = {name: ellipsoid(SHAPE, SPACING, *ball) for name, ball in BALLS.items()}


@pytest.fixture
def study(tmp_path):
    for seed, case in enumerate("ab"):
        image = np.random.default_rng(seed).integers(0, 99, SHAPE).astype(np.int16)
        save(tmp_path / f"study/{case}.nii.gz", image, AFFINE)
    return tmp_path / "study"


@pytest.fixture
def readers(limn, study):
    """Opens the case "a" as a reader, in a process that stays."""
    with ExitStack() as stack:

        def enter(name):
            do = stack.enter_context(session(limn, *(("--reader", name) if name else ())))
            do.opened = do("open", study=str(study), case="a", labels={"liver": 1})
            do.image = study / "a.nii.gz"
            return do

        yield enter


def read(do, name):
    voxel, radius = BALLS[name]
    do("paint", label="liver", voxel=voxel, radius_mm=radius)
    do("submit")
    return do


def leave(do):
    do.process.stdin.close()
    do.process.wait()


def final(study):
    files = list(study.glob("labels/final/a.*"))
    return load(*files, AFFINE) > 0 if files else None


def case_a(do):
    do("status")
    return do("cases")["cases"][0]


def test_with_one_reader_nothing_changes(readers, study):
    ann = read(readers("Ann"), "ann")
    assert np.array_equal(final(study), DRAWN["ann"]) and not case_a(ann)["awaits_review"]
    leave(ann)
    for name in ("ANN ", ""):
        do = readers(name)
        assert np.array_equal(do.mask(study.parent) > 0, DRAWN["ann"])
        leave(do)


@pytest.mark.parametrize("order", [("ann", "bo"), ("bo", "ann")])
def test_readers_are_blind_and_nothing_is_final_before_the_review(readers, study, order):
    at_work = {name: readers(name) for name in ("ann", "bo")}
    for name in order:
        at_work[name]("open", study=str(study), case="a")
        at_work[name].image = study / "a.nii.gz"
        assert not at_work[name].mask(study.parent).any() and case_a(at_work[name])["state"] == "new"
        read(at_work[name], name)
    assert final(study) is None
    for name, do in at_work.items():
        assert [case_a(do)[key] for key in ("state", "readings", "awaits_review")] == ["done", 2, True]
        leave(do)
        assert np.array_equal(readers(name).mask(study.parent) > 0, DRAWN[name])


def test_one_reader_cannot_work_twice_at_once(limn, readers, study):
    readers("ann"), readers("bo")
    for name in ("ann", "BO"):
        with session(limn, "--reader", name) as do:
            assert "already open" in do("open", ok=False, study=str(study))["error"]


@pytest.mark.parametrize("name", ["../../x", "a/b", "=1+1", "Zoë 李", "first", "."])
def test_a_readers_name_is_only_text(limn, readers, study, name):
    read(readers("ann"), "ann"), read(readers(name), "bo")
    limn("agreement", study, "--csv", study.parent / "scores.csv")
    assert sorted(path.name for path in study.parent.iterdir()) == ["scores.csv", "study"]
    (row,) = csv.DictReader((study.parent / "scores.csv").read_text("utf-8-sig").splitlines())
    assert {row["first_reader"], row["second_reader"]} == {"ann", "'" + name if name[0] == "=" else name}


@pytest.mark.parametrize("name", ["x" * 65, "a\nb", " "])
def test_an_unusable_name_is_refused(limn, name):
    assert "reader's name" in limn("script", "--reader", name, status=1, input="").stderr


def test_agreement_against_scipy(limn, readers, study):
    assert "no case that two readers" in limn("agreement", study, status=1).stderr
    read(readers("ann"), "ann"), read(readers("bo"), "bo")
    scores = json.loads(limn("agreement", study, "--json").stdout)
    edges = [DRAWN[name] & ~ndimage.binary_erosion(DRAWN[name]) for name in ("ann", "bo")]
    distances = [ndimage.distance_transform_edt(~to, SPACING)[of] for of, to in (edges, edges[::-1])]
    wanted = {
        "dice": dice(DRAWN["ann"], DRAWN["bo"]),
        "nsd": np.mean(np.concatenate(distances) <= 2),
        "surface_mm": np.concatenate(distances).mean(),
        "hd95_mm": max(np.percentile(one, 95) for one in distances),
        "volume_difference_ml": (DRAWN["ann"].sum() - DRAWN["bo"].sum()) * 0.002,
    }
    for found in (scores["labels"]["liver"], *scores["cases"]):
        assert {key: found[key] for key in wanted} == pytest.approx(wanted, rel=1e-5)
    assert f"{wanted['dice']:.3f}" in limn("agreement", study).stdout


def by_staple():
    sitk = reader("SimpleITK")
    (box,) = ndimage.find_objects(ndimage.binary_dilation(np.any([*DRAWN.values()], 0)).astype(int))
    images = [sitk.GetImageFromArray(mask[box].astype(np.uint8)) for mask in DRAWN.values()]
    merged = np.zeros(SHAPE, bool)
    merged[box] = sitk.GetArrayFromImage(sitk.STAPLE(images, 1.0)) > 0.5
    return merged


@pytest.mark.parametrize("reviewer", ["ann", "dee"])
@pytest.mark.parametrize(
    ("decision", "wanted"),
    [
        ({"reader": "bo"}, lambda: DRAWN["bo"]),
        ({"merge": "majority"}, lambda: np.sum([*DRAWN.values()], 0) >= 2),
        ({"merge": "staple"}, by_staple),
    ],
)
def test_only_the_agreed_label_is_final(limn, readers, study, reviewer, decision, wanted):
    at_work = {name: read(readers(name), name) for name in DRAWN}
    do = at_work.get(reviewer) or readers(reviewer)
    review = do("review")
    assert review["readers"] == [*DRAWN] and len(review["pairs"]) == 3
    for place in review["disagreements"]:
        assert place["drawn_by"] == [name for name, mask in DRAWN.items() if mask[tuple(place["voxel"])]]
    do("agree", **decision)
    assert np.array_equal(final(study), wanted()) and case_a(at_work["ann"])["agreed"]
    assert f"{wanted().sum()}" in limn("measure", study).stdout

    for name in ("ann", "cy"):
        at_work[name]("paint", label="liver", voxel=[2, 2, 2], radius_mm=2)
        at_work[name]("submit")
    assert np.array_equal(final(study), wanted()) and case_a(do)["awaits_review"]


def test_labels_are_matched_by_name_and_keep_their_overlaps(limn, readers, study):
    ann, bo = read(readers("ann"), "ann"), readers("bo")
    ann("add_label", label="vein")
    bo("add_label", label="tumour", overlaps=True)
    bo("paint", label="tumour", voxel=[16, 14, 8], radius_mm=3.1)
    read(bo, "bo")("agree", reader="bo")
    assert "agreed in a review" in str(ann("open", study=str(study), case="a")["notices"])
    counts = {name: one["voxels"] for name, one in ann("measure")["measures"].items()}
    assert counts == {"liver": DRAWN["bo"].sum(), "tumour": ellipsoid(SHAPE, SPACING, (16, 14, 8), 3.1).sum()}
    assert json.loads(limn("agreement", study, "--json").stdout)["labels"]["tumour"]["dice"] == 0


def test_a_case_is_sent_back_to_one_reader(readers, study):
    ann, bo, dee = read(readers("ann"), "ann"), read(readers("bo"), "bo"), readers("dee")
    assert "It was read by" in dee("send_back", ok=False, reader="zed", comment="?")["error"]
    assert "empty" in dee("agree", ok=False)["error"]
    dee("send_back", reader="bo", comment="The left edge is missing")
    assert case_a(ann)["state"] == "done" and case_a(bo)["state"] == "in progress"
    assert "dee: The left edge is missing" in str(bo("open", study=str(study), case="a")["notices"])
    read(bo, "ann")
    assert case_a(bo)["state"] == "done" and case_a(bo)["sent_back"] is None and case_a(dee)["awaits_review"]


def test_the_history_is_exported_and_an_earlier_label_restored(readers, study):
    do = read(readers("ann"), "ann")
    do("add_label", label="vein")
    do("paint", label="vein", voxel=[14, 14, 8], radius_mm=3)
    do("rename_label", label="liver", name="hepar")
    do("submit")
    do("restore", ok=False, event=3)
    do("restore", event=1)
    assert np.array_equal(do.mask(study.parent), DRAWN["ann"])
    do("export_history", path=str(study.parent / "history.csv"))
    rows = list(csv.DictReader((study.parent / "history.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["action"], row["reader"], row["model"]) for row in rows] == [
        *[("submitted", "ann", "starter")] * 2,
        ("restored", "ann", ""),
    ]
    assert all(row["time"].startswith("20") for row in rows)


def test_readings_follow_a_renamed_image_and_not_a_replaced_one(limn, readers, study):
    for name in ("ann", "bo"):
        leave(read(readers(name), name))
    (study / "a.nii.gz").rename(study / "c.nii.gz")
    save(study / "a.nii.gz", np.ones(SHAPE, np.int16), AFFINE)
    with session(limn) as do:
        do("open", study=str(study), case="a")
        assert do("history")["history"] == []
        do("open", study=str(study), case="c")
        assert do("review")["readers"] == ["ann", "bo"]


def test_a_damaged_event_is_named(limn, readers, study):
    read(readers("ann"), "ann"), read(readers("bo"), "bo")
    file = next(study.glob(".limn/history/*.event"))
    file.write_bytes(file.read_bytes()[:-20] + b"\1" + file.read_bytes()[-19:])
    assert f"{file.name}: is damaged" in limn("agreement", study, status=1).stderr


def test_a_further_reader_never_writes_the_studys_store(readers, study):
    """Not even to finish what a killed process has left, which on a share may be another machine at work."""
    leave(read(readers("ann"), "ann"))
    store = study / ".limn/study.sqlite"
    with closing(sqlite3.connect(store, isolation_level=None)) as half:
        half.executescript("PRAGMA cache_size = 1; BEGIN; CREATE TABLE big AS SELECT zeroblob(999999);")
        left = {file: file.read_bytes() for file in store.parent.glob("study.sqlite*")}
    for file, content in left.items():
        file.write_bytes(content)
    bo = read(readers("bo"), "bo")
    assert "first reader" in bo("learn", ok=False)["error"]
    assert all(file.read_bytes() == content for file, content in left.items()) and final(study) is None


def test_a_datasets_own_label_is_the_first_reading(limn, readers, study):
    (study / "imagesTr").mkdir()
    for case in "ab":
        shutil.move(study / f"{case}.nii.gz", study / "imagesTr")
    save(study / "labelsTr/a.nii.gz", DRAWN["ann"].astype(np.uint8), AFFINE)
    (study / "labels.txt").write_text("1 liver\n")
    readers("ann")
    bo = readers("bo")
    assert bo("measure")["measures"] == {}
    assert read(bo, "bo")("review")["pairs"][0]["dice"] == pytest.approx(dice(DRAWN["ann"], DRAWN["bo"]))
    assert measured(limn, study) == {}


@pytest.mark.parametrize("reviewer", ["ann", "bo", "cy"])
def test_what_a_dataset_ignores_stays_ignored_through_a_review(limn, readers, study, reviewer):
    (study / "imagesTr").mkdir()
    for case in "ab":
        shutil.move(study / f"{case}.nii.gz", study / f"imagesTr/{case}_0000.nii.gz")
    label = DRAWN["ann"].astype(np.uint8)
    label[:, :, :2] = 2
    save(study / "labelsTr/a.nii.gz", label, AFFINE)
    described = {"channel_names": {"0": "CT"}, "labels": {"background": 0, "liver": 1, "ignore": 2}}
    (study / "dataset.json").write_text(json.dumps(described | {"file_ending": ".nii.gz"}))
    at_work = {"ann": readers("ann"), "bo": read(readers("bo"), "bo")}
    leave(at_work["ann"]), leave(at_work["bo"])
    do = readers(reviewer)
    do("review"), do("agree", reader="bo")
    limn("convert", study, study.parent / "out", "--layout", "nnunet")
    (exported,) = study.parent.glob("out/**/labelsTr/a.nii.gz")
    assert np.array_equal(load(exported, AFFINE), np.where(label == 2, 2, DRAWN["bo"]))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_released_study_is_its_first_readers(limn, tmp_path, folder):
    release = Release(folder, tmp_path / "copy")
    label = load(release.study / "labels/final/c0.nii.gz", release.affine)
    with session(limn, "--reader", "bo") as bo:
        name = next(iter(release.open(bo, case="c0")["labels"]))
        assert not release.mask(bo).any()
        bo("paint", label=name, voxel=[5, 5, 5], radius_mm=3)
        bo("submit")
        first_name = "first reader" if folder.name == "0.1" else release.expected["annotator"]  # 0.1 kept no name.
        assert bo("review")["readers"] == ["bo", first_name]
    with session(limn) as first:
        first("open", study=str(release.study), case="c0")
        assert np.array_equal(release.mask(first), label)
        first("agree", reader=first_name)
    assert np.array_equal(load(release.study / "labels/final/c0.nii.gz", release.affine), label)


def test_four_readers_are_killed_and_lose_nothing(limn, tmp_path):
    counts = kill_readers([limn.path, "script", "--interactive", *ONE_THREAD], tmp_path, 8, limn.env)
    assert counts["lost"] == 0 and counts["acknowledged"] > 8


def measured(limn, study):
    """The voxels of each case's final liver."""
    rows = csv.DictReader(
        subprocess.run(
            [limn.path, "measure", study], capture_output=True, text=True, env=limn.env, check=False
        ).stdout.splitlines()
    )
    return {row["case"]: int(row["voxels"]) for row in rows if row["status"] == "drawn"}


@pytest.mark.parametrize("change", ["rename", "swap", "replace"])
@pytest.mark.parametrize("first_reads", [False, True])
def test_an_agreed_label_belongs_to_its_image(limn, readers, study, change, first_reads):
    ann = readers("ann")
    leave(read(ann, "ann") if first_reads else ann)
    read(readers("bo"), "bo")("agree", reader="bo")
    (study / "a.nii.gz").rename(study / "c.nii.gz")
    if change == "swap":
        (study / "b.nii.gz").rename(study / "a.nii.gz")
        (study / "c.nii.gz").rename(study / "b.nii.gz")
    if change == "replace":
        (study / "c.nii.gz").unlink()
        save(study / "a.nii.gz", np.ones(SHAPE, np.int16), AFFINE)
    wanted = {case: DRAWN["bo"].sum() for case in {"rename": "c", "swap": "b", "replace": ""}[change]}
    assert measured(limn, study) == wanted
    with session(limn) as do:
        do("open", study=str(study))
    assert measured(limn, study) == wanted


def test_a_rename_between_two_readings_changes_nothing(limn, readers, study):
    leave(read(readers("ann"), "ann"))
    (study / "a.nii.gz").rename(study / "c.nii.gz")
    with session(limn, "--reader", "bo") as bo:
        bo("open", study=str(study), case="c")
        assert read(bo, "bo")("review")["readers"] == ["ann", "bo"] and measured(limn, study) == {}
        bo("agree", reader="bo")
    with session(limn) as ann:
        ann("open", study=str(study), case="c")
    assert measured(limn, study) == {"c": DRAWN["bo"].sum()}


@pytest.mark.parametrize("left", ["nothing", "a reading"])
def test_what_a_kill_or_a_race_leaves_after_an_agreement_is_put_right(limn, readers, study, left):
    leave(read(readers("ann"), "ann"))
    file = study / "labels/final/a.nii.gz"
    reading = file.read_bytes()
    read(readers("bo"), "bo")("agree", reader="bo")
    file.unlink() if left == "nothing" else file.write_bytes(reading)
    assert measured(limn, study) == {}
    readers("ann")
    assert np.array_equal(final(study), DRAWN["bo"])


def test_a_reading_that_the_reviewer_has_not_seen_is_not_accepted(readers, study):
    ann, bo = read(readers("ann"), "ann"), read(readers("bo"), "bo")
    ann("review")
    read(bo, "cy")
    assert "Review it again" in ann("agree", ok=False, reader="bo")["error"] and final(study) is None
    ann("review")
    ann("agree", reader="bo")


def test_a_renamed_label_is_still_one_label(limn, readers, study):
    ann, bo = read(readers("ann"), "ann"), read(readers("bo"), "ann")
    ann("rename_label", label="liver", name="hepar")
    ann("submit")
    assert [one["dice"] for one in json.loads(limn("agreement", study, "--json").stdout)["labels"].values()] == [1]
    leave(bo)
    with session(limn, "--reader", "bo") as again:
        assert list(again("open", study=str(study), case="a")["labels"]) == ["hepar"]
        again("agree", merge="majority")
    assert np.array_equal(final(study), DRAWN["ann"])


@pytest.mark.parametrize("reviewer", ["ann", "bo"])
def test_absent_marks_come_through_a_review(limn, readers, study, reviewer):
    at_work = {"ann": read(readers("ann"), "ann"), "bo": readers("bo")}
    for do in at_work.values():
        do("add_label", label="tumour")
    at_work["bo"]("absent", label="tumour")
    read(at_work["bo"], "bo")
    at_work[reviewer]("agree", reader="bo")
    assert '"tumour",0,absent' in limn("measure", study).stdout
