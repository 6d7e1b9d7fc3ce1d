"""Missing slices, padding and NaN are never measured, and values are in the units that their file means."""

import csv
import io
import json

import nibabel as nib
import numpy as np
import pytest
from dicoms import SHAPE, convert, enhanced, item, noise, refusal, series, stacked, write
from support import save

TILTED = np.array([[1, 0, 0], [0, 0.96, 0.28]])


def measured(limn, tmp_path, source, ending=".nii.gz"):
    """The row of a label that covers all of the converted scan."""
    limn("convert", source, tmp_path / f"study/a{ending}")
    limn("convert", tmp_path / f"study/a{ending}", tmp_path / "plain.nii")
    image = nib.load(tmp_path / "plain.nii")
    save(tmp_path / "study/labels/final/a.nii.gz", np.ones(image.shape, np.uint8), image.affine)
    [row] = csv.DictReader(io.StringIO(limn("measure", tmp_path / "study").stdout))
    return row


def statistics(row):
    return [float(row[name]) for name in ("mean", "min", "max")]


@pytest.mark.parametrize("ending", [".nii.gz", ".nrrd", ".mha"])
def test_a_gap_is_left_out_of_measures(limn, tmp_path, ending):
    heights = [*range(8), *range(13, 20)]
    values = noise((len(heights), 8, 8))
    row = measured(limn, tmp_path, write(tmp_path / "in", series(values, stacked(heights))), ending)
    assert statistics(row) == pytest.approx([values.mean(), values.min(), values.max()])
    assert str(5 * 8 * 8) in row["problem"]


def test_a_gap_is_still_known_after_another_program_reorients_and_crops(limn, tmp_path):
    heights = [*range(8), *range(13, 20)]
    values = noise((len(heights), 8, 8))
    limn("convert", write(tmp_path / "in", series(values, stacked(heights))), tmp_path / "a.nii")
    nib.load(tmp_path / "a.nii").slicer[:, :, 2:].as_reoriented([[2, 1], [1, -1], [0, -1]]).to_filename(
        tmp_path / "b.nii"
    )
    assert float(measured(limn, tmp_path, tmp_path / "b.nii")["mean"]) == pytest.approx(values[2:].mean())


@pytest.mark.parametrize("shift_mm", [3, 500])
def test_a_gap_is_still_known_after_another_program_moves_the_origin(limn, tmp_path, shift_mm):
    heights = [*range(8), *range(13, 20)]
    values = noise((len(heights), 8, 8))
    limn("convert", write(tmp_path / "in", series(values, stacked(heights))), tmp_path / "a.nii")
    own = nib.load(tmp_path / "a.nii")
    moved = nib.affines.from_matvec(np.eye(3), [0, 0, shift_mm]) @ own.affine
    nib.Nifti1Image(np.asarray(own.dataobj), moved, own.header).to_filename(tmp_path / "b.nii")
    assert float(measured(limn, tmp_path, tmp_path / "b.nii")["mean"]) == pytest.approx(values.mean())


def test_unshearing_blends_no_filler_into_measured_values(limn, tmp_path):
    values = np.full((6, 12, 5), np.nan, np.float32)
    values[:, 4:9], values[0] = 40, -1000
    sheared = np.diag([1.0, 1, 2, 1])
    sheared[1, 2] = 0.3
    limn("convert", save(tmp_path / "a.nii", values, sheared), tmp_path / "b.nii", "--unshear")
    assert np.unique(nib.load(tmp_path / "b.nii").dataobj).tolist() == [-1000, 40]


@pytest.mark.parametrize(
    ("padding", "attributes"),
    [
        (-2000, {"PixelPaddingValue": -2000}),
        (-3024, {}),
        (-3024, {"PixelPaddingValue": -2000}),
        (-32768, {"PixelPaddingValue": -32768}),
        (3000, {"PixelPaddingValue": 2990, "PixelPaddingRangeLimit": 3010}),
        (0, {"PixelPaddingValue": 0, "modality": "MR"}),
    ],
)
@pytest.mark.parametrize("heights", [[0, 3, 6, 9, 12, 15], [0, 3, 6, 9, 14, 19]], ids=["even", "uneven"])
def test_padding_is_neither_blended_nor_measured(limn, tmp_path, padding, attributes, heights):
    values = np.full(SHAPE, padding, np.int16)
    for k, plane in enumerate(values):
        plane[8:30, 4 + k : 19] = 40
    folder = write(tmp_path / "in", series(values, stacked(heights), TILTED, **attributes))
    assert len(np.unique(convert(limn, folder, tmp_path).values)) == 2
    assert statistics(measured(limn, tmp_path, folder)) == [40, 40, 40]


def test_air_within_the_patient_is_no_padding(limn, tmp_path):
    values = np.zeros((2, 4, 6), np.uint16)
    values[..., [1, 4]] = 1024
    folder = write(tmp_path / "in", series(values, PixelPaddingValue=0, RescaleSlope=1, RescaleIntercept=-1024))
    assert statistics(measured(limn, tmp_path, folder)) == [-512, -1024, 0]


@pytest.mark.parametrize("odd", [np.nan, np.inf, -np.inf])
def test_a_background_that_is_no_number_opens_and_is_not_measured(limn, tmp_path, odd):
    values = noise().astype(np.float32)
    values[np.random.default_rng(0).random(SHAPE) < 0.4] = odd
    real = values[np.isfinite(values)]
    file = save(tmp_path / "t2.nii", values, np.eye(4))
    opened = convert(limn, file, tmp_path)
    assert f"{values.size - real.size} NaN" in opened.said
    assert np.array_equal(opened.values.T, np.where(np.isfinite(values), values, real.min()))
    assert statistics(measured(limn, tmp_path, file)) == pytest.approx([real.mean(), real.min(), real.max()])


@pytest.mark.parametrize("highest", [1, 2, 7, 117])
def test_labels_that_went_through_a_scale_factor(limn, tmp_path, highest):
    labels = (np.arange(8**3) % (highest + 1)).reshape(8, 8, 8).astype(np.uint8)
    image = save(tmp_path / "image.nii", labels, np.eye(4))
    again = nib.Nifti1Image(labels.astype(float), np.eye(4), nib.load(image).header)
    again.to_filename(tmp_path / "again.nii")
    floats = save(tmp_path / "floats.nii", np.where(labels == 0, np.nan, labels - 0.004), np.eye(4))
    for file in (tmp_path / "again.nii", floats):
        assert np.array_equal(convert(limn, file, tmp_path, "--like", image).values.T, labels)


def mapping(units="Bq/ml", bounds=None, table=None, slope=None, intercept=0.0):
    made = item(MeasurementUnitsCodeSequence=[item(CodeValue=units, CodingSchemeDesignator="UCUM", CodeMeaning=units)])
    for keyword, value in zip(("First", "Last"), bounds or (), strict=False):
        made.add_new(f"RealWorldValue{keyword}ValueMapped", "US", value)
    line = {"RealWorldValueSlope": slope, "RealWorldValueIntercept": intercept}
    made.update({"RealWorldValueLUTData": table} if table else line)
    return made


STORED = np.tile(np.array([1, 2, 3, 4], np.uint16), (2, 3, 1))


@pytest.mark.parametrize(
    ("mappings", "attributes", "expected"),
    [
        ([mapping(slope=0.25, intercept=1.0)], {}, [1.25, 1.5, 1.75, 2]),
        ([mapping(slope=0.25, bounds=(0, 0))], {"RescaleSlope": 7, "RescaleIntercept": 3}, [0.25, 0.5, 0.75, 1]),
        ([mapping(table=[9.0, 0.5, 7.0, 2.0], bounds=(1, 4))], {}, [9, 0.5, 7, 2]),
        ([mapping(slope=2.0, bounds=(0, 2)), mapping(slope=10.0, bounds=(3, 9))], {}, [2, 4, 30, 40]),
        ([mapping(slope=2.0), mapping("ms", slope=10.0)], {}, [2, 4, 6, 8]),
        ([mapping(slope=2.0, bounds=(0, 3))], {}, [2, 4, 6, 2]),
    ],
)
def test_real_world_value_mappings(limn, tmp_path, mappings, attributes, expected):
    slices = series(STORED, modality="MR", RealWorldValueMappingSequence=mappings, **attributes)
    volume = convert(limn, write(tmp_path / "in", slices), tmp_path)
    assert np.array_equal(volume.values, np.tile(expected, (2, 3, 1))) and "Bq/ml" in volume.said


def test_each_frame_has_its_own_mapping_and_a_ct_stays_in_hu(limn, tmp_path):
    frames = enhanced(series(STORED), RealWorldValueMappingSequence=lambda n: mapping(slope=0.5 + n))
    assert np.array_equal(convert(limn, write(tmp_path / "mr", [frames]), tmp_path).values, STORED * [[[0.5]], [[1.5]]])
    ct = series(STORED, RescaleSlope=1, RescaleIntercept=-1024, RealWorldValueMappingSequence=[mapping(slope=3.0)])
    assert np.array_equal(convert(limn, write(tmp_path / "ct", ct), tmp_path).values, STORED - 1024.0)
    short = series(STORED, modality="MR", RealWorldValueMappingSequence=[mapping(table=[1.0, 2.0], bounds=(1, 4))])
    assert "mapping is incomplete" in refusal(limn, write(tmp_path / "short", short), tmp_path)


@pytest.mark.parametrize("ending", [".nii.gz", ".nhdr", ".mha"])
def test_a_converted_scan_keeps_its_modality(limn, tmp_path, ending):
    limn("convert", write(tmp_path / "in", series(modality="MR")), tmp_path / f"a{ending}")
    assert json.loads(limn("info", tmp_path / f"a{ending}", "--json").stdout)["modality"] == "MR"


@pytest.mark.parametrize("spelling", ["PT", "pet"])
def test_the_modality_that_dcm2niix_notes(limn, tmp_path, spelling):
    (tmp_path / "a.json").write_text(f'{{"InstitutionName": "Köln", "Modality": "{spelling}"}}', "latin-1")
    file = save(tmp_path / "a.nii.gz", noise(), np.eye(4))
    assert json.loads(limn("info", file, "--json").stdout)["modality"] == "PT"
