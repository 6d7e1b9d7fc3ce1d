"""SEG and RTSTRUCT keep their meaning: their patient, their holes, their codes, and slices with no stripes."""

import itertools

import nibabel as nib
import numpy as np
import pytest
from dicoms import SHAPE, convert, decimals, item, noise, pydicom, refusal, series, stacked, uid, write
from scipy import ndimage
from test_dicom_segments import blobs, export, highdicom, made_seg, rtstruct

NAMES = ["out.dcm", "out.rtstruct.dcm"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("drawn", "given", "words"),
    [
        ({}, {"PatientID": "id-0816"}, "PatientID differs"),
        ({"PatientID": ""}, {"PatientName": "Somebody^Else"}, "PatientName differs"),
        ({"IssuerOfPatientID": "A"}, {"IssuerOfPatientID": "B"}, "IssuerOfPatientID differs"),
        ({}, {"StudyInstanceUID": "1.2.3.7", "FrameOfReferenceUID": "1.2.3.8"}, "another scan"),
        ({}, {"PatientID": "ID-0815 ", "PatientName": "Married^Zelda", "IssuerOfPatientID": "B"}, ""),
        ({"PatientID": ""}, {"PatientName": "NOBODYKNOWS^ZELDA^^"}, ""),
        ({}, {"PatientID": "", "PatientName": ""}, ""),
    ],
)
def test_only_the_patients_own_outlines_are_taken(limn, tmp_path, name, drawn, given, words):
    file = export(limn, tmp_path, write(tmp_path / "a", series(**drawn)), blobs(), name)
    other = write(tmp_path / "b", series(**given))
    if words:
        assert words in refusal(limn, file, tmp_path, "--like", other)
    else:
        assert np.array_equal(convert(limn, file, tmp_path, "--like", other).values, blobs())


def box(left, top, right, bottom, height=2.5):
    """Round the pixels from `left` and `top` up to, but without, `right` and `bottom`."""
    corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]]) - 0.5
    return np.c_[corners * [0.8, 1.25], np.zeros(4)] + stacked([height])


def painted(*boxes):
    plane = np.zeros(SHAPE[1:], np.uint8)
    for value, (left, top, right, bottom) in boxes:
        plane[top:bottom, left:right] = value
    return plane


A, B, HOLE, ISLAND = (2, 2, 14, 14), (9, 9, 20, 22), (4, 4, 11, 11), (5, 5, 7, 7)


@pytest.mark.parametrize(
    ("kind", "boxes", "expected"),
    [
        ("CLOSED_PLANAR", [A, B], [(1, A), (1, B)]),
        ("CLOSED_PLANAR", [A, A], [(1, A)]),
        ("CLOSED_PLANAR", [ISLAND, A, HOLE], [(1, A), (0, HOLE), (1, ISLAND)]),
        ("CLOSED_PLANAR", [A, HOLE, B], [(1, A), (0, HOLE), (1, B)]),
        ("CLOSED_PLANAR", [A, HOLE, A, HOLE], [(1, A), (0, HOLE)]),
        ("CLOSEDPLANAR_XOR", [A, B], [(1, A), (1, B), (0, (9, 9, 14, 14))]),
    ],
)
def test_contours_that_share_a_slice(limn, tmp_path, kind, boxes, expected):
    stored = pydicom.dcmread(rtstruct(tmp_path / "rs", gtv=[box(*one) for one in boxes]))
    for contour in stored.ROIContourSequence[0].ContourSequence:
        contour.ContourGeometricType = kind
    stored.save_as(tmp_path / "rs")
    placed = convert(limn, tmp_path / "rs", tmp_path, "--like", write(tmp_path / "in", series()))
    assert np.array_equal(placed.values[1], painted(*expected))


@pytest.mark.parametrize("share", [0.5, 0.65, 0.9])
def test_holes_leave_as_keyholes(limn, tmp_path, share):
    """So a reader that fills each contour by itself gets the voxels, and each of them once."""
    labels = (np.random.default_rng(0).random(SHAPE) < share).astype(np.uint8)
    labels[0] = painted((1, A), (0, HOLE), (1, ISLAND))
    stored = pydicom.dcmread(export(limn, tmp_path, write(tmp_path / "in", series()), labels, "out.rtstruct.dcm"))
    rows, columns = np.indices(SHAPE[1:])
    found, [roi] = np.zeros(SHAPE), stored.ROIContourSequence
    for contour in roi.ContourSequence:
        i, j, k = ((np.reshape(contour.ContourData, (-1, 3)) - stacked([0])) / [0.8, 1.25, 2.5]).T
        rays = (i + 1j * j)[:, None, None] - (columns + 1j * rows)
        found[round(k[0])] += np.abs(np.angle(np.roll(rays, 1, axis=0) / rays).sum(axis=0)) / (2 * np.pi)
        assert contour.ContourGeometricType == "CLOSED_PLANAR"
    assert np.allclose(found, labels)
    assert len(roi.ContourSequence) == sum(ndimage.label(plane)[1] for plane in labels)


def outlines(kind, file, slices, heights, drawn):
    if kind == "RTSTRUCT":
        return rtstruct(file, lung=[box(*A, heights[n]) for n in drawn])
    masks = np.zeros((len(slices), *SHAPE[1:]), np.uint8)
    masks[drawn] = painted((1, A))
    seg = made_seg(slices, masks)
    seg.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0].pop("SpacingBetweenSlices", None)
    seg.save_as(file)
    return file


UNEVEN = [0, 3, 6, 9, 12, 15, 21, 27, 33, 39, 42, 45, 48]


@pytest.mark.parametrize("kind", ["RTSTRUCT", "SEG"])
@pytest.mark.parametrize(
    ("heights", "drawn", "expected", "likes"),
    [
        (UNEVEN, range(1, 12), ".###############.", ["in", "a.nii.gz", "a.mha", "foreign.nii"]),
        (UNEVEN, [1, 2, 4, 5, 6, 8, 9], ".##.#####..###...", ["in", "a.nii.gz"]),
        ([0, 3, 6, 12, 15, 18], range(1, 5), ".#####.", ["in", "a.nii.gz"]),
        ([0, 3, 6, 9, 14, 19, 24], range(1, 6), ".#######.", ["in", "a.nii.gz"]),
        (range(0, 24, 3), [1, 2, 4, 5], ".##.##..", ["in", "a.nii.gz", "foreign.nii"]),
    ],
)
def test_uneven_slices_leave_no_stripes_and_close_no_real_gap(limn, tmp_path, kind, heights, drawn, expected, likes):
    slices = series(noise((len(heights), *SHAPE[1:])), stacked(heights), SliceThickness=3)
    for name in ("a.nii.gz", "a.mha"):
        limn(
            "convert", write(tmp_path / "in", slices) if name == "a.nii.gz" else tmp_path / "a.nii.gz", tmp_path / name
        )
    own = nib.load(tmp_path / "a.nii.gz")
    nib.Nifti1Image(own.get_fdata(), own.affine).to_filename(tmp_path / "foreign.nii")
    file = outlines(kind, tmp_path / "drawn", slices, heights, list(drawn))
    for like in likes:
        placed = convert(limn, file, tmp_path, "--like", tmp_path / like).values
        assert "".join(".#"[int(np.array_equal(plane, painted((1, A))))] for plane in placed) == expected, like


def test_fractions_of_zero_and_one_are_a_mask(limn, tmp_path):
    slices = series()
    seg, folder = made_seg(slices, blobs(), "FRACTIONAL"), write(tmp_path / "in", slices)
    mask = seg.pixel_array // 255
    seg.PixelData = mask.tobytes()
    seg.save_as(tmp_path / "seg")
    assert np.array_equal(convert(limn, tmp_path / "seg", tmp_path, "--like", folder).values, blobs())
    seg.PixelData = (mask * 100).tobytes()
    seg.save_as(tmp_path / "seg")
    assert "reaches one half" in refusal(limn, tmp_path / "seg", tmp_path, "--like", folder)


@pytest.mark.parametrize("name", NAMES)
def test_empty_structures_are_not_exported(limn, tmp_path, name):
    folder, stray = write(tmp_path / "in", series()), tmp_path / f"none.{name}"
    said = limn("convert", rtstruct(tmp_path / "rs", none=[], gtv=[box(*A)]), tmp_path / name, "--like", folder).stderr
    stored = pydicom.dcmread(tmp_path / name)
    parts = stored.get("SegmentSequence") or stored.StructureSetROISequence
    assert [part.get("SegmentLabel") or part.ROIName for part in parts] == ["gtv"] and '"none"' in said
    refused = limn("convert", rtstruct(tmp_path / "rs", none=[]), stray, "--like", folder, status=1)
    assert "no label has a voxel" in refused.stderr and not stray.exists()


@pytest.mark.parametrize("lossy", [True, False])
def test_exports_repeat_the_issuer_and_a_seg_any_lossy_compression(limn, tmp_path, lossy):
    slices = series(IssuerOfPatientID="Klinikum Süd", SpecificCharacterSet="ISO_IR 100")
    if lossy:
        slices[3].update({"LossyImageCompression": "01", "LossyImageCompressionRatio": decimals([8])})
    folder = write(tmp_path / "in", slices)
    seg, contours = (pydicom.dcmread(export(limn, tmp_path, folder, blobs(), name)) for name in NAMES)
    assert seg.IssuerOfPatientID == contours.IssuerOfPatientID == "Klinikum Süd"
    assert (seg.LossyImageCompression, seg.get("LossyImageCompressionRatio")) == (("01", 8) if lossy else ("00", None))
    assert "LossyImageCompression" not in contours


def code(scheme, value, meaning, key="CodeValue", **more):
    return [item(CodingSchemeDesignator=scheme, CodeMeaning=meaning, **{key: value}, **more)]


@pytest.mark.parametrize("between", [[], ["between.seg.nrrd"]])
def test_segment_codes_come_back(limn, tmp_path, between):
    slices = series()
    seg, folder = made_seg(slices, blobs()), write(tmp_path / "in", slices)
    left = code("SCT", "7771000", "Left")
    codes = {
        "SegmentedPropertyCategoryCodeSequence": code("SCT", "49755003", "Morphologically Altered Structure"),
        "SegmentedPropertyTypeCodeSequence": code(
            "99X", "1" * 18, "Läsion", "LongCodeValue", SegmentedPropertyTypeModifierCodeSequence=left
        ),
        "AnatomicRegionSequence": code("SCT", "64033007", "Kidney", AnatomicRegionModifierSequence=left),
    }
    seg.SegmentSequence[1].update(codes)
    seg.update({"SpecificCharacterSet": "ISO_IR 192", "SOPInstanceUID": uid.generate_uid()})
    seg.save_as(tmp_path / "seg")
    steps = ["seg", *between, "out.dcm"]
    for source, target in itertools.pairwise(steps):
        limn("convert", tmp_path / source, tmp_path / target, "--like", folder)
    plain, coded = highdicom.seg.segread(tmp_path / "out.dcm").SegmentSequence
    assert plain.segmented_property_type.meaning == "Tissue"
    for keyword, [expected] in codes.items():
        assert coded[keyword][0].to_json_dict() == expected.to_json_dict()


@pytest.mark.parametrize(("name", "volume"), [(NAMES[0], "ct.nii.gz"), (NAMES[1], "ct.nrrd")])
def test_a_converted_scan_takes_no_outlines_of_another(limn, tmp_path, name, volume):
    file = export(limn, tmp_path, write(tmp_path / "own", series()), blobs(), name)
    write(tmp_path / "other", series(PatientID="id-0816", StudyInstanceUID="1.2.3.7", FrameOfReferenceUID="1.2.3.8"))
    for scan in ("own", "other"):
        limn("convert", tmp_path / scan, tmp_path / f"{scan}-{volume}")
    assert np.array_equal(convert(limn, file, tmp_path, "--like", tmp_path / f"own-{volume}").values, blobs())
    assert "another scan" in refusal(limn, file, tmp_path, "--like", tmp_path / f"other-{volume}")
