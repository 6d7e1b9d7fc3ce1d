"""DICOM SEG and RTSTRUCT, in and out, checked with highdicom, pydicom and slicerio."""

import resource
import shutil
import signal

import nibabel as nib
import numpy as np
import pytest
from dicoms import (
    AXIAL,
    OBLIQUE,
    PATIENT,
    SHAPE,
    Volume,
    cap_memory,
    convert,
    decimals,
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

highdicom, slicerio, sitk = reader("highdicom"), reader("slicerio"), reader("SimpleITK")

NAMES = ["liver", "Läsion 肝"]


def blobs(shape=SHAPE):
    """Noise, so it has holes, islands and pixels that touch at a corner. Some slices are empty."""
    labels = np.random.default_rng(3).choice(3, shape, p=[0.3, 0.5, 0.2]).astype(np.uint8)
    labels[[0, 2, 4]] = 0
    return labels


def export(limn, tmp_path, image, labels, name):
    """The labels as a NIfTI file on the image's grid, with a table of names, through `limn convert`."""
    affine = np.diag([-1, -1, 1, 1]) @ convert(limn, image, tmp_path).affine
    nib.save(nib.Nifti1Image(labels.T, affine), tmp_path / "labels.nii")
    (tmp_path / "names.ctbl").write_text("1 liver 200 100 50 255\n2 Läsion_肝 10 250 130 255\n")
    limn("convert", tmp_path / "labels.nii", tmp_path / name, "--like", image, "--names", tmp_path / "names.ctbl")
    return tmp_path / name


def segments_of(limn, tmp_path, file, *options):
    """Each segment's mask by its name, [slice, row, column], with overlaps kept."""
    limn("convert", file, tmp_path / "out.seg.nrrd", "--force", *options)
    read = slicerio.read_segmentation(str(tmp_path / "out.seg.nrrd"))
    layers = read["voxels"] if read["voxels"].ndim == 4 else read["voxels"][None]
    return {one["name"]: (layers[one["layer"]] == one["labelValue"]).T for one in read["segments"]}


def made_seg(sources, masks, kind="BINARY", **options):
    code = pydicom.sr.codedict.codes.SCT.Tissue
    described = [highdicom.seg.SegmentDescription(n + 1, f"part{n + 1}", code, code, "MANUAL") for n in range(2)]
    return highdicom.seg.Segmentation(
        sources,
        masks,
        kind,
        described,
        uid.generate_uid(),
        9,
        uid.generate_uid(),
        1,
        "maker",
        "model",
        "1",
        "1",
        **options,
    )


@pytest.mark.parametrize(
    ("seg", "image", "truths"),
    [
        ("liver.dcm", "ct-3slice", ["liver_seg.nrrd"]),
        ("partial_overlaps.dcm", "ct-3slice", [f"partial_overlaps-{n}.nrrd" for n in (1, 2, 3)]),
        ("23x38x3/seg/label.seg", "23x38x3/image", ["23x38x3/nrrd/label.nrrd"]),
    ],
)
def test_real_segs_match_their_label_maps(limn, data, tmp_path, seg, image, truths):
    folder = data / "formats/dicom-seg/dcmqi"
    maps = [sitk.GetArrayFromImage(sitk.ReadImage(str(folder / truth))) for truth in truths]
    names = {one.SegmentNumber: one.SegmentLabel for one in pydicom.dcmread(folder / seg).SegmentSequence}
    limn("convert", folder / seg, tmp_path / "again.dcm", "--like", folder / image)
    for file, like in (
        (folder / seg, folder / image),
        (folder / seg, folder / truths[0]),
        (tmp_path / "again.dcm", folder / image),
    ):
        found = segments_of(limn, tmp_path, file, "--like", like)
        assert list(found) == list(names.values())
        assert all(
            np.array_equal(found[name], np.any(np.equal(maps, number), axis=0)) for number, name in names.items()
        )
    assert highdicom.seg.segread(tmp_path / "again.dcm").SegmentsOverlap == ("YES" if len(maps) > 1 else "NO")


@pytest.mark.parametrize(("name", "least"), [("binary", 1), ("true_fractional", 128)])
def test_real_segs_of_a_series_with_a_gap(limn, data, tmp_path, name, least):
    file = data / f"formats/dicom-seg/highdicom/seg_image_ct_{name}.dcm"
    expected = pydicom.dcmread(file).pixel_array >= least
    for options in ((), ("--like", file.parent / "source_ct")):
        labels = convert(limn, file, tmp_path, *options)
        assert np.array_equal(labels.values[-3:], expected) and not labels.values[:-3].any()
        assert np.allclose(labels.centres()[-1, 0, 0], [-125, -128.1, 105.52], atol=0.01)


@pytest.mark.parametrize("kind", ["CT", "MR_T1", "PET"])
def test_the_sarcoma_outlines_match_their_masks(limn, data, tmp_path, kind):
    folder, mask = data / f"formats/dicom-rtstruct/STS_002_{kind}", data / f"sarcoma/STS_002/{kind}_mask.nii.gz"
    truth = Volume.read(mask)
    for like in (folder / "image", mask):
        labels = convert(limn, folder / "mask/RS.dcm", tmp_path, "--like", like)
        assert np.array_equal(labels.values > 0, truth.values > 0) and np.allclose(
            labels.affine, truth.affine, atol=0.01
        )
        assert labels.said == ""


def test_the_other_real_outlines_agree_with_each_other(limn, data, tmp_path):
    folder, volumes = data / "formats/dicom/two_series_one_folder", []
    for kind in ("MR_T1", "PET"):
        for options in ((), ("--like", folder / f"STS_003_{kind}_000000.dcm")):
            labels = convert(limn, folder / f"STS_003_{kind}_RS.dcm", tmp_path, *options)
            volumes.append(np.count_nonzero(labels.values) * abs(np.linalg.det(labels.affine)))
    assert min(volumes) > 0.95 * max(volumes) > 0


@pytest.mark.parametrize("axes", [AXIAL, OBLIQUE], ids=["axial", "oblique"])
def test_highdicom_reads_a_seg_voxel_for_voxel_and_in_place(limn, tmp_path, axes):
    slices, labels = series(axes=axes), blobs()
    seg = highdicom.seg.segread(export(limn, tmp_path, write(tmp_path / "in", slices), labels, "out.dcm"))
    sources = [one.SOPInstanceUID for one in slices]
    assert np.array_equal(
        seg.get_pixels_by_source_instance(sources, combine_segments=True, assert_missing_frames_are_empty=True), labels
    )

    placed = seg.get_volume(combine_segments=True)
    voxels = np.argwhere(placed.array)
    image = Volume.read(tmp_path / "converted.nii")
    at = nib.affines.apply_affine(np.linalg.inv(image.affine), placed.map_indices_to_reference(voxels))
    assert np.allclose(at, np.rint(at), atol=0.01) and len(voxels) == np.count_nonzero(labels)
    assert np.array_equal(labels.T[tuple(np.rint(at).astype(int).T)], placed.array[tuple(voxels.T)])

    assert [one.SegmentLabel.replace("_", " ") for one in seg.SegmentSequence] == NAMES
    colour = highdicom.color.CIELabColor.from_dicom_value(list(seg.SegmentSequence[0].RecommendedDisplayCIELabValue))
    assert np.allclose(colour.to_rgb(), (200, 100, 50), atol=6)
    for keyword in ("PatientName", "PatientID", "StudyInstanceUID", "StudyDate", "FrameOfReferenceUID"):
        assert seg[keyword].value == slices[0][keyword].value
    assert seg.get_source_image_uids() == [("1.2.3.4", slices[0].SeriesInstanceUID, source) for source in sources]
    assert (
        seg.SOPInstanceUID == seg.file_meta.MediaStorageSOPInstanceUID
        and seg.SeriesInstanceUID != slices[0].SeriesInstanceUID
    )


def test_a_seg_refers_to_the_frames_of_an_enhanced_file(limn, tmp_path):
    frames, labels = enhanced(series()[::-1]), blobs()
    seg = highdicom.seg.segread(export(limn, tmp_path, write(tmp_path / "in", [frames]), labels, "out.dcm"))
    read = seg.get_pixels_by_source_frame(
        frames.SOPInstanceUID, range(1, 7), combine_segments=True, assert_missing_frames_are_empty=True
    )
    assert np.array_equal(read[::-1], labels)


TILTED = np.array([[1, 0, 0], [0, 0.96, 0.28]])
SCANS = {
    "oblique": lambda: series(axes=OBLIQUE),
    "tilted": lambda: series(positions=stacked(np.arange(6) * 3), axes=TILTED),
    "uneven": lambda: series(positions=stacked([0, 2, 4, 6, 10, 14])),
    "anonymised": lambda: series(SeriesInstanceUID="", StudyInstanceUID="", FrameOfReferenceUID=""),
}


@pytest.mark.parametrize("name", ["out.dcm", "out.rtstruct.dcm"])
@pytest.mark.parametrize("scan", SCANS)
def test_labels_come_back_exactly(limn, tmp_path, scan, name):
    folder = write(tmp_path / "in", SCANS[scan]())
    labels = blobs(convert(limn, folder, tmp_path).values.shape)
    file = export(limn, tmp_path, folder, labels, name)
    assert np.array_equal(convert(limn, file, tmp_path, "--like", folder).values, labels)
    limn("convert", file, tmp_path / "back.ctbl", "--like", folder)
    assert "liver 200 100 50" in (tmp_path / "back.ctbl").read_text()


def test_an_rtstruct_encloses_the_labelled_voxels(limn, tmp_path):
    slices, labels = series(axes=OBLIQUE), blobs()
    stored = pydicom.dcmread(export(limn, tmp_path, write(tmp_path / "in", slices), labels, "out.rtstruct.dcm"))
    centres, found = Volume.read(tmp_path / "converted.nii").centres(), np.zeros_like(labels)
    for roi in stored.ROIContourSequence:
        for contour in roi.ContourSequence:
            k = [one.SOPInstanceUID for one in slices].index(contour.ContourImageSequence[0].ReferencedSOPInstanceUID)
            rays = np.reshape(contour.ContourData, (contour.NumberOfContourPoints, 1, 1, 3)) - centres[k]
            assert np.abs(rays @ np.cross(*OBLIQUE)).max() < 1e-3
            flat = rays @ OBLIQUE[0] + 1j * (rays @ OBLIQUE[1])
            found[k][np.abs(np.angle(np.roll(flat, 1, axis=0) / flat).sum(axis=0)) > np.pi] ^= int(
                roi.ReferencedROINumber
            )
    assert np.array_equal(found, labels)
    assert [
        roi.ROIName.replace("_", " ") for roi in stored.StructureSetROISequence
    ] == NAMES and stored.PatientName == PATIENT


@pytest.mark.parametrize(
    ("kind", "syntax"),
    [
        ("BINARY", uid.ExplicitVRLittleEndian),
        ("BINARY", uid.ImplicitVRLittleEndian),
        ("FRACTIONAL", uid.ExplicitVRLittleEndian),
        ("FRACTIONAL", uid.JPEGLSLossless),
        ("LABELMAP", uid.ExplicitVRLittleEndian),
        ("LABELMAP", uid.RLELossless),
    ],
)
def test_segs_that_highdicom_made(limn, tmp_path, kind, syntax):
    slices, labels = series(axes=OBLIQUE), blobs()
    order = [3, 0, 5, 1, 4, 2]
    made_seg([slices[n] for n in order], labels[order], kind, transfer_syntax_uid=syntax).save_as(tmp_path / "seg")
    folder = write(tmp_path / "in", slices)
    limn("convert", folder, tmp_path / "image.nii")
    for like in (folder, tmp_path / "image.nii"):
        assert np.array_equal(convert(limn, tmp_path / "seg", tmp_path, "--like", like).values, labels)


def test_frames_in_any_order_and_with_no_stated_spacing(limn, tmp_path):
    slices, labels = series(SliceThickness=2.5), blobs()
    seg = made_seg(slices, labels, "FRACTIONAL")
    order = np.random.default_rng(0).permutation(seg.NumberOfFrames)
    seg.PixelData = seg.pixel_array[order].tobytes()
    seg.PerFrameFunctionalGroupsSequence = [seg.PerFrameFunctionalGroupsSequence[n] for n in order]
    seg.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0].pop("SpacingBetweenSlices", None)
    seg.save_as(tmp_path / "seg")
    alone = convert(limn, tmp_path / "seg", tmp_path)
    assert np.array_equal(alone.values, labels[1:]) and alone.has_slices_at(stacked(2.5 * np.arange(1, 6)))


def test_frames_of_bits_that_each_begin_on_a_byte(limn, tmp_path):
    slices, labels = series(), blobs()
    seg = made_seg(slices, labels)
    seg.PixelData = b"".join(np.packbits(frame, bitorder="little").tobytes() for frame in seg.pixel_array)
    seg.save_as(tmp_path / "seg")
    assert np.array_equal(convert(limn, tmp_path / "seg", tmp_path).values, labels[1:])


def test_a_seg_of_a_coarser_scan_is_resampled_with_a_note(limn, tmp_path):
    labels = blobs()
    made_seg(series(positions=stacked(np.arange(6) * 3), SliceThickness=3), labels).save_as(tmp_path / "seg")
    fine = write(
        tmp_path / "in", series(noise((18, *SHAPE[1:])), stacked(np.arange(18) - 1), FrameOfReferenceUID="1.2.3.6")
    )
    placed = convert(limn, tmp_path / "seg", tmp_path, "--like", fine)
    assert np.array_equal(placed.values, labels.repeat(3, axis=0))
    assert "resampled" in placed.said and "another frame of reference" in placed.said


def test_a_seg_of_an_uneven_scan_fills_the_interpolated_slices(limn, tmp_path):
    slices, labels = series(positions=stacked([0, 1, 2, 3, 6, 9])), blobs()
    made_seg(slices, labels).save_as(tmp_path / "seg")
    placed = convert(limn, tmp_path / "seg", tmp_path, "--like", write(tmp_path / "in", slices))
    assert np.array_equal(placed.values, labels[[0, 1, 2, 3, 3, 4, 4, 4, 5, 5]]) and "nearest acquired" in placed.said


def rtstruct(file, **rois):
    made = item(SOPClassUID=uid.RTStructureSetStorage, SOPInstanceUID="1.2.8", Modality="RTSTRUCT")
    made.StructureSetROISequence = [item(ROINumber=n + 1, ROIName=name) for n, name in enumerate(rois)]
    made.ROIContourSequence = [
        item(
            ReferencedROINumber=n + 1,
            ContourSequence=[
                item(ContourGeometricType="CLOSED_PLANAR" if len(points) > 1 else "POINT", ContourData=decimals(points))
                for points in contours
            ],
        )
        for n, contours in reversed(list(enumerate(rois.values())))
    ]
    made.save_as(file, implicit_vr=True, little_endian=True, enforce_file_format=True)
    return file


@pytest.mark.parametrize(
    ("axes", "step", "words"),
    [
        (AXIAL, 0.25, "nearest contours"),
        (AXIAL, 1.5, "nearest contours"),
        (AXIAL, 0.5, ""),
        (OBLIQUE, 0.5, "at an angle"),
    ],
)
def test_a_ball_drawn_on_other_slices(limn, tmp_path, axes, step, words):
    centre, radius, turn = np.array([-1, 40, 40]), 8, np.linspace(0, 2 * np.pi, 60, endpoint=False)
    circle = np.outer(np.cos(turn), axes[0]) + np.outer(np.sin(turn), axes[1])
    ball = [centre + np.cross(*axes) * z + circle * np.sqrt(radius**2 - z**2) for z in np.arange(-7.5, 7.9, step)]
    file = rtstruct(tmp_path / "rs", ball=ball, marker=[[centre]], couch=[one + 500 for one in ball])
    folder = write(tmp_path / "in", series(noise((40, *SHAPE[1:])), stacked(np.arange(40) / 2)))
    placed = convert(limn, file, tmp_path, "--like", folder)
    distance = np.linalg.norm(placed.centres() - centre, axis=-1)
    assert placed.values[distance < radius - 0.8].all() and not placed.values[distance > radius + 0.8].any()
    assert words in placed.said if words else "nearest contours" not in placed.said
    assert '"marker" has 1 point' in placed.said and '"couch" lies outside' in placed.said
    assert "outside the image" in refusal(
        limn, rtstruct(file, couch=[one + 500 for one in ball]), tmp_path, "--like", folder
    )


def square(axes, height, side):
    return np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * side / 2 @ axes + stacked([height], axes)


def test_a_structure_far_larger_than_the_image_takes_little_memory(limn, tmp_path):
    file = rtstruct(tmp_path / "rs", body=[square(OBLIQUE, height, 2000) for height in range(-100, 100)])
    limn("convert", file, tmp_path / "out.nii", "--like", write(tmp_path / "in", series()), preexec_fn=cap_memory)
    assert Volume.read(tmp_path / "out.nii").values.all()


def test_a_grid_of_its_own_that_is_too_large_is_refused(limn, tmp_path):
    far = series(noise((2, 512, 512)), stacked([0, 30000]), SliceThickness=1)
    made_seg(far, np.ones((2, 512, 512), np.uint8)).save_as(tmp_path / "seg")
    rtstruct(tmp_path / "rs", wide=[square(AXIAL, height, 2000) for height in (0, 2000)])
    for name in ("seg", "rs"):
        assert "does not fit in this machine's" in refusal(limn, tmp_path / name, tmp_path, preexec_fn=cap_memory)


@pytest.mark.parametrize("name", ["out.dcm", "out.rtstruct.dcm"])
def test_a_failed_export_loses_nothing(limn, tmp_path, name):
    folder = write(tmp_path / "in", series())
    file = export(limn, tmp_path, folder, blobs(), name)
    before, labels = file.read_bytes(), tmp_path / "labels.nii"

    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) - 300, len(before) - 300))

    assert (
        "not written"
        in limn("convert", labels, file, "--like", folder, "--force", status=1, preexec_fn=fill_disk).stderr
    )
    assert (
        "DICOM series"
        in limn("convert", labels, file, "--like", tmp_path / "converted.nii", "--force", status=1).stderr
    )
    assert file.read_bytes() == before
    shutil.copy(folder / "IM0", file)
    assert "would be overwritten" in limn("convert", labels, file, "--like", folder, status=1).stderr
    file.write_bytes(before[: len(before) // 2])
    assert "cut short" in refusal(limn, file, tmp_path, "--like", folder)


def test_sides_in_a_modifier_keep_segments_apart_and_a_foreign_file_is_not_replaced(limn, tmp_path):
    slices = series()
    seg = made_seg(slices, blobs())
    for segment, side in zip(seg.SegmentSequence, ("Left", "Right"), strict=True):
        segment.SegmentLabel = segment.SegmentedPropertyTypeCodeSequence[0].CodeMeaning
        modifier = pydicom.Dataset()
        modifier.CodeValue, modifier.CodingSchemeDesignator, modifier.CodeMeaning = "1", "SCT", side
        segment.SegmentedPropertyTypeCodeSequence[0].SegmentedPropertyTypeModifierCodeSequence = [modifier]
    seg.save_as(tmp_path / "seg.dcm")
    folder = write(tmp_path / "in", slices)
    limn("convert", tmp_path / "seg.dcm", tmp_path / "out.seg.nrrd", "--like", folder)
    assert all(name in (tmp_path / "out.seg.nrrd").read_bytes() for name in (b"Tissue Left", b"Tissue Right"))
    refused = limn("convert", tmp_path / "out.seg.nrrd", tmp_path / "seg.dcm", "--like", folder, status=1)
    assert "would be overwritten" in refused.stderr
