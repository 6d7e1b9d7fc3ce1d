"""PET in SUV, against figures worked out by hand; lesions and their measures, against SciPy."""

import csv
import json

import numpy as np
import pytest
from dicoms import SHAPE, convert, item, pydicom, series, study_of, write
from scipy import ndimage
from support import ellipsoid, save, session

COUNTS = np.random.default_rng(0).integers(1, 4000, SHAPE).astype(np.uint16)
HALF_LIFE = 6586.2
AFTER_AN_HOUR = 0.27629
"""SUV for each kBq/mL: 70,000 g over what an hour leaves of 370,000 kBq, which is 68.47%."""


def pet(drug=None, private=(), **attributes):
    """70 kg, 370 MBq of fluorine-18 at 10:00, and a scan at 11:00. None takes an attribute away."""
    injection = {"RadionuclideTotalDose": 370e6, "RadionuclideHalfLife": HALF_LIFE}
    injection |= {"RadiopharmaceuticalStartTime": "100000"} | (drug or {})
    usual = {
        "Units": "BQML",
        "DecayCorrection": "START",
        "CorrectedImage": ["DECY", "ATTN"],
        "PatientWeight": 70,
        "RescaleSlope": 2,
        "RescaleIntercept": 0,
        "SeriesDate": "20240131",
        "SeriesTime": "110000",
        "AcquisitionDate": "20240131",
        "AcquisitionTime": lambda index: f"11{3 * index:02}00",
        "RadiopharmaceuticalInformationSequence": [item(**{k: v for k, v in injection.items() if v is not None})],
    }
    slices = series(COUNTS, modality="PT", **{k: v for k, v in (usual | attributes).items() if v is not None})
    for one in slices:
        for group, creator, element, kind, value in private:
            one.private_block(group, creator, create=True).add_new(element, kind, value)
    return slices


def philips(element, value):
    return {"Units": "CNTS", "private": [(0x7053, "Philips PET Private Group", element, "DS", value)]}


MIDNIGHT = {"SeriesTime": "003000", "AcquisitionTime": "003000"}
REPROCESSED = {"SeriesTime": "150000"}
DECAYED = 2 ** (np.arange(len(COUNTS))[:, None, None] * 180 / HALF_LIFE)

IN_SUV = {
    "to the start": ({}, AFTER_AN_HOUR),
    "to the injection": ({"DecayCorrection": "ADMIN"}, 70 / 370),
    # The mean of a frame of 180 s is the activity at 89.86 s.
    "not corrected": (
        {"DecayCorrection": "NONE", "CorrectedImage": ["ATTN"], "ActualFrameDuration": 180000},
        AFTER_AN_HOUR * DECAYED * 2 ** (89.86 / HALF_LIFE),
    ),
    "past midnight": (MIDNIGHT | {"drug": {"RadiopharmaceuticalStartTime": "233000"}}, AFTER_AN_HOUR),
    "past midnight, dated": (
        MIDNIGHT
        | {"drug": {"RadiopharmaceuticalStartTime": None, "RadiopharmaceuticalStartDateTime": "20240130233000"}},
        AFTER_AN_HOUR,
    ),
    "a shifted date": ({"drug": {"RadiopharmaceuticalStartDateTime": "20190505100000"}}, AFTER_AN_HOUR),
    "another time zone": (
        {
            "TimezoneOffsetFromUTC": "+0100",
            "drug": {"RadiopharmaceuticalStartTime": None, "RadiopharmaceuticalStartDateTime": "20240131090000+0000"},
        },
        AFTER_AN_HOUR,
    ),
    "zirconium, days later": (
        {"drug": {"RadionuclideHalfLife": 282276, "RadiopharmaceuticalStartDateTime": "20240128100000"}},
        70 / 370 * 2 ** (73 * 3600 / 282276),
    ),
    "reprocessed": (REPROCESSED, AFTER_AN_HOUR),
    "reprocessed by GE": (
        REPROCESSED | {"AcquisitionTime": "112000", "private": [(0x9, "GEMS_PETD_01", 0x0D, "DT", "20240131110000")]},
        AFTER_AN_HOUR,
    ),
    "reprocessed by Siemens": (
        REPROCESSED
        | {"AcquisitionTime": "112000", "private": [(0x71, "SIEMENS MED PT", 0x22, "DT", "20240131110000")]},
        AFTER_AN_HOUR,
    ),
    "a later bed alone": (
        REPROCESSED | {"AcquisitionTime": "112000", "ActualFrameDuration": 180000, "FrameReferenceTime": 1289860},
        AFTER_AN_HOUR,
    ),
    "grams": ({"PatientWeight": 70000}, AFTER_AN_HOUR),
    "megabecquerels": ({"drug": {"RadionuclideTotalDose": 370}}, AFTER_AN_HOUR),
    "Philips's SUV factor": (philips(0x00, "0.0005"), 0.5),
    "Philips's activity factor": (philips(0x09, "3"), 3 * AFTER_AN_HOUR),
    "SUV already": ({"Units": "GML", "PatientWeight": None}, 1000),
    # James's formula gives a woman of 70 kg and 170 cm a lean mass of 49.81 kg.
    "lean body mass": ({"Units": "GML", "SUVType": "LBM", "PatientSize": 1.7}, 1000 * 70 / 49.81),
}


def units_of(limn, source):
    return json.loads(limn("info", source, "--json").stdout)["units"]


@pytest.mark.parametrize("kind", IN_SUV)
def test_suv(limn, tmp_path, kind):
    attributes, factor = IN_SUV[kind]
    folder = write(tmp_path / "in", pet(**attributes))
    assert np.allclose(convert(limn, folder, tmp_path).values, 2.0 * COUNTS * factor / 1000, rtol=2e-4)
    assert units_of(limn, folder) == units_of(limn, tmp_path / "converted.nii") == "SUVbw"


@pytest.mark.parametrize(
    ("attributes", "words", "units"),
    [
        ({"PatientWeight": None}, "weight", "Bq/ml"),
        ({"PatientWeight": 0}, "weight", "Bq/ml"),
        ({"PatientWeight": -70}, "weight", "Bq/ml"),
        ({"PatientWeight": 700}, "700 kg", "Bq/ml"),
        ({"PatientWeight": 0.07}, "0.07 kg", "Bq/ml"),
        ({"PatientWeight": lambda index: 70 + index}, "disagree", "Bq/ml"),
        ({"drug": {"RadionuclideTotalDose": None}}, "dose", "Bq/ml"),
        ({"drug": {"RadionuclideTotalDose": 10}}, "mCi", "Bq/ml"),
        ({"drug": {"RadionuclideTotalDose": 370e3}}, "does not suit", "Bq/ml"),
        ({"drug": {"RadionuclideHalfLife": None}}, "half-life", "Bq/ml"),
        ({"drug": {"RadionuclideHalfLife": 109.77}}, "injection", "Bq/ml"),
        ({"drug": {"RadionuclideHalfLife": 282276}}, "lasts for days", "Bq/ml"),
        ({"drug": {"RadiopharmaceuticalStartTime": None}}, "time of the injection", "Bq/ml"),
        ({"drug": {"RadiopharmaceuticalStartTime": "113000"}}, "after the scan", "Bq/ml"),
        ({"RadiopharmaceuticalInformationSequence": None}, "injection", "Bq/ml"),
        ({"SeriesTime": None, "AcquisitionTime": None}, "time of the scan", "Bq/ml"),
        ({"DecayCorrection": None}, "decay", "Bq/ml"),
        ({"CorrectedImage": ["ATTN"]}, "decay", "Bq/ml"),
        ({"CorrectedImage": ["DECY"]}, "attenuation", "Bq/ml without attenuation correction"),
        ({"drug": {"RadiopharmaceuticalStartDateTime": "20240131090000"}}, "two different times", "Bq/ml"),
        ({"drug": {"RadiopharmaceuticalStartTime": "000000"}}, "00:00:00", "Bq/ml"),
        ({"drug": {"RadionuclideHalfLife": 109.77, "RadiopharmaceuticalStartTime": "105000"}}, "nuclide", "Bq/ml"),
        ({"DecayCorrection": "NONE"}, "both", "Bq/ml"),
        ({"DecayCorrection": "NONE", "CorrectedImage": ["ATTN"]}, "times", "Bq/ml without decay correction"),
        ({"SeriesTime": "235500", "AcquisitionTime": lambda index: "000100" if index else "235500"}, "apart", "Bq/ml"),
        ({"Units": "GML", "CorrectedImage": ["DECY"]}, "attenuation", "SUVbw without attenuation correction"),
        ({"Units": "GML", "SUVType": "LBM", "PatientSize": 0.17}, "height", "SUV LBM"),
        ({"Units": "CNTS"}, "no factor", "counts"),
        ({"Units": "PROPCNTS"}, "no factor", "PROPCNTS"),
        ({"Units": "GML", "SUVType": "LBM"}, "height", "SUV LBM"),
    ],
)
def test_a_poor_header_gives_the_true_units_and_says_why(limn, tmp_path, attributes, words, units):
    folder = write(tmp_path / "in", pet(**attributes))
    converted = convert(limn, folder, tmp_path)
    assert np.array_equal(converted.values, 2 * COUNTS) and words in converted.said and "SUV" in converted.said
    assert units_of(limn, folder) == units


def test_the_sarcoma_pet_is_suv_already_and_stays_so(limn, data):
    folder = data / "formats/dicom-rtstruct/STS_002_PET/image"
    hottest = max(one.pixel_array.max() * one.RescaleSlope for one in map(pydicom.dcmread, folder.iterdir()))
    info = json.loads(limn("info", folder, "--json").stdout)
    assert info["units"] == "SUVbw" and info["max"] == pytest.approx(hottest)


def hottest_in(do, **fields):
    do("paint", label="all", voxel=[0, 0, 0], radius_mm=200)
    return do("measure", **fields)["measures"]["all"]["max"]


def test_an_entered_weight_stays_with_the_case(limn, tmp_path):
    study_of(limn, tmp_path, pet(PatientWeight=None))
    wanted = pytest.approx(2 * COUNTS.max() * AFTER_AN_HOUR / 1000, rel=2e-4)
    with session(limn) as do:
        assert do("open", study=str(tmp_path / "study"), labels={"all": 1})["units"] == "Bq/ml"
        assert "7000 kg" in do("suv", ok=False, weight_kg=7000)["error"]
        assert "weight" in do("suv", ok=False, dose_mbq=370)["error"]
        do("suv", weight_kg=35)
        assert do("suv", weight_kg=70)["units"] == "SUVbw" and hottest_in(do) == wanted
    with session(limn) as do:
        assert do("open", study=str(tmp_path / "study"))["units"] == "SUVbw" and hottest_in(do) == wanted
        assert do("suv")["units"] == "Bq/ml" and hottest_in(do) == 2 * COUNTS.max()


def test_a_decay_that_is_corrected_already_is_not_entered_again(limn, tmp_path):
    with session(limn) as do:
        do(
            "open",
            image=str(write(tmp_path / "in", pet(DecayCorrection="ADMIN", PatientWeight=None))),
            labels={"all": 1},
        )
        assert "already" in do("suv", ok=False, weight_kg=70, minutes=60)["error"]
        do("suv", weight_kg=70)
        assert hottest_in(do) == pytest.approx(2.0 * COUNTS.max() * 70 / 370e3)


def test_a_pet_case_has_one_weight_wherever_it_is_shown(limn, tmp_path):
    ct, own = sorted(study_of(limn, tmp_path, series(), pet()))
    study, per_kg = str(tmp_path / "study"), 2 * COUNTS.max() * AFTER_AN_HOUR / 70e3
    with session(limn) as do:
        do("open", study=study, case=own, labels={"all": 1})
        do("suv", weight_kg=100)
        do("open", study=study, case=ct)
        do("fuse", case=own)
        assert hottest_in(do, fused=True) == pytest.approx(100 * per_kg, rel=2e-4)
        do("suv", weight_kg=50, fused=True)
        do("submit")
        do("open", study=study, case=own)
        assert hottest_in(do) == pytest.approx(50 * per_kg, rel=2e-4)
    (row,) = csv.DictReader(limn("measure", study, "--fused").stdout.splitlines())
    assert float(row["max"]) == pytest.approx(50 * per_kg, rel=2e-4)


def test_an_entered_weight_does_not_pass_to_another_fused_image(limn, tmp_path):
    study_of(limn, tmp_path, series())
    for name, kg in (("first", 70), ("second", 110)):
        limn("convert", write(tmp_path / name, pet(PatientWeight=kg)), tmp_path / f"{name}.nii")
    with session(limn) as do:
        do("open", study=str(tmp_path / "study"), labels={"all": 1})
        do("fuse", path=str(tmp_path / "first.nii"))
        do("suv", weight_kg=50, fused=True)
    (tmp_path / "second.nii").replace(tmp_path / "first.nii")
    with session(limn) as do:
        assert "not used" in str(do("open", study=str(tmp_path / "study"))["notices"])
        assert hottest_in(do, fused=True) == pytest.approx(2 * COUNTS.max() * AFTER_AN_HOUR * 110 / 70e3, rel=2e-4)


GRID, STEP = (40, 36, 30), (4.0, 4.0, 3.0)
LESIONS = {(10, 10, 10): (12, 7), (28, 24, 18): (6, 9), (30, 8, 6): (3, 5)}
"""Each centre's SUV over the background of 0.5, and its sigma in millimetres."""


def uptake():
    values = np.full(GRID, 0.5)
    for centre, (height, sigma) in LESIONS.items():
        squared = sum(
            ((index - at) * step) ** 2 for index, at, step in zip(np.indices(GRID), centre, STEP, strict=True)
        )
        values += height * np.exp(-squared / (2 * sigma**2))
    return (values * np.random.default_rng(0).normal(1, 0.02, GRID)).astype(np.float32)


def piece(mask, voxel):
    pieces, _ = ndimage.label(mask, np.ones((3, 3, 3)))
    return pieces == pieces[voxel]


@pytest.fixture
def do(limn, tmp_path):
    with session(limn) as opened:
        opened("open", image=save(tmp_path / "pet.nii", uptake(), np.diag([*STEP, 1])), labels={"lesion": 1})
        opened("suv", already=True)
        yield opened


@pytest.mark.parametrize("clicked", [(28, 24, 18), (30, 25, 19)])
@pytest.mark.parametrize("level", [{}, {"percent": 50}, {"value": 2.5}])
def test_one_click_outlines_a_lesion(do, tmp_path, clicked, level):
    values = uptake()
    hottest = values[20:, 15:].max()
    reply = do("lesion", label="lesion", voxel=clicked, **level)
    threshold = level.get("value", hottest * level.get("percent", 40) / 100)
    assert (reply["max"], reply["threshold"]) == pytest.approx((hottest, threshold))
    assert np.array_equal(do.mask(tmp_path) > 0, piece(values >= threshold, (28, 24, 18)))


def test_a_click_in_the_background_outlines_nothing(do, tmp_path):
    do("lesion", ok=False, label="lesion", voxel=[3, 32, 27])
    do("lesion", ok=False, label="lesion", voxel=[3, 32, 27], value=2.5)
    assert not do.mask(tmp_path).any()


def test_all_uptake_is_found_and_measured_by_lesion(do):
    values = uptake()
    masks = [piece(values >= 2.5, centre) for centre in LESIONS]
    pieces = do("uptake", value=2.5)["pieces"]
    assert [one["max"] for one in pieces] == pytest.approx([values[mask].max() for mask in masks])
    assert len(do("uptake", value=2.5, least_ml=1)["pieces"]) == 2
    do("lesion", label="lesion", value=2.5, points=[one["voxel"] for one in pieces[:2]])

    # The share of each voxel in a sphere of 1 mL, from a grid 15 times as fine.
    fine = ellipsoid((75,) * 3, np.divide(STEP, 15), (37,) * 3, 6.2035)
    sphere = fine.reshape(5, 15, 5, 15, 5, 15).sum((1, 3, 5)) / fine.sum()
    peaks = ndimage.convolve(values, sphere)
    total = do("measure")["measures"]["lesion"]
    lesions = sorted(total["by_lesion"], key=lambda one: -one["max"])
    for found, mask in zip([*lesions, total], [*masks[:2], masks[0] | masks[1]], strict=True):
        volume = mask.sum() * 0.048
        wanted = (values[mask].max(), values[mask].mean(), volume, volume * values[mask].mean())
        assert [found[key] for key in ("max", "mean", "volume_ml", "tlg")] == pytest.approx(wanted, rel=1e-4)
        assert found["peak"] == pytest.approx(peaks[mask].max(), rel=0.005)


def test_a_fused_pet_is_data_and_stays_with_the_case(limn, tmp_path):
    values, affine = uptake(), np.diag([*STEP, 1])
    finer = affine @ [[0.5, 0, 0, -0.25], [0, 0.5, 0, -0.25], [0, 0, 1, 0], [0, 0, 0, 1]]
    save(tmp_path / "study/ct.nii", np.full((80, 72, 30), -1000, np.int16), finer)
    lesion = piece(values >= 0.4 * values.max(), (10, 10, 10))
    with session(limn) as do:
        do("open", study=str(tmp_path / "study"), labels={"lesion": 1, "hot": 2})
        assert "no fused image" in do("lesion", ok=False, label="lesion", voxel=[20, 20, 10], fused=True)["error"]
        do("fuse", path=save(tmp_path / "pet.nii", values, affine))
        do("suv", already=True, fused=True)
    with session(limn) as do:
        do("open", study=str(tmp_path / "study"))
        do("lesion", label="lesion", voxel=[20, 20, 10], fused=True)
        found = do("measure", fused=True)["measures"]["lesion"]
        assert found["max"] == pytest.approx(values.max())
        assert found["volume_ml"] == pytest.approx(lesion.sum() * 0.048, rel=0.15)
        assert do("measure")["measures"]["lesion"]["max"] == -1000
        do("undo")
        assert do("threshold", label="hot", range=[8, 100], fused=True)["changed"] > 0
        do("undo")
        assert 50 < do("click", label="lesion", voxel=[20, 20, 10], include=True, fused=True)["changed"] < 2000
