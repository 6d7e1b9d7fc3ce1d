"""Each format's own units and handedness, and files that give no voxel size."""

import csv
import io
import json
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from dicoms import series, write
from readers import reader
from scipy.io import savemat
from support import load, save

sitk, nrrd, pictures = map(reader, ("SimpleITK", "nrrd", "PIL.Image"))

VALUES = np.arange(7 * 6 * 5, dtype=np.uint8).reshape(7, 6, 5)
AFFINE = np.array([[0, -0.8, 1.5, 10], [0, 0.6, 2, -20], [0.7, 0, 0, 30], [0, 0, 0, 1]])
RAS_TO_LPS = np.diag([-1, -1, 1, 1])


def info(limn, file):
    return json.loads(limn("info", file, "--json").stdout)


def converted(limn, file):
    limn("convert", file, file.parent / "out.nii")
    return nib.load(file.parent / "out.nii", mmap=False)


def tiff(file, values=VALUES, **options):
    file.parent.mkdir(parents=True, exist_ok=True)
    first, *others = (pictures.fromarray(page) for page in values.T.copy())
    first.save(file, save_all=True, append_images=others, **options)
    return file


OME = '<OME><Image><Pixels SizeZ="5" PhysicalSizeX="2" PhysicalSizeY="4" PhysicalSizeZ="9" {}/></Image></OME>'
IMAGEJ = "ImageJ=1.54\nimages=5\nslices=5\nunit={}\nspacing=9\n"


@pytest.mark.parametrize(
    ("options", "spacing"),
    [
        ({"description": OME.format("")}, [0.002, 0.004, 0.009]),
        ({"description": OME.format('PhysicalSizeZUnit="mm"')}, [0.002, 0.004, 9]),
        ({"description": IMAGEJ.format("micron"), "x_resolution": 0.5, "y_resolution": 0.25}, [0.002, 0.004, 0.009]),
        ({"description": IMAGEJ.format("cm"), "x_resolution": 20, "y_resolution": 10}, [0.5, 1, 90]),
    ],
)
def test_a_tiff_that_describes_its_spacing(limn, tmp_path, options, spacing):
    found = info(limn, tiff(tmp_path / "a.tif", **options))
    assert found["spacing"] == pytest.approx(spacing) and "spacing" not in " ".join(found["warnings"])


def test_a_tiff_of_several_channels_is_not_taken_for_more_slices(limn, tmp_path):
    file = tiff(tmp_path / "a.tif", VALUES[..., :4], description="ImageJ=1.54\nimages=4\nchannels=2\nslices=2\n")
    assert "4 pages for 2 slices" in limn("info", file, status=1).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_nnunets_spacing_file(limn, tmp_path, encoding):
    file = tiff(tmp_path / "a_0000.tif", dpi=(72, 72))
    (tmp_path / "a.json").write_text('{"spacing": [7, 0.5, 0.25], "site": "Köln"}\r\n', encoding)
    assert info(limn, file)["spacing"] == [0.25, 0.5, 7]
    for text in ('{"spacing": [7, 0.5]}', '{"spacing": [7, 0, 1]}', '{"spacing": [7,'):
        (tmp_path / "a.json").write_text(text, encoding)
        assert "a.json" in limn("info", file, status=1).stderr


def without_spacing(kind, folder):
    if kind == "DICOM":
        return write(folder / "in", series(VALUES.T.copy(), PixelSpacing=None))
    if kind == "TIFF":
        return tiff(folder / "a.tif", dpi=(72, 72))
    if kind == "NIfTI":
        content = bytearray(nib.Nifti1Image(VALUES, None).to_bytes())
        content[80:92] = bytes(12)
        (folder / "a.nii").write_bytes(content)
        return folder / "a.nii"
    if kind == "MetaImage":
        header = b"NDims = 3\nDimSize = 7 6 5\nElementType = MET_UCHAR\nElementDataFile = LOCAL\n"
        (folder / "a.mha").write_bytes(header + VALUES.T.tobytes())
        return folder / "a.mha"
    nrrd.write(str(folder / "a.nrrd"), VALUES, {"spacings": [2, 2, 2], "units": ["px"] * 3} if kind == "pixels" else {})
    return folder / "a.nrrd"


@pytest.mark.parametrize("kind", ["DICOM", "TIFF", "NIfTI", "MetaImage", "NRRD", "pixels"])
def test_no_millimetres_are_invented_even_after_converting(limn, tmp_path, kind):
    assert "spacing" in limn("convert", without_spacing(kind, tmp_path), tmp_path / "study/c.nii").stderr
    (tmp_path / "study/labels/final").mkdir(parents=True)
    label = nib.Nifti1Image(np.ones_like(VALUES), None, nib.load(tmp_path / "study/c.nii").header)
    label.to_filename(tmp_path / "study/labels/final/c.nii")

    def row():
        return next(csv.DictReader(io.StringIO(limn("measure", tmp_path / "study").stdout)))

    assert (row()["voxels"], row()["volume_ml"], row()["longest_diameter_mm"]) == ("210", "", "")
    (tmp_path / "study/c.json").write_text('{"spacing": [10, 2, 5]}')
    assert float(row()["volume_ml"]) == pytest.approx(21)


@pytest.mark.parametrize(("unit", "mm"), [("um", 1e-3), ("microns", 1e-3), ("cm", 10), ("m", 1e3), ("mm", 1)])
def test_nrrds_units(limn, tmp_path, unit, mm):
    lps = RAS_TO_LPS @ AFFINE
    space = {"space": "LPS", "space directions": lps[:3, :3].T, "space origin": lps[:3, 3], "space units": [unit] * 3}
    nrrd.write(str(tmp_path / "a.nrrd"), VALUES, space)
    assert np.allclose(converted(limn, tmp_path / "a.nrrd").affine[:3] / mm, AFFINE[:3], atol=1e-5)
    nrrd.write(str(tmp_path / "b.nrrd"), VALUES, {"spacings": [2, 3, 4], "units": [unit, unit, "mm"]})
    assert info(limn, tmp_path / "b.nrrd")["spacing"] == pytest.approx([2 * mm, 3 * mm, 4])


def test_metaimages_units_and_mrcs_angstroms(limn, tmp_path):
    image = sitk.GetImageFromArray(VALUES.T)
    image.SetSpacing([2, 3, 4])
    for name in ("a.mha", "a.mrc"):
        sitk.WriteImage(image, tmp_path / name)
    content = (tmp_path / "a.mha").read_bytes()
    (tmp_path / "a.mha").write_bytes(content.replace(b"DimSize", b"DistanceUnits = cm\nDimSize"))
    assert info(limn, tmp_path / "a.mha")["spacing"] == [20, 30, 40]
    assert info(limn, tmp_path / "a.mrc")["spacing"] == pytest.approx([2e-7, 3e-7, 4e-7])


def test_minc_is_placed_as_nibabel_places_it(limn, tmp_path):
    samples = Path(nib.__file__).parent / "tests/data"
    theirs = nib.as_closest_canonical(nib.load(samples / "minc1_1_scale.mnc"))
    limn("convert", samples / "minc2_1_scale.mnc", tmp_path / "out.nii")
    ours = nib.as_closest_canonical(nib.load(tmp_path / "out.nii"))
    assert np.allclose(ours.affine, theirs.affine) and np.allclose(ours.get_fdata(), theirs.get_fdata(), atol=1e-4)
    assert "is MINC 1" in limn("info", samples / "minc1_1_scale.mnc", status=1).stderr


def test_a_sheared_scan_is_measured_by_its_true_voxels(limn, tmp_path):
    sheared = np.diag([2.0, 5, 10, 1])
    sheared[1, 2] = 7
    for name in ("a.nii", "labels/final/a.nii"):
        save(tmp_path / name, np.ones_like(VALUES), sheared)
    [row] = csv.DictReader(io.StringIO(limn("measure", tmp_path).stdout))
    assert float(row["volume_ml"]) == pytest.approx(21)


@pytest.mark.parametrize("ending", [".mnc", ".mrc"])
def test_a_label_that_was_drawn_where_itk_places_an_image_keeps_its_voxels(limn, tmp_path, ending):
    sitk.WriteImage(sitk.ReadImage(save(tmp_path / "a.nii", VALUES, AFFINE)), tmp_path / f"scan{ending}")
    sitk.WriteImage(sitk.ReadImage(tmp_path / f"scan{ending}") > 100, tmp_path / "label.nii")
    limn("convert", tmp_path / "label.nii", tmp_path / "placed.nii", "--like", tmp_path / f"scan{ending}")
    assert np.array_equal(
        load(tmp_path / "placed.nii", converted(limn, tmp_path / f"scan{ending}").affine), VALUES > 100
    )


@pytest.mark.parametrize(("code", "axes"), list(enumerate(["LAS", "LSA", "ASL", "LPS", "LIA", "ASR"])))
def test_analyzes_orientation_codes(limn, tmp_path, code, axes):
    image = nib.AnalyzeImage(VALUES, np.diag([-2, 3, 4, 1]))
    image.header["orient"] = bytes([code])
    image.to_filename(tmp_path / "a.hdr")
    ours = converted(limn, tmp_path / "a.hdr")
    assert nib.aff2axcodes(ours.affine) == tuple(axes) and np.array_equal(ours.dataobj, VALUES)


@pytest.mark.parametrize("how", [{"format": "4"}, {"format": "5"}, {"do_compression": True}])
@pytest.mark.parametrize("name", ["mat", "M"])
def test_spms_matrix_places_an_analyze_image(limn, tmp_path, how, name):
    nib.Spm2AnalyzeImage(VALUES, AFFINE).to_filename(tmp_path / "a.hdr")
    savemat(tmp_path / "a.mat", {"another": np.ones((1, 3)), name: AFFINE}, **how)
    assert np.allclose(converted(limn, tmp_path / "a.hdr").affine, nib.load(tmp_path / "a.hdr").affine, atol=1e-5)
    (tmp_path / "a.mat").write_bytes((tmp_path / "a.mat").read_bytes()[:-40])
    assert "a.mat" in limn("info", tmp_path / "a.hdr", status=1).stderr


def test_spms_origin(limn, tmp_path):
    image = nib.Spm2AnalyzeImage(VALUES, None)
    image.header.set_zooms([2, 3, 4])
    image.header["origin"][:3] = [3, 1, 4]
    image.to_filename(tmp_path / "a.hdr")
    assert np.allclose(converted(limn, tmp_path / "a.hdr").affine, nib.load(tmp_path / "a.hdr").affine)


def test_a_mat_file_that_is_not_spms_does_not_place_an_analyze_image(limn, tmp_path):
    image = nib.AnalyzeImage(VALUES, np.diag([-2, 3, 4, 1]))
    image.header["vox_units"] = b"cm."
    image.to_filename(tmp_path / "a.hdr")
    np.savetxt(tmp_path / "a.mat", AFFINE)  # As FSL's flirt writes it.
    assert info(limn, tmp_path / "a.hdr")["spacing"] == [20, 30, 40]
    savemat(tmp_path / "a.mat", {"cov": AFFINE.astype(np.float32), "results": np.ones(3)})
    assert info(limn, tmp_path / "a.hdr")["spacing"] == [20, 30, 40]


def test_converting_invents_no_left_and_right(limn, tmp_path):
    limn("convert", tiff(tmp_path / "a.tif", description=OME.format("")), tmp_path / "b.nrrd")
    limn("convert", tmp_path / "b.nrrd", tmp_path / "c.nii")
    [warning] = info(limn, tmp_path / "c.nii")["warnings"]
    assert "left and right are unknown" in warning
