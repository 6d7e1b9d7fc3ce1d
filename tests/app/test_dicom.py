"""DICOM images: real series, and made ones with each fault that exports have."""

import io
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from dicoms import (
    AXIAL,
    OBLIQUE,
    SHAPE,
    SPACING,
    cap_memory,
    convert,
    enhanced,
    item,
    noise,
    pydicom,
    refusal,
    series,
    stacked,
    uid,
    write,
)
from readers import reader
from scipy.ndimage import map_coordinates

REGULAR = [
    "formats/dicom-enhanced/eCT_Supplemental.dcm",
    "formats/dicom-enhanced/emri_small.dcm",
    *(f"formats/dicom-rtstruct/STS_002_{kind}/image" for kind in ("CT", "MR_T1", "PET")),
    "formats/dicom-seg/dcmqi/23x38x3/image",
    "formats/dicom-seg/dcmqi/ct-3slice",
    *(f"formats/dicom/mr_{kind}" for kind in ("implicit_vr", "jpeg", "jpeg2000", "rle", "uncompressed")),
    "formats/dicomdir/98892001/CT5N",
    "totalseg/ct_dicom/series",
]
GAPS = {
    "formats/dicom/missing_slice_DERIVED": (35, "gap of 6.54 mm"),
    "formats/dicom/uneven_slice_increment": (5, "uneven, from 5 to 10 mm"),
    "formats/dicomdir/77654033/CT2": (165, "161 slices are missing and left blank"),
    "formats/dicom-seg/highdicom/source_ct": (165, "gap of 202.5 mm"),
}
CHOICES = {
    "formats/dicom/two_series_one_folder": [{"Modality": "MR"}, {"Modality": "PT"}],
    "formats/dicom/mixed_orientation": [{"AcquisitionNumber": 2}, {"AcquisitionNumber": 5}],
}
NO_VOLUMES = {
    "formats/dicom/mr_siemens_mosaic": "mosaic",
    **{f"formats/dicomdir/77654033/CR{n}": "2D image" for n in (1, 2, 3)},
    "formats/dicomdir/98892001/CT2N": "scout",
    "formats/dicomdir/98892003/MR1": "2D image",
    "formats/dicomdir/98892003/MR2": "scout",
    "formats/dicomdir/98892003/MR700": "no regular stack",
}
TILT = "formats/dicom/ct_gantry_tilt_4slices"
TIME_POINTS = "formats/dicom/mr_two_timepoints"
FIELD_MAP = "formats/dicom-enhanced/philips_IM_0027_fMAP.dcm"


def slices_in(folder, **wanted):
    found = [pydicom.dcmread(file) for file in sorted(folder.iterdir())]
    found = [one for one in found if "PixelData" in one and all(one.get(key) == wanted[key] for key in wanted)]
    normal = np.cross(*np.reshape(found[0].ImageOrientationPatient, (2, 3)))
    return sorted(found, key=lambda one: normal @ one.ImagePositionPatient)


def rescaled(one):
    return one.pixel_array * float(one.get("RescaleSlope", 1)) + float(one.get("RescaleIntercept", 0))


def assert_holds(volume, slices):
    """Each slice is one of the volume's, where its own header puts it."""
    corners = volume.centres()[:, 0, 0]
    for one in slices:
        k = np.linalg.norm(corners - np.array(one.ImagePositionPatient), axis=1).argmin()
        assert np.allclose(corners[k], one.ImagePositionPatient, atol=0.01)
        steps = np.reshape(one.ImageOrientationPatient, (2, 3)).T * np.array(one.PixelSpacing)[::-1]
        assert np.allclose(volume.affine[:3, :2], steps, atol=1e-4)
        assert np.allclose(volume.values[k], rescaled(one), rtol=1e-6)


@pytest.mark.parametrize("name", REGULAR)
def test_a_regular_series_reads_as_in_simpleitk(limn, data, tmp_path, name):
    sitk, path = reader("SimpleITK"), data / name
    theirs = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(path)) if path.is_dir() else str(path))
    ours = convert(limn, path, tmp_path)
    values = sitk.GetArrayFromImage(theirs)
    if "eCT" in name:  # Its frames are stored against the normal, and SimpleITK keeps that order.
        theirs, values = theirs[:, :, ::-1], values[::-1]
    assert ours.values.shape == values.shape and np.allclose(ours.values, values, rtol=1e-6)
    for corner in (np.indices((2, 2, 2)).reshape(3, -1).T * (np.array(theirs.GetSize()) - 1)).tolist():
        assert np.allclose(ours.affine[:3] @ [*corner, 1], theirs.TransformIndexToPhysicalPoint(corner), atol=0.01)
    assert ("no position" in ours.said) if "emri" in name else not ours.said


@pytest.mark.parametrize("name", GAPS)
def test_real_gaps_are_named_and_move_no_slice(limn, data, tmp_path, name):
    volume, (depth, words) = convert(limn, data / name, tmp_path), GAPS[name]
    assert len(volume.values) == depth and words in volume.said
    assert_holds(volume, slices_in(data / name))


def test_a_real_tilt_is_corrected(limn, data, tmp_path):
    folder = data / TILT
    volume = convert(limn, folder, tmp_path)
    assert "14 degrees" in volume.said and "tilt" in volume.said
    for values, centres, one in zip(volume.values, volume.centres(), slices_in(folder), strict=True):
        across, down = np.reshape(one.ImageOrientationPatient, (2, 3))
        offsets = centres - one.ImagePositionPatient
        assert np.abs(offsets @ np.cross(across, down)).max() < 0.01
        at = [offsets @ down / one.PixelSpacing[0], offsets @ across / one.PixelSpacing[1]]
        expected = map_coordinates(rescaled(one), at, order=1, cval=np.nan)
        assert np.isfinite(expected).sum() >= 510 * 510 and np.nanmax(np.abs(values - expected)) < 0.5


@pytest.mark.parametrize("name", CHOICES)
def test_real_series_in_one_folder_are_chosen_from(limn, data, tmp_path, name):
    folder = data / name
    assert "holds 2 volumes" in refusal(limn, folder, tmp_path)
    volumes = [convert(limn, folder, tmp_path, "--series", number) for number in (1, 2)]
    for part in CHOICES[name]:
        slices = slices_in(folder, **part)
        corner = slices[0].ImagePositionPatient
        [volume] = [one for one in volumes if np.allclose(one.affine[:3, 3], corner, atol=0.01)]
        assert len(volume.values) == len(slices)
        assert_holds(volume, slices)
        assert np.array_equal(convert(limn, Path(slices[1].filename), tmp_path).values, volume.values)


def test_real_time_points_become_channels(limn, data, tmp_path):
    folder = data / TIME_POINTS
    slices = sorted(slices_in(folder), key=lambda one: one.InstanceNumber)
    both = convert(limn, folder, tmp_path)
    assert "time point" in both.said
    assert np.array_equal(both.values, np.reshape([one.pixel_array for one in slices], (2, 4, 64, 64)))
    assert_holds(convert(limn, folder, tmp_path, "--series", 2), slices[4:])


def test_a_real_field_map_has_two_kinds_of_frame(limn, data, tmp_path):
    file = data / FIELD_MAP
    volume, stored = convert(limn, file, tmp_path), pydicom.dcmread(file)
    assert volume.values.shape == (2, 32, 64, 64)
    for n, frame in enumerate(stored.PerFrameFunctionalGroupsSequence):
        scale = frame.PixelValueTransformationSequence[0]
        expected = stored.pixel_array[n] * scale.RescaleSlope + scale.RescaleIntercept
        assert np.allclose(volume.values[divmod(n, 32)], expected, atol=1e-3)
        assert np.allclose(
            volume.affine[:3] @ [0, 0, n % 32, 1], frame.PlanePositionSequence[0].ImagePositionPatient, atol=0.01
        )


@pytest.mark.parametrize("name", NO_VOLUMES)
def test_what_is_no_volume_is_refused_with_the_reason(limn, data, tmp_path, name):
    assert NO_VOLUMES[name] in refusal(limn, data / name, tmp_path)


def test_a_real_disc_opens_by_its_index(limn, data, tmp_path):
    disc = data / "formats/dicomdir"
    said = refusal(limn, disc / "DICOMDIR", tmp_path)
    assert "holds 2 volumes" in said and "patient 2" in said and "Doe" not in said
    assert_holds(convert(limn, disc / "DICOMDIR", tmp_path, "--series", 2), slices_in(disc / "98892001/CT5N"))


def test_every_real_series_is_among_those_above(data):
    real = {name.split("#")[0] for name in json.loads((data / "facts.json").read_text())["dicom_series"]}
    assert real == {*REGULAR, *GAPS, *CHOICES, *NO_VOLUMES, TILT, TIME_POINTS, FIELD_MAP}


def assert_clean(limn, source, tmp_path, values=None, positions=None, axes=AXIAL):
    values = noise() if values is None else values
    volume = convert(limn, source, tmp_path)
    assert volume.said == "" and np.array_equal(volume.values, values)
    assert volume.has_slices_at(stacked(2.5 * np.arange(len(values)), axes) if positions is None else positions, axes)


def test_an_export_reads_like_a_clean_folder(limn, tmp_path):
    top, slices = tmp_path / "病院 export", series(axes=OBLIQUE, InstanceNumber=lambda n: (3 * n) % 7)
    write(top / "a/b", slices[:2])
    write(top / "c d", slices[1:])  # One is there twice.
    for name, content in {"README.txt": b"hello", "empty": b"", "._IM0.dcm": b"\0\5\26\7", "x.exe": bytes(999)}.items():
        (top / "c d" / name).write_bytes(content)
    (top / "a/loop").symlink_to(top)
    (top / "a/broken").symlink_to(top / "nowhere")
    assert_clean(limn, top, tmp_path, axes=OBLIQUE)


def test_files_without_a_preamble_or_any_uid(limn, tmp_path):
    (tmp_path / "in").mkdir()
    for n, one in enumerate(series(SeriesInstanceUID="", StudyInstanceUID="", SOPInstanceUID="")):
        del one.file_meta
        one.save_as(tmp_path / f"in/{n}.ima", implicit_vr=True, little_endian=True)
    assert_clean(limn, tmp_path / "in", tmp_path)


def recoded(folder, tool, *options):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not on the path")
    for file in folder.iterdir():
        subprocess.run([tool, *options, file, folder.parent / "recoded"], check=True)
        (folder.parent / "recoded").replace(file)
    return folder


@pytest.mark.parametrize("frames", [False, True], ids=["files", "frames"])
@pytest.mark.parametrize(
    "how",
    [
        "dcmconv +ti",
        "dcmconv +tb",
        "dcmconv +td",
        "dcmcjpeg +e1 +fs 1 -ot",
        "dcmcjpeg +el",
        "dcmcjpls +fs 1",
        "dcmcrle",
        "JPEG2000Lossless",
        "JPEGLSLossless",
        "RLELossless",
    ],
)
def test_lossless_transfer_syntaxes(limn, tmp_path, how, frames):
    values = noise((3, 38, 35))
    slices = [enhanced(series(values))] if frames else series(values)
    for one in slices if hasattr(uid, how) else []:
        one.compress(getattr(uid, how))
    folder = write(tmp_path / "in", slices)
    assert_clean(limn, folder if hasattr(uid, how) else recoded(folder, *how.split()), tmp_path, values)


@pytest.mark.parametrize(("kind", "dtype"), [("JPEG", np.uint8), ("JPEG", np.uint16), ("JPEG2000", np.uint16)])
def test_frames_that_pillow_compressed(limn, tmp_path, kind, dtype):
    pictures, values, expected = reader("PIL.Image"), noise(dtype=np.uint8), []
    slices = series(values.astype(dtype))
    for one, plain in zip(slices, values, strict=True):
        stream = io.BytesIO()
        pictures.fromarray(plain).save(stream, kind)
        expected.append(np.asarray(pictures.open(stream)))
        one.PixelData = pydicom.encaps.encapsulate([stream.getvalue()], fragments_per_frame=2)
        one.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit if kind == "JPEG" else uid.JPEG2000
    values = convert(limn, write(tmp_path / "in", slices), tmp_path).values
    assert np.abs(values - np.array(expected, float)).max() <= 1


def test_twelve_bit_lossy_jpeg(limn, tmp_path):
    values = 500 + 40 * np.indices(SHAPE).sum(axis=0).astype(np.uint16)
    folder = write(tmp_path / "in", series(values, modality="MR", BitsStored=12, HighBit=11))
    volume = convert(limn, recoded(folder, "dcmcjpeg", "+ee", "+un", "+sp"), tmp_path)
    expected = [rescaled(one) for one in slices_in(recoded(folder, "dcmdjpeg"))]
    assert np.array_equal(volume.values, expected) and np.ptp(volume.values) > 2000


def test_frames_of_floats(limn, tmp_path):
    values = noise().astype(np.float32) / 8
    frames = enhanced(series(values))
    frames.FloatPixelData = frames.pop("PixelData").value
    assert_clean(limn, write(tmp_path / "in", [frames]), tmp_path, values)
    frames.FloatPixelData = frames.FloatPixelData[:-4] + np.float32("nan").tobytes()
    values[-1, -1, -1] = values.min()
    assert_clean(limn, write(tmp_path / "nan", [frames]), tmp_path, values)


@pytest.mark.parametrize("kind", ["SPECT", "dose"])
def test_frames_that_follow_one_position(limn, tmp_path, kind):
    [made] = series(noise()[:1], NumberOfFrames=6, PixelData=noise().tobytes())
    if kind == "dose":
        made.update({"Modality": "RTDOSE", "GridFrameOffsetVector": [-2.5 * n for n in range(6)]})
    else:
        place = {key: made.pop(key).value for key in ("ImagePositionPatient", "ImageOrientationPatient")}
        made.update({"Modality": "NM", "ImageType": ["ORIGINAL", "PRIMARY", "RECON TOMO"]})
        made.update({"SpacingBetweenSlices": -2.5, "DetectorInformationSequence": [item(**place)]})
    assert_clean(limn, write(tmp_path / "in", [made]), tmp_path, noise()[::-1], stacked(2.5 * np.arange(-5, 1)))


WORDS = np.array([0x0000, 0x07FF, 0x0800, 0x0FFF, 0xF001, 0x8000], np.uint16)
LUT = item(LUTDescriptor=[3, 0x07FF, 16], ModalityLUTType="HU")
LUT.add_new("LUTData", "OW", np.array([7, 50000, 9], np.uint16).tobytes())


@pytest.mark.parametrize(
    ("attributes", "expected", "words"),
    [
        ({}, WORDS, ""),
        ({"PixelRepresentation": 1}, [0, 2047, 2048, 4095, -4095, -32768], ""),
        ({"BitsStored": 12, "HighBit": 11}, [0, 2047, 2048, 4095, 1, 0], ""),
        ({"BitsStored": 12, "HighBit": 11, "PixelRepresentation": 1}, [0, 2047, -2048, -1, 1, 0], ""),
        ({"BitsStored": 12, "HighBit": 15}, [0, 0x7F, 0x80, 0xFF, 0xF00, 0x800], ""),
        ({"RescaleSlope": "-5e-1", "RescaleIntercept": "+3"}, 3 - WORDS / 2, ""),
        ({"ModalityLUTSequence": [LUT]}, [7, 7, 50000, 9, 9, 9], ""),
        ({"PhotometricInterpretation": "MONOCHROME1"}, WORDS, "MONOCHROME1"),
        ({"PixelPaddingValue": 0}, WORDS, ""),
        ({"PixelPaddingValue": -32768, "PixelRepresentation": 1}, [0, 2047, 2048, 4095, -4095, -1024], "padding"),
        ({"PixelPaddingValue": 0xF001}, [0, 2047, 2048, 4095, -1024, 32768], "padding"),
        ({"modality": "PT", "Units": "BQML"}, WORDS, "Bq/ml"),
    ],
)
def test_stored_values(limn, tmp_path, attributes, expected, words):
    volume = convert(limn, write(tmp_path / "in", series(np.tile(WORDS, (2, 3, 1)), **attributes)), tmp_path)
    assert np.array_equal(volume.values, np.tile(expected, (2, 3, 1)))
    assert words in volume.said if words else not volume.said


def test_each_slice_and_frame_has_its_own_rescale(limn, tmp_path):
    expected = noise() * (1 + np.arange(6) / 4)[:, None, None] - np.arange(6)[:, None, None]
    slices = series(RescaleSlope=lambda n: 1 + n / 4, RescaleIntercept=lambda n: -n)
    assert_clean(limn, write(tmp_path / "files", slices), tmp_path, expected)
    mixed = [slices[n] for n in (3, 0, 5, 1, 4, 2)]
    frames = enhanced(
        mixed,
        PixelValueTransformationSequence=lambda n: item(
            RescaleSlope=mixed[n].RescaleSlope, RescaleIntercept=mixed[n].RescaleIntercept
        ),
    )
    assert_clean(limn, write(tmp_path / "frames", [frames]) / "IM0", tmp_path, expected)


def ramp(points):
    return points @ [11, 17, 23]


def sampled(positions, axes):
    """A ramp in the patient, which linear interpolation keeps."""
    rows, columns = np.indices(SHAPE[1:])
    in_plane = columns[..., None] * SPACING[0] * axes[0] + rows[..., None] * SPACING[1] * axes[1]
    values = np.rint(10 * ramp(positions[:, None, None] + in_plane)).astype(np.int32)
    return series(values, positions, axes, RescaleSlope=0.1, RescaleIntercept=0)


def tilted(degrees):
    return np.array([[1, 0, 0], [0, np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]])


@pytest.mark.parametrize(
    ("heights", "degrees", "depth", "words"),
    [
        (range(0, 20, 2), 15, 10, ["15 degrees", "tilt"]),
        (range(0, 20, 2), -15, 10, ["15 degrees"]),
        (range(0, 20, 2), 0.15, 10, ["0.15 degrees"]),
        ([1, 2, 4, 5], 0, 5, ["gap of 2 mm between slices 2 and 3", "1 slice is missing"]),
        ([0, 1, 2, 3, 8, 13, 18], 0, 19, ["uneven, from 1 to 5 mm"]),
        ([0, 3, 6, 9, 14, 19, 24], 0, 9, ["uneven, from 3 to 5 mm"]),
        ([0, 2, 4, 6, 8.16, 10, 12, 14, 16], 0, 9, ["uneven"]),
        ([*range(20), *(20 + 1.04 * n for n in range(20))], 0, 41, ["uneven"]),
        ([0, 2, 4, 6, 11, 16], 20, 9, ["20 degrees", "uneven"]),
    ],
)
def test_tilt_and_uneven_spacing_are_corrected(limn, tmp_path, heights, degrees, depth, words):
    positions, axes = stacked(list(heights)), tilted(degrees)
    volume = convert(limn, write(tmp_path / "in", sampled(positions, axes)), tmp_path)
    assert len(volume.values) == depth and all(some in volume.said for some in words), volume.said
    assert ("gap" in volume.said) == ("gap" in words[0])
    directions = volume.affine[:3, :3] / np.linalg.norm(volume.affine[:3, :3], axis=0)
    assert np.allclose(directions.T @ directions, np.eye(3), atol=1e-5)
    assert np.allclose(
        volume.centres()[[0, -1], 0, 0] @ np.cross(*axes), positions[[0, -1]] @ np.cross(*axes), atol=1e-3
    )
    inner = np.s_[:, 7:-7]
    assert np.abs(volume.values - ramp(volume.centres()))[inner].max() < 0.1
    assert volume.values.shape[1] >= SHAPE[1] + np.ptp(positions @ axes[1]) / SPACING[1] - 0.5


@pytest.mark.parametrize(
    ("heights", "axes"),
    [
        ([0, 2.5, 5.11, 7.39, 10, 12.5], AXIAL),
        ([0.1, 2.4, 4.9, 7.4, 9.95, 12.6], AXIAL),
        (np.arange(6) * 9, tilted(0.09)),
    ],
)
def test_rounding_is_not_resampled(limn, tmp_path, heights, axes):
    positions = stacked(heights)
    volume = convert(limn, write(tmp_path / "in", series(positions=positions, axes=axes)), tmp_path)
    assert volume.said == "" and np.array_equal(volume.values, noise())
    assert volume.has_slices_at(positions, axes, within=0.125)


@pytest.mark.parametrize(
    ("keyword", "values", "word"),
    [
        ("EchoNumbers", (1, 2), "echo 2"),
        ("EchoTime", (9, 80), "echo time 80"),
        ("AcquisitionNumber", (2, 10), "acquisition 10"),
        ("TemporalPositionIdentifier", (1, 2), "time point 2"),
        ("TriggerTime", (0, 400), "trigger time 400"),
        ("DiffusionBValue", (0, 800), "b-value 800"),
        ("ImageType", (["ORIGINAL", "PRIMARY", "M"], ["ORIGINAL", "PRIMARY", "P"]), "type P"),
        ("AcquisitionTime", ("101500", "101530"), "time point 2"),
    ],
)
def test_repeated_positions_are_split(limn, tmp_path, keyword, values, word):
    parts = [noise(seed=1), noise(seed=2)]
    slices = [
        one
        for part, value in zip(parts, values, strict=True)
        for one in series(part, modality="MR", SeriesInstanceUID="1.2.9", **{keyword: value})
    ]
    both = convert(limn, write(tmp_path / "in", slices), tmp_path)
    assert word in both.said and np.array_equal(both.values, parts)
    second = convert(limn, tmp_path / "in", tmp_path, "--series", 2)
    assert second.said == "" and np.array_equal(second.values, parts[1])


@pytest.mark.parametrize("heights", [[5, 7.5, 10, 12.5, 15, 17.5], [1, 3.5, 6, 8.5, 11, 13.5]])
def test_phases_at_other_positions_are_two_volumes(limn, tmp_path, heights):
    later = series(noise(seed=2), stacked(heights), SeriesInstanceUID="1.2.9", AcquisitionNumber=2)
    folder = write(tmp_path / "in", series(SeriesInstanceUID="1.2.9", AcquisitionNumber=1) + later)
    assert "acquisition 2" in refusal(limn, folder, tmp_path)
    assert_holds(convert(limn, folder, tmp_path, "--series", 2), later)


def test_acquisitions_along_one_scan_stay_together(limn, tmp_path):
    assert_clean(limn, write(tmp_path / "blocks", series(AcquisitionNumber=lambda n: n // 3)), tmp_path)
    assert_clean(limn, write(tmp_path / "interleaved", series(AcquisitionNumber=lambda n: n % 2)), tmp_path)


def test_repeats_that_nothing_explains_are_refused(limn, tmp_path):
    slices = series(SeriesInstanceUID="1.2.9") + series(SeriesInstanceUID="1.2.9", InstanceNumber=lambda n: n + 7)[1:]
    assert "11 slices at 6 positions" in refusal(limn, write(tmp_path / "in", slices), tmp_path)


def test_a_scout_in_the_series_is_set_aside(limn, tmp_path):
    scout = series(noise()[:1], axes=OBLIQUE, SeriesInstanceUID="1.2.9", ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    volume = convert(limn, write(tmp_path / "in", scout + series(SeriesInstanceUID="1.2.9")), tmp_path)
    assert "scout" in volume.said and np.array_equal(volume.values, noise())


def test_patients_are_kept_apart_and_not_named(limn, tmp_path):
    other = series(
        noise(seed=2),
        SeriesInstanceUID="1.2.9",
        PatientID="id-0816",
        SpecificCharacterSet="ISO_IR 144",
        SeriesDescription="Печень",
    )
    folder = write(tmp_path / "in", series(SeriesInstanceUID="1.2.9") + other)
    assert "2: CT, Печень, 23x38x6 (patient 2)" in refusal(limn, folder, tmp_path)
    assert np.array_equal(convert(limn, folder, tmp_path, "--series", 2).values, noise(seed=2))
    for options in ((), ("--json",)):
        listed = limn("info", folder, *options)
        assert "Печень" in listed.stdout and "Nobodyknows" not in listed.stdout + listed.stderr


@pytest.mark.parametrize(
    ("character_set", "words"),
    [(["", "ISO 2022 IR 87"], "肝臓"), ("GB18030", "肝脏"), (["", "ISO 2022 IR 149"], "간"), ("ISO_IR 126", "Ήπαρ")],
)
def test_descriptions_are_read_in_their_character_set(limn, tmp_path, character_set, words):
    folder = write(tmp_path / "in", series() + series(SpecificCharacterSet=character_set, SeriesDescription=words))
    assert f"CT, {words}," in refusal(limn, folder, tmp_path)


@pytest.mark.parametrize("variable", ["DCMDICTPATH", "DCMICONVPATH"])
def test_dcmtk_without_its_tables_is_not_trusted(limn, tmp_path, variable):
    (tmp_path / "empty").touch()
    said = refusal(limn, write(tmp_path / "in", series()), tmp_path, env={variable: str(tmp_path / "empty")})
    assert said.count(variable) == 1


@pytest.mark.parametrize("kept", [0, 100, 140, 500, -1752, -1000, -1])
def test_a_last_slice_that_is_cut_short_is_named(limn, tmp_path, kept):
    *slices, last = series()
    folder = write(tmp_path / "in", slices)
    (folder / "last.dcm").write_bytes((write(tmp_path / "whole", [last]) / "IM0").read_bytes()[:kept])
    volume = convert(limn, folder, tmp_path)
    assert "last.dcm" in volume.said and np.array_equal(volume.values, noise()[:-1])


@pytest.mark.parametrize("syntax", [None, "RLELossless", "JPEGLSLossless", "JPEG2000Lossless"])
@pytest.mark.parametrize(
    "lie",
    [
        {"Rows": 30000, "Columns": 30000},
        {"Rows": 8000, "Columns": 8000},
        {"NumberOfFrames": 2_000_000_000},
        {"Rows": 39},
    ],
    ids=str,
)
def test_a_header_that_claims_too_much_is_refused_cheaply(limn, tmp_path, syntax, lie):
    slices = series(noise((6, 38, 35)))
    for one in slices:
        if syntax:
            one.compress(getattr(uid, syntax))
        one.update(lie)
    assert "claims" in refusal(limn, write(tmp_path / "in", slices), tmp_path, preexec_fn=cap_memory, timeout=60)


@pytest.mark.parametrize(
    ("attributes", "reason"),
    [
        ({"Columns": 11}, "claims"),
        ({"ImagePositionPatient": None}, "no usable position"),
        ({"ImageOrientationPatient": [1, 0, 0, 1, 0, 0]}, "no usable position or orientation"),
        ({"ImagePositionPatient": [0, 0, 0]}, "at one position"),
        ({"SamplesPerPixel": 3, "Columns": 7, "PhotometricInterpretation": "RGB"}, "colour"),
        ({"ImagePositionPatient": lambda n: [0, 0, n if n < 5 else 1e6]}, "limit"),
    ],
)
def test_unusable_headers_are_refused_with_the_reason(limn, tmp_path, attributes, reason):
    assert reason in refusal(limn, write(tmp_path / "in", series(**attributes)), tmp_path)


@pytest.mark.parametrize("seed", range(8))
def test_damaged_bytes_give_a_message_and_no_crash(limn, tmp_path, seed):
    random, frames = np.random.default_rng(seed), enhanced(series(noise((3, 38, 35))))
    if syntax := [None, uid.RLELossless, uid.JPEGLSLossless, uid.JPEG2000Lossless][seed % 4]:
        frames.compress(syntax)
    whole = np.fromfile(write(tmp_path / "whole", [frames]) / "IM0", np.uint8)
    folder = write(tmp_path / "in", series(SeriesNumber=0, PatientName="A"))
    for n in range(150):
        damaged = whole.copy()
        damaged[random.integers(132, 1500, 3)] = random.integers(0, 256, 3)
        damaged.tofile(folder / f"X{n}")
    said = subprocess.run(
        [limn.path, "info", folder], env=limn.env, capture_output=True, preexec_fn=cap_memory, check=False
    )
    assert said.returncode == 0 and b"is damaged" in said.stdout + said.stderr


def test_diffusion_directions_are_told_apart_whatever_their_numbers(limn, tmp_path):
    volumes, common = (
        noise((2, 4, *SHAPE[1:])),
        {"modality": "MR", "SeriesInstanceUID": "1.2.3.9", "DiffusionBValue": 1000.0},
    )
    slices = []
    for which, along in enumerate([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]):
        numbers = [2 * index + (index + which) % 2 + 1 for index in range(4)]
        slices += series(
            volumes[which], DiffusionGradientOrientation=along, InstanceNumber=numbers.__getitem__, **common
        )
    first = convert(limn, write(tmp_path / "in", slices), tmp_path, "--series", 1).values
    assert any(np.array_equal(first, volume) for volume in volumes)
