"""Measurements, against NumPy and SciPy."""

import csv
import io
import time
from datetime import datetime

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import pdist
from support import Balls, save, session

SHAPE, SPACING = (30, 25, 21), np.array([0.75, 1.25, 2.0])
NUMBERS = ["voxels", "volume_ml", "mean", "sd", "min", "max", "median", "lesions", "longest_diameter_mm"]
OF_THE_CASE = ["submitted_by", "submitted_at", "model", "edited_since_submit", "flagged", "comment", "problem"]
OF_UPTAKE = ["units", "short_diameter_mm", "peak", "tlg"]


def expected(image, region, spacing, axial):
    values = image[region].astype(float)
    lesions, count = ndimage.label(region, np.ones((3, 3, 3)))
    longest = 0
    for lesion in range(1, count + 1):
        voxels = np.argwhere(lesions == lesion)
        for level in set(voxels[:, axial]):
            longest = max(longest, pdist(voxels[voxels[:, axial] == level] * spacing).max(initial=0))
    numbers = [values.size, values.size * np.prod(spacing) / 1000, values.mean(), values.std(ddof=1), values.min()]
    return dict(zip(NUMBERS, [*numbers, values.max(), np.median(values), count, longest], strict=True))


@pytest.mark.parametrize("axial", range(3))
def test_the_open_case_is_measured_in_the_patients_axial_plane(limn, tmp_path, axial):
    random = np.random.default_rng(axial)
    affine = np.eye(4)
    affine[:3, :3] = np.roll(np.eye(3), 2 - axial, axis=0) * SPACING
    image = random.normal(1000, 3, (*SHAPE, 2)).astype(np.float32)
    field = ndimage.gaussian_filter(random.normal(size=SHAPE), 1.5)
    mask = np.select([field > 0.05, field < -0.09], [1, 700]).astype(np.uint16)
    files = {
        name: save(tmp_path / f"{name}.nii", values, affine) for name, values in (("image", image), ("mask", mask))
    }
    labels = {"a": 1, "b": 700}
    with session(limn) as ask:
        ask("open", labels=labels | {"empty": 2}, **files)
        for channel in (0, 1, 1):
            mask, measures = ask.mask(tmp_path), ask("measure", channel=channel)["measures"]
            assert list(measures) == list(labels)
            for name, value in labels.items():
                one, other = measures[name].pop("diameter_ends")
                assert measures[name].pop("unmeasured_voxels") == 0
                numbers = {key: measures[name][key] for key in NUMBERS}
                assert numbers == pytest.approx(expected(image[..., channel], mask == value, SPACING, axial))
                assert np.linalg.norm(np.subtract(one, other) * SPACING) == pytest.approx(measures[name][NUMBERS[-1]])
                assert mask[tuple(one)] == mask[tuple(other)] == value and one[axial] == other[axial]
            ask("paint", label="a", voxel=[9 + 9 * channel, 9, 9], radius_mm=7)
        ask("measure", ok=False, channel=2)
        ask("paint", label="empty", voxel=[1, 2, 3], radius_mm=0)
        single = ask("measure")["measures"]["empty"]
        assert (single["sd"], single["median"], single["longest_diameter_mm"]) == (0, image[1, 2, 3, 0], 0)


def test_a_studys_table_says_who_submitted_what_and_keeps_text_as_text(limn, tmp_path, monkeypatch):
    study = Balls.study(tmp_path / "study", 2, unlabelled=2, name="=c{}", drawn=lambda seed, value: value == Balls.DARK)
    monkeypatch.setitem(limn.env, "LIMN_ANNOTATOR", "@rëader, 2")
    comment, began = ' -1+1 "see"\r\nthis', int(time.time())
    with session(limn) as ask:
        ask("open", study=str(study), case="=c1", labels=Balls.labels())
        ask("absent", label="bright")
        ask("comment", text=comment)
        ask("flag")
        ask("submit")
        ask("clear", label="dark")  # A draft is not measured.
        ask("export_measures", path=str(tmp_path / "table.csv"))
        ask("export_measures", ok=False, path=str(study / "=c0.nii"))
        assert "cannot be written" in ask("export_measures", ok=False, path=str(study / "=c0.nii/x.csv"))["error"]
        limn("measure", study, "--out", tmp_path / "again.csv")
    written = (tmp_path / "table.csv").read_bytes()
    assert written == (tmp_path / "again.csv").read_bytes() and written.startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(written.decode("utf-8-sig"), newline="")))
    rows.sort(key=lambda row: (row["case"], row["label"]))
    assert [(row["case"], row["label"], row["status"], row["lesions"]) for row in rows] == [
        ("'=c0", "bright", "not annotated", ""),
        ("'=c0", "dark", "drawn", "1"),
        ("'=c1", "bright", "absent", "0"),
        ("'=c1", "dark", "drawn", "1"),
    ]
    assert list(rows[0]) == ["case", "label", "channel", "status", *NUMBERS, *OF_THE_CASE, *OF_UPTAKE]
    assert all(None not in row and None not in row.values() for row in rows)
    image, truth = Balls.case(1)
    numbers = {name: float(rows[3][name]) for name in NUMBERS}
    assert numbers == pytest.approx(expected(image, truth == Balls.DARK, Balls.SPACING, 2))
    keys = ("submitted_by", "model", "edited_since_submit", "flagged", "comment")
    facts = [[row[key] for key in keys] for row in rows[1:3]]
    assert facts == [["", "", "no", "no", ""], ["'@rëader, 2", "starter", "yes", "yes", "'" + comment]]
    assert began <= datetime.fromisoformat(rows[3]["submitted_at"]).timestamp() <= time.time()


def test_the_table_measures_the_channel_that_it_names(limn, tmp_path):
    study, table = Balls.study(tmp_path / "study", 2), tmp_path / "table.csv"
    image, truth = Balls.case(0)
    channels = np.stack([image, 7 - 2 * image], axis=-1)
    save(study / "c0.nii", channels, Balls.AFFINE)
    with session(limn) as ask:
        ask("open", study=str(study), labels=Balls.labels())
        for channel, other_case in ((0, ["drawn", "drawn"]), (1, ["failed"])):
            ask("export_measures", path=str(table), channel=channel)
            text = table.read_text("utf-8-sig")
            assert limn("measure", study, "--channel", channel, status=channel).stdout == text
            rows = list(csv.DictReader(io.StringIO(text)))
            assert {row["channel"] for row in rows} == {str(channel)}
            assert [row["status"] for row in rows[2:]] == other_case
            means = {name: channels[truth == value, channel].mean() for name, value in Balls.labels().items()}
            assert {row["label"]: float(row["mean"]) for row in rows[:2]} == pytest.approx(means, rel=1e-5)


def test_a_case_that_does_not_open_gets_a_row_and_the_rest_go_on(limn, tmp_path):
    folder = Balls.dataset(tmp_path, 2)
    (folder / "imagesTr/c0.nii").write_bytes(b"not a volume")
    done = limn("measure", folder, status=1)
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [row["status"] for row in rows] == ["failed", "drawn", "drawn"]
    assert "c0.nii" in rows[0]["problem"] and "c0.nii" in done.stderr and not (folder / ".limn").exists()


def test_a_label_is_not_called_absent_beside_a_value_that_has_no_name(limn, tmp_path):
    folder, bright = Balls.dataset(tmp_path, 1), Balls.case(0)[1] == Balls.BRIGHT
    save(folder / "labelsTr/c0.nii", bright.astype(np.uint8) * 255, Balls.AFFINE)
    rows = {row["label"]: row for row in csv.DictReader(io.StringIO(limn("measure", folder).stdout))}
    assert int(rows["label 255"]["voxels"]) == np.count_nonzero(bright)
    assert rows["bright"]["status"] == "not annotated" and "255" in rows["bright"]["problem"]


def test_sheared_axes_are_measured_in_the_patient(limn, tmp_path):
    affine = np.array([[1, 1, 0, 0], [0, 2, 0, 0], [0, 0, 3, 0], [0, 0, 0, 1]], float)
    mask = np.zeros((6, 6, 3), np.uint8)
    mask[1:4, 1:3, 1] = 1
    files = {name: save(tmp_path / f"{name}.nii", mask, affine) for name in ("image", "mask")}
    with session(limn) as ask:
        ask("open", labels={"a": 1}, **files)
        measured = ask("measure")["measures"]["a"]
    assert (measured["volume_ml"], measured["longest_diameter_mm"]) == pytest.approx((0.036, np.hypot(3, 2)))


def test_voxels_without_data_are_left_out_of_the_intensities(limn, tmp_path):
    study = Balls.study(tmp_path, 1)
    image, truth = Balls.case(0)
    bright, gap = truth == Balls.BRIGHT, truth == Balls.DARK
    gap[..., np.argwhere(bright)[0, 2]] = True
    save(study / "c0.nii", np.where(gap, np.nan, image), Balls.AFFINE)
    partly, wholly = csv.DictReader(io.StringIO(limn("measure", study).stdout))
    whole, scanned = (expected(image, region, Balls.SPACING, 2) for region in (bright, bright & ~gap))
    right = whole | {name: scanned[name] for name in NUMBERS[2:7]}
    assert {name: float(partly[name]) for name in NUMBERS} == pytest.approx(right, rel=1e-5)
    assert partly["problem"].startswith(f"{np.count_nonzero(bright & gap)} of its {whole['voxels']} voxels")
    assert [wholly[name] for name in NUMBERS[2:7]] == [""] * 5 and int(wholly["voxels"]) > 0
