"""DICOM by patient: names, outlines that come with a series, other series aligned, and lesions over time."""

import json
import shutil

import nibabel as nib
import numpy as np
import pytest
from dicoms import Volume, noise, series, study_of
from scipy import ndimage
from support import dice, ellipsoid, load, save, session
from test_dicom_segments import blobs, export

LATER = {"StudyInstanceUID": "1.2.3.7", "StudyDate": "20240601", "FrameOfReferenceUID": "1.2.3.8"}
OTHER = {"PatientID": "id-4711", "PatientName": "Else^Some", "StudyInstanceUID": "1.2.3.9"}


def two_patients():
    return [
        series(noise(seed=1), SeriesDescription="NobodyknowsZ 01-01-70 ../venous", **LATER),
        series(noise(seed=2), SeriesDescription="Abdomen"),
        series(noise(seed=3), modality="MR", SeriesDescription="T1 tra"),
        series(noise(seed=4), **OTHER),
    ]


def test_pseudonyms_count_patients_and_examinations(limn, tmp_path):
    cases = study_of(limn, tmp_path, *two_patients())
    own = next(case for case in cases if "Abdomen" in case)[:7]
    other = {"sub-001": "sub-002", "sub-002": "sub-001"}[own]
    names = [f"{own}_exam-1_CT_Abdomen", f"{own}_exam-1_MR_T1-tra", f"{own}_exam-2_CT_venous", f"{other}_exam-1_CT"]
    assert sorted(cases) == sorted(name + "_s1" for name in names)
    again = study_of(limn, tmp_path, series(noise(seed=5), SeriesDescription="Abdomen"))
    assert set(again) - set(cases) == {f"{own}_exam-1_CT_Abdomen_s2"}

    with session(limn) as do:
        do("open", study=str(tmp_path / "study"), case=names[1] + "_s1")
        listed = [(one["date"], one["modality"], one["same_frame"]) for one in do("series")["series"]]
        assert listed == [*[("2024-01-31", "CT", True)] * 2, ("2024-01-31", "MR", True), ("2024-06-01", "CT", False)]
        assert do("fuse", case=names[2] + "_s1")["fused"]["alignment"] == "not registered"
        for request in ({"do": "carry"}, {"do": "measure", "fused": True}):
            assert "Register it first" in do(ok=False, **request)["error"]
        assert "not another case of this patient" in do("fuse", ok=False, case=names[3] + "_s1")["error"]


def test_real_names_are_a_choice_and_splits_follow_the_patient(limn, tmp_path):
    cases = study_of(limn, tmp_path, *two_patients(), options=("--names", "real"))
    assert "Nobodyknows-Zelda_id-0815_2024-01-31_MR_T1-tra_s1" in cases
    assert "Else-Some_id-4711_2024-01-31_CT_s1" in cases
    assert len(list(tmp_path.glob("study/*.nii.gz"))) == 4
    with session(limn) as do:
        do("open", study=str(tmp_path / "study"), case=next(case for case in cases if "venous" in case))
        assert len(do("series")["series"]) == 3
    assert set(study_of(limn, tmp_path, series(noise(seed=5)))) - set(cases) == {"sub-001_exam-1_CT_s1"}


@pytest.mark.parametrize("name", ["out.dcm", "out.rtstruct.dcm"])
@pytest.mark.parametrize("later", [False, True])
def test_outlines_arrive_on_their_own_image(limn, tmp_path, name, later):
    study, (drawn_on,) = tmp_path / "study", study_of(limn, tmp_path, series())
    file = export(limn, tmp_path, tmp_path / "dicom", blobs(), name)
    if later:
        assert limn("import", file, "--into", study).stdout.split() == [drawn_on]
        assert "does not have" in limn("import", file, "--into", tmp_path / "empty", status=1).stderr
    else:
        shutil.rmtree(study)
        shutil.move(file, tmp_path / "dicom")
    (sibling,) = set(study_of(limn, tmp_path, series(noise(seed=1), modality="MR"))) - {drawn_on}
    with session(limn) as do, session(limn, "--reader", "second") as second:
        do("open", study=str(study), case=sibling)
        assert do("measure")["measures"] == {}
        assert "came with this series" in str(do("open", study=str(study), case=drawn_on)["notices"])
        do("save", path=str(tmp_path / "saved.nii"))
        assert np.array_equal(Volume.read(tmp_path / "saved.nii").values, blobs())
        assert not list(study.glob("labels/final/*"))
        second("open", study=str(study), case=drawn_on)
        assert second("measure")["measures"] == {}


def test_a_sarcoma_outline_is_carried_from_the_mr_to_the_ct(limn, data, tmp_path):
    cases = limn("import", data / "formats/dicom-rtstruct", "--into", tmp_path / "study").stdout.split()
    ct, mr = (next(case for case in cases if f"_{kind}_" in case) for kind in ("CT", "MR"))
    truth = Volume.read(data / "sarcoma/STS_002/CT_mask.nii.gz").values > 0
    with session(limn) as do:
        do("open", study=str(tmp_path / "study"), case=mr)
        (name,) = do("measure")["measures"]
        do("open", study=str(tmp_path / "study"), case=ct)
        assert do("fuse", case=mr)["fused"]["alignment"] == "in the same frame of reference"
        assert do("register")["fused"]["alignment"] == "registered rigidly"
    with session(limn) as do:
        assert do("open", study=str(tmp_path / "study"), case=ct)["fused"]["alignment"] == "registered rigidly"
        for label in do("measure")["measures"]:
            do("clear", label=label)
        do("carry", only=[name])
        do("save", path=str(tmp_path / "saved.nii"))
    assert dice(Volume.read(tmp_path / "saved.nii").values > 0, truth) > 0.6


GRID, STEP = (48, 48, 32), (2.0, 2.0, 2.0)
AFFINE = np.diag([*STEP, 1])
SHIFT_MM = np.array([10.0, -6, 4])


@pytest.fixture
def do(limn, tmp_path):
    """The later of two scans, with the earlier one fused. They differ by a shift and in their lesions."""
    tissue = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 900, GRID), 1.5) + 300
    image = (tissue * ellipsoid(GRID, STEP, (24, 24, 16), (44, 36, 28))).astype(np.float32)
    save(tmp_path / "study/sub-1_early.nii", image, nib.affines.from_matvec(AFFINE[:3, :3], SHIFT_MM))
    save(tmp_path / "study/sub-1_late.nii", image + 1, AFFINE)
    lesions = {"early": {(14, 20, 16): 5.1, (34, 28, 16): 8.1}, "late": {(14, 20, 16): 9.1, (24, 34, 12): 4.1}}
    with session(limn) as opened:
        for when, balls in lesions.items():
            opened("open", study=str(tmp_path / "study"), case=f"sub-1_{when}", labels={"met": 1})
            for voxel, radius in balls.items():
                opened("paint", label="met", voxel=voxel, radius_mm=radius)
        opened("fuse", case="sub-1_early")
        opened.image = tmp_path / "study/sub-1_late.nii"
        yield opened


def earlier_lesions():
    return ellipsoid(GRID, STEP, (14, 20, 16), 5.1) | ellipsoid(GRID, STEP, (34, 28, 16), 8.1)


@pytest.mark.parametrize("kind", ["rigid", "affine", "deformable", "by hand"])
def test_outlines_follow_the_alignment(do, tmp_path, kind):
    before = do.mask(tmp_path)
    if kind == "by hand":
        do("align", shift_mm=(SHIFT_MM * [1, 1, -1]).tolist())  # Back again, in LPS.
    else:
        do("register", kind=kind)
    do("carry")
    assert dice(do.mask(tmp_path) > 0, earlier_lesions()) > 0.95
    do("undo")
    assert np.array_equal(do.mask(tmp_path), before)
    do("align", reset=True)
    do("carry")
    assert np.array_equal(do.mask(tmp_path) > 0, np.roll(earlier_lesions(), (5, -3, 2), (0, 1, 2)))


def test_a_failed_registration_says_so_and_changes_nothing(do, tmp_path):
    do("fuse", path=save(tmp_path / "blank.nii", np.zeros(GRID, np.int16), AFFINE))
    assert "blank" in do("register", ok=False)["error"]
    assert "out of reach" in do("align", ok=False, shift_mm=[1e30, 0, 0])["error"]
    assert do("fuse", path=str(tmp_path / "blank.nii"))["fused"]["alignment"] == "placed by its own coordinates"


def test_each_lesion_is_followed_once_the_series_are_aligned(do):
    def voxels():
        return [[one and one["voxels"] for one in course["measures"]] for course in do("follow_up")["courses"]]

    small, large, gone, new = (ellipsoid(GRID, STEP, (20, 20, 16), mm).sum() for mm in (5.1, 9.1, 8.1, 4.1))
    do("register")
    assert voxels() == [[small + gone, large + new], [small, large], [None, new], [gone, None]]


def test_the_table_of_measures_uses_the_registration(limn, do, tmp_path):
    do("register")
    do("submit")
    wanted = do("measure", fused=True)["measures"]["met"]["mean"]
    assert wanted == pytest.approx(do("measure")["measures"]["met"]["mean"] - 1, abs=1)
    (row,) = limn("measure", tmp_path / "study", "--fused").stdout.splitlines()[1:]
    assert any(cell.startswith(f"{wanted:.9g}"[:5]) for cell in row.split(","))


def test_aligned_series_become_a_models_channels(limn, do, tmp_path):
    do("register")
    do("submit")
    do("export_channels", ok=False, path=str(tmp_path / "study"))
    do("export_channels", path=str(tmp_path / "both"), cases=["sub-1_early"])
    late, early = np.moveaxis(load(tmp_path / "both/sub-1_late.nii.gz", AFFINE).reshape(*GRID, 2), 3, 0)
    assert np.corrcoef(late.ravel(), early.ravel())[0, 1] > 0.99
    assert np.array_equal(load(tmp_path / "both/labels/final/sub-1_late.nii.gz", AFFINE), do.mask(tmp_path))
    assert json.loads(limn("info", tmp_path / "both/sub-1_late.nii.gz", "--json").stdout)["channels"] == 2


@pytest.mark.parametrize(
    ("other", "count"),
    [({"PatientBirthDate": "19500505"}, 1), ({"PatientSex": "M"}, 1), ({"PatientName": "Married^Zelda"}, 2)],
)
def test_one_id_is_not_always_one_patient(limn, tmp_path, other, count):
    cases = study_of(limn, tmp_path, series(), series(noise(seed=1), **LATER | other))
    assert len({case[:7] for case in cases}) == 3 - count
    with session(limn) as do:
        do("open", study=str(tmp_path / "study"))
        assert len(do("series")["series"]) == count
