"""Overlapping structures come and go whole, with their colours, ROI types, codes and contours."""

import numpy as np
import pytest
from dicoms import SHAPE, item, pydicom, series, stacked, study_of
from support import session
from test_dicom_segments import highdicom, rtstruct, segments_of

KEPT = ("name", "colour", "roi_type", "terminology")


def circle(radius, height):
    angles = np.linspace(0, 2 * np.pi, 17)[:-1]
    return np.c_[9.13 + radius * np.cos(angles), 22.71 + radius * np.sin(angles), 0 * angles] + stacked([height])


def contours_in(file):
    stored = pydicom.dcmread(file)
    names = {one.ROINumber: one.ROIName for one in stored.StructureSetROISequence}
    return {
        names[roi.ReferencedROINumber]: [np.reshape(one.ContourData, (-1, 3)) for one in roi.ContourSequence]
        for roi in stored.ROIContourSequence
    }


def are_alike(found, wanted):
    return len(found) == len(wanted) and all(
        one.shape == other.shape and np.allclose(one, other, rtol=0, atol=1e-4)
        for one, other in zip(found, wanted, strict=True)
    )


@pytest.fixture
def drawn(limn, tmp_path):
    """A series as a study, and a structure set of three circles, one inside the other."""
    study_of(limn, tmp_path, series())
    radii = {"tumour": 2.7, "target": 5.2, "organ": 7.9}
    file = rtstruct(tmp_path / "rs", **{name: [circle(mm, 2.5), circle(mm, 5)] for name, mm in radii.items()})
    stored = pydicom.dcmread(file)
    liver = item(CodeValue="10200004", CodingSchemeDesignator="SCT", CodeMeaning="Liver")
    stored.RTROIObservationsSequence = [
        item(ObservationNumber=roi.ROINumber, ReferencedROINumber=roi.ROINumber, RTROIInterpretedType=kind)
        for roi, kind in zip(stored.StructureSetROISequence, ("GTV", "PTV", "ORGAN"), strict=True)
    ]
    stored.RTROIObservationsSequence[2].RTROIIdentificationCodeSequence = [liver]
    for roi, colour in zip(stored.ROIContourSequence[::-1], ([255, 0, 0], [0, 0, 255], [200, 120, 40]), strict=True):
        roi.ROIDisplayColor = colour
    stored.save_as(file)
    return file


@pytest.mark.parametrize("name", ["out.seg.nrrd", "out.dcm", "out.rtstruct.dcm"])
def test_each_format_keeps_everything(limn, tmp_path, drawn, name):
    image = tmp_path / "dicom"
    wanted = segments_of(limn, tmp_path, drawn, "--like", image)
    assert wanted["tumour"].shape == SHAPE and (wanted["tumour"] <= wanted["target"]).all() and wanted["tumour"].any()
    described = []
    for file in (drawn, tmp_path / f"first.{name}"):
        with session(limn) as do:
            do("open", image=str(image), labels={"tumour": 1})
            do("import", path=str(file))
            do("export", path=str(tmp_path / f"first.{name}"), force=True)
            described.append({one["name"]: one for one in do("structures")["structures"]})
        found = segments_of(limn, tmp_path, tmp_path / f"first.{name}", "--like", image)
        assert all(np.array_equal(found[label], mask) for label, mask in wanted.items())
    for labels in described:
        assert [labels[label]["roi_type"] for label in wanted] == ["GTV", "PTV", "ORGAN"]
        assert "SCT^10200004^Liver" in labels["organ"]["terminology"]
        assert np.allclose(labels["organ"]["colour"], [200, 120, 40], atol=1)  # SEG keeps it in CIELAB.
    if name == "out.dcm":
        assert highdicom.seg.segread(tmp_path / f"first.{name}").SegmentsOverlap == "YES"


def test_contours_keep_their_own_points_until_they_are_edited(limn, tmp_path, drawn):
    original, out = contours_in(drawn), tmp_path / "out.rtstruct.dcm"

    def untouched(do):
        do("export", path=str(out), force=True)
        return [name for name, contours in contours_in(out).items() if are_alike(contours, original[name])]

    with session(limn) as do:
        do("open", study=str(tmp_path / "study"), labels={"tumour": 1})
        do("import", path=str(drawn))
        do("paint", label="target", voxel=[3, 3, 1], radius_mm=1)
        assert untouched(do) == ["tumour", "organ"]
    with session(limn) as do:
        do("open", study=str(tmp_path / "study"))
        assert untouched(do) == ["tumour", "organ"]
        do("undo")
        assert untouched(do) == ["tumour", "target", "organ"]
