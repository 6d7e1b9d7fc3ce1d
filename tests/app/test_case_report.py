"""A case's rulers and key images, its PDF, and its structured report as highdicom reads it."""

import numpy as np
import pytest
from dicoms import SPACING, pydicom, study_of
from readers import reader
from support import session
from test_pet import pet

highdicom, pypdf = reader("highdicom"), reader("pypdf")

NAME = "<b>Läsion</b> & co"


@pytest.fixture
def study(limn, tmp_path):
    """Two lesions of one label, a ruler and a key image."""
    study_of(limn, tmp_path, pet())
    with session(limn) as do:
        do("open", study=str(tmp_path / "study"), labels={NAME: 1})
        do("paint", label=NAME, voxel=[10, 8, 2], radius_mm=5)
        do("paint", label=NAME, voxel=[10, 28, 3], radius_mm=3)
        do("ruler", points=[[0, 0, 2], [15, 4, 2]])
        do("key_image", voxel=[10, 8, 2], caption="<i>The larger</i>", slab_mm=5)
    return str(tmp_path / "study")


def test_markups_stay_with_the_case(limn, study):
    with session(limn) as do:
        opened = do("open", study=study)
        assert opened["rulers_mm"] == [pytest.approx(13)] and opened["key_images"] == ["<i>The larger</i>"]
        do("ruler", ok=False, points=[[0, 0, 2], [99, 4, 2]])
        do("clear_markups")
    with session(limn) as do:
        assert "rulers_mm" not in do("open", study=study)


def test_the_pdf_shows_the_measures_and_the_users_text(limn, study, tmp_path):
    with session(limn) as do:
        do("open", study=study)
        measured = do("measure")["measures"][NAME]
        do("report", path=str(tmp_path / "report.pdf"))
        assert ".pdf" in do("report", ok=False, path=str(tmp_path / "report.doc"))["error"]
    pages = pypdf.PdfReader(tmp_path / "report.pdf").pages
    text = " ".join(" ".join(page.extract_text() for page in pages).split())
    assert all(words in text for words in (NAME, "<i>The larger</i>", "13.0", "SUV"))
    assert all(f"{lesion['longest_diameter_mm']:.1f}" in text for lesion in measured["by_lesion"])
    assert any(np.asarray(image.image).std() > 10 for page in pages for image in page.images)


def test_highdicom_reads_the_measurements(limn, study, tmp_path):
    with session(limn) as do:
        do("open", study=study)
        total = do("measure")["measures"][NAME]
        lesions = total["by_lesion"]
        do("report", path=str(tmp_path / "report.dcm"))
    document = highdicom.sr.srread(tmp_path / "report.dcm")
    assert isinstance(document.content, highdicom.sr.MeasurementReport)
    assert (document.PatientID, document.StudyInstanceUID) == ("id-0815", "1.2.3.4")

    codes = pydicom.sr.codedict.codes
    (whole,) = document.content.get_volumetric_roi_measurement_groups()
    *groups, ruler = document.content.get_image_measurement_groups()
    assert whole.tracking_identifier == NAME and len(lesions) == 2
    assert ruler.get_measurements()[0].value == pytest.approx(13)
    for group, lesion in zip([whole, *groups], [total, *lesions], strict=True):
        (volume,), (axis,) = (group.get_measurements(name=code) for code in (codes.SCT.Volume, codes.SCT.LongAxis))
        assert (volume.value, volume.unit.value) == (pytest.approx(lesion["volume_ml"], rel=1e-4), "ml")
        assert (axis.value, axis.unit.value) == (pytest.approx(lesion["longest_diameter_mm"], rel=1e-4), "mm")
        suv = {one.derivation.meaning: one.value for one in group.get_measurements() if one.derivation}
        assert (suv["Maximum"], suv["Mean"]) == pytest.approx((lesion["max"], lesion["mean"]), rel=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_each_axis_is_drawn_as_long_as_its_figure(limn, tmp_path, seed):
    study_of(limn, tmp_path, pet())
    with session(limn) as do:
        do("open", study=str(tmp_path / "study"), labels={NAME: 1})
        for x, y in np.random.default_rng(seed).integers(7, 13, (4, 2)).tolist():
            do("paint", label=NAME, voxel=[x, y, 2], radius_mm=3)
        measured = do("measure")["measures"][NAME]
        do("report", path=str(tmp_path / "report.dcm"))
    codes = pydicom.sr.codedict.codes.SCT
    (group,) = highdicom.sr.srread(tmp_path / "report.dcm").content.get_volumetric_roi_measurement_groups()
    lines = []
    for code, figure in ((codes.LongAxis, "longest_diameter_mm"), (codes.ShortAxis, "short_diameter_mm")):
        (axis,) = group.get_measurements(name=code)
        start, end = np.reshape(axis[0].ContentSequence[0].GraphicData, (2, 2))
        lines.append((end - start) * SPACING)
        assert [axis.value, np.linalg.norm(lines[-1])] == pytest.approx([measured[figure]] * 2, rel=1e-4)
    assert np.dot(*lines) == pytest.approx(0, abs=0.01)
