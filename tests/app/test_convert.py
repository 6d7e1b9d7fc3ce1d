"""`limn convert` on volumes, segmentations and label tables, against nibabel, SimpleITK, pynrrd and slicerio."""

import itertools
import json
import resource
from collections import Counter

import nibabel as nib
import numpy as np
import pytest
from readers import reader
from support import ellipsoid, load, save, session

sitk, nrrd, slicerio = map(reader, ("SimpleITK", "nrrd", "slicerio"))

AFFINE = np.array([[0, -0.8, 1.5, 10], [0, 0.6, 2, -20], [0.7, 0, 0, 30], [0, 0, 0, 1]])
VALUES = np.arange(7 * 6 * 5, dtype=np.int16).reshape(7, 6, 5)
RAS_TO_LPS = np.diag([-1, -1, 1, 1])


def itk_read(path):
    """The voxels as [i, j, k], and the RAS affine."""
    image = sitk.ReadImage(path)
    linear = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    affine = RAS_TO_LPS @ nib.affines.from_matvec(linear, image.GetOrigin())
    return np.swapaxes(sitk.GetArrayFromImage(image), 0, 2), affine


def assert_same(path, values, affine):
    found, placed = itk_read(path)
    np.testing.assert_allclose(placed, affine, atol=2e-3)
    np.testing.assert_allclose(found, values, rtol=1e-6)


def segments_in(path):
    """As slicerio reads them: each name's voxels and colour."""
    read = slicerio.read_segmentation(str(path))
    layers = read["voxels"] if read["voxels"].ndim == 4 else read["voxels"][None]
    return {
        one["name"]: (layers[one["layer"]] == one["labelValue"], np.round(np.multiply(one["color"], 255)).tolist())
        for one in read["segments"]
    }


def write_segments(path, layers, segments, affine=AFFINE):
    """`segments` has the fields of each. The layers are the first axis."""
    lps = RAS_TO_LPS @ affine
    header = {
        "space": "left-posterior-superior",
        "space origin": lps[:3, 3],
        "space directions": np.vstack([[np.nan] * 3, lps[:3, :3].T]),
        "kinds": ["list", "domain", "domain", "domain"],
    }
    header |= {f"Segment{n}_{key}": str(value) for n, fields in enumerate(segments) for key, value in fields.items()}
    nrrd.write(str(path), np.asarray(layers, np.uint8), header)
    return path


def test_converts_every_real_volume_voxel_for_voxel(limn, data, tmp_path):
    names = [name for name in json.loads((data / "facts.json").read_text())["volumes"] if "bz2" not in name]
    endings = itertools.cycle([".nrrd", ".mha", ".nii", ".nhdr", ".MHD", ".NII.GZ"])
    for name in (name for name in names if ".seg." not in name):
        ending = next(endings)
        if ".nii" in name:
            values, affine = nib.load(data / name).get_fdata(dtype=np.float32), nib.load(data / name).affine
        else:
            values, affine = itk_read(data / name)
        if values.ndim == 4 or "sheared" in name:  # SimpleITK takes neither as a NIfTI volume.
            limn("convert", data / name, tmp_path / "plain.nii", "--force")
            np.testing.assert_allclose(load(tmp_path / "plain.nii", affine), values, rtol=1e-6)
            ending = ".nrrd"
        out = tmp_path / f"image {len(list(tmp_path.iterdir()))}{ending}"
        limn("convert", data / name, out)
        assert_same(out.rename(out.with_name(out.name.lower())), values, affine)


@pytest.mark.parametrize("ending", [".hdr", ".img.gz", ".gipl", ".gipl.gz", ".vtk", ".mnc", ".h5", ".tif", ".mrc"])
def test_reads_what_itk_writes_and_notices_a_cut(limn, tmp_path, ending):
    image = sitk.ReadImage(save(tmp_path / "a.nii", VALUES, AFFINE))
    file = tmp_path / f"肝 scan{ending}"
    sitk.WriteImage(image, file)
    done = limn("convert", file, tmp_path / "out.nrrd")
    expected, affine = itk_read(file)
    assert (expected == VALUES).all()
    # ITK overlooks that MINC means RAS, and that MRC measures in angstroms.
    affine = {".mnc": RAS_TO_LPS, ".mrc": np.diag([1e-7, 1e-7, 1e-7, 1])}.get(ending, np.eye(4)) @ affine
    assert_same(tmp_path / "out.nrrd", VALUES, affine)
    assert ("left and right" in done.stderr) == (ending not in (".hdr", ".img.gz", ".mnc", ".h5"))

    holder = file.with_suffix(".img") if ending == ".hdr" else file
    holder.write_bytes(holder.read_bytes()[:-60])
    assert "肝 scan" in limn("info", file, status=1).stderr


@pytest.mark.parametrize("ending", [".h5", ".mnc", ".nii.gz", ".nrrd", ".mha"])
def test_notices_damage_inside_compressed_voxels(limn, tmp_path, ending):
    file = tmp_path / f"scan{ending}"
    sitk.WriteImage(
        sitk.GetImageFromArray(np.random.default_rng(0).integers(0, 99, (40, 64, 64), np.int16)), file, True
    )
    content = np.fromfile(file, np.uint8)
    content[len(content) // 2 :][:64] ^= 0x55
    content.tofile(file)
    assert f"limn: {file}" in limn("info", file, status=1).stderr


@pytest.mark.parametrize(
    ("kind", "name"), [(nib.MGHImage, "a.mgz"), (nib.MGHImage, "a.mgh"), (nib.Nifti2Pair, "a.img")]
)
def test_reads_what_nibabel_writes(limn, tmp_path, kind, name):
    kind(VALUES, AFFINE).to_filename(tmp_path / name)
    assert limn("convert", tmp_path / name, tmp_path / "out.nii").stderr == ""
    assert (load(tmp_path / "out.nii", AFFINE) == VALUES).all()


def test_says_that_analyze_has_no_orientation(limn, tmp_path):
    nib.AnalyzeImage(VALUES, np.diag([-2, 3, 4, 1])).to_filename(tmp_path / "a.hdr")
    assert "no orientation" in limn("convert", tmp_path / "a.hdr", tmp_path / "out.nii").stderr
    assert (load(tmp_path / "out.nii", np.diag([-2, 3, 4, 1])) == VALUES).all()


@pytest.mark.parametrize("skew", [0, 1e-4, 1e-3, 0.3])
def test_a_label_carries_its_images_own_two_forms(limn, tmp_path, skew):
    image, sform, qform = nib.Nifti1Image(VALUES, None), AFFINE.copy(), AFFINE.copy()
    sform[0, 0] += skew
    qform[0, 3] += 20
    image.set_qform(qform, 0 if skew else 1)
    image.set_sform(sform, 2)
    nib.save(image, tmp_path / "ct.nii")
    label = save(tmp_path / "label.nii", VALUES % 3, sform)
    done = limn("convert", label, tmp_path / "out.nii.gz", "--like", tmp_path / "ct.nii")
    assert {0: "disagree by up to 20.0 mm", 0.3: "--unshear"}.get(skew, "skewed") in done.stderr
    out = nib.load(tmp_path / "out.nii.gz")
    assert (np.asarray(out.dataobj) == VALUES % 3).all()
    fields = [key for key in image.header if key.startswith(("qform", "sform", "quatern", "qoffset", "srow"))]
    assert all(np.array_equal(out.header[key], image.header[key]) for key in fields)


def test_unshearing_keeps_every_value_in_its_place(limn, tmp_path):
    def ramp(shape, affine):
        return nib.affines.apply_affine(affine, np.moveaxis(np.indices(shape), 0, -1)) @ [1, 2, 3]

    sheared = np.diag([1.0, 1, 2, 1])
    sheared[1, 2] = 0.6
    save(tmp_path / "a.nii", ramp((9, 12, 8), sheared).astype(np.float32), sheared)
    limn("convert", tmp_path / "a.nii", tmp_path / "b.nii", "--unshear")
    values, affine = itk_read(tmp_path / "b.nii")
    np.testing.assert_allclose(affine[:3, :3], np.diag([1, 1, 2]), atol=1e-6)
    assert values.shape[1] >= 12 + 4
    np.testing.assert_allclose(values[:, 5:11], ramp(values.shape, affine)[:, 5:11], atol=1e-3)


def test_resamples_a_label_as_simpleitk_does_and_counts_the_loss(limn, tmp_path):
    fine = nib.affines.from_matvec(np.diag([0.7, 0.9, 0.8]), [-3.13, 2.21, 1.17])
    coarse = nib.affines.from_matvec(nib.eulerangles.euler2mat(0.2, 0.1) * [1.5, 1.3, 2.1], [0, 0, 0])
    ball = ellipsoid((31, 27, 29), (0.7, 0.9, 0.8), (17, 11, 13), 6).astype(np.uint8)
    label, image = save(tmp_path / "l.nii", ball, fine), save(tmp_path / "ct.nii", np.ones((15, 19, 13)), coarse)
    done = limn("convert", label, tmp_path / "out.nii", "--like", image)
    there = sitk.Resample(sitk.ReadImage(label), sitk.ReadImage(image), sitk.Transform(), sitk.sitkNearestNeighbor)
    out = load(tmp_path / "out.nii", coarse)
    assert (out == sitk.GetArrayFromImage(there).T).all()
    back = sitk.Resample(there, sitk.ReadImage(label), sitk.Transform(), sitk.sitkNearestNeighbor)
    lost = np.count_nonzero(ball > sitk.GetArrayFromImage(back).T)
    assert f"resampled to the nearest voxel: {lost} of its {ball.sum()} labelled voxels" in done.stderr
    centre = nib.affines.apply_affine(np.linalg.inv(coarse) @ fine, (17, 11, 13))
    assert np.abs(np.argwhere(out).mean(0) - centre).max() < 0.5


def test_counts_the_voxels_outside_the_image(limn, tmp_path):
    whole = nib.Nifti1Image(VALUES % 4, AFFINE)
    nib.save(whole, tmp_path / "l.nii")
    nib.save(whole.slicer[2:, :, 1:4], tmp_path / "ct.nii")
    done = limn("convert", tmp_path / "l.nii", tmp_path / "out.nii", "--like", tmp_path / "ct.nii")
    kept = (VALUES % 4)[2:, :, 1:4]
    assert (load(tmp_path / "out.nii", nib.load(tmp_path / "ct.nii").affine) == kept).all()
    (warning,) = done.stderr.splitlines()
    assert f"{np.count_nonzero(VALUES % 4) - np.count_nonzero(kept)} of its" in warning

    far = save(tmp_path / "far.nii", VALUES, np.eye(4))
    assert (
        "outside the image" in limn("convert", tmp_path / "l.nii", tmp_path / "no.nii", "--like", far, status=1).stderr
    )
    assert not (tmp_path / "no.nii").exists()


@pytest.mark.parametrize("name", ["Segmentation", "SegmentationOverlapping"])
def test_keeps_slicers_real_segments(limn, data, tmp_path, name):
    source, ct = data / f"slicer-chest/{name}.seg.nrrd", data / "slicer-chest/CTChest4.nrrd"
    limn("convert", source, tmp_path / "out.seg.nrrd", "--like", ct)
    theirs, ours = segments_in(source), segments_in(tmp_path / "out.seg.nrrd")
    assert list(ours) == list(theirs)
    assert all((ours[key][0] == voxels).all() and ours[key][1] == colour for key, (voxels, colour) in theirs.items())
    np.testing.assert_allclose(itk_read(tmp_path / "out.seg.nrrd")[1], itk_read(ct)[1], atol=1e-6)
    listed = json.loads(limn("info", source, "--json").stdout)["segments"]
    assert {one["name"]: one["voxels"] for one in listed} == {key: one[0].sum() for key, one in theirs.items()}

    done = limn("convert", source, tmp_path / "flat.nii.gz", "--like", ct, "--overlap", "smaller")
    values = {line.split(None, 1)[1]: int(line.split()[0]) for line in done.stdout.splitlines()}
    expected = np.zeros((128, 128, 34))
    for key in sorted(theirs, key=lambda key: -theirs[key][0].sum()):
        expected[theirs[key][0]] = values[key]
    assert_same(tmp_path / "flat.nii.gz", expected, itk_read(ct)[1])
    shared = np.count_nonzero(sum(voxels.astype(int) for voxels, _ in theirs.values()) > 1)
    assert (f"{shared} voxels are in more than one" in done.stderr) == (name != "Segmentation") == (shared > 0)


def test_the_user_chooses_who_keeps_an_overlap(limn, tmp_path):
    layers = np.zeros((3, 7, 6, 5))
    layers[0, :4], layers[1, 3:4], layers[2, 3:6] = 1, 1, 1
    names = [{"Name": name, "Layer": layer, "LabelValue": 1} for layer, name in enumerate(["organ", "cyst", "vein"])]
    source = write_segments(tmp_path / "a.seg.nrrd", layers, names)
    for rule, winner in {"first": 1, "smaller": 2, "last": 3}.items():
        assert "30 voxels are in" in limn("convert", source, tmp_path / "l.nii", "--overlap", rule).stderr
        assert load(tmp_path / "l.nii", AFFINE)[:, 0, 0].tolist() == [1, 1, 1, winner, 3, 3, 0]
    for refusing in ((), ("--overlap", "refuse")):
        assert "30 voxels are in" in limn("convert", source, tmp_path / "no.nii", *refusing, status=1).stderr
    assert not (tmp_path / "no.nii").exists()
    assert limn("convert", source, tmp_path / "l.nii", "--only", "Vein").stderr == ""
    assert (load(tmp_path / "l.nii", AFFINE) == layers[2]).all()

    with session(limn) as script:
        script("open", image=save(tmp_path / "ct.nii", VALUES, AFFINE))
        assert '"organ" and "cyst" overlap' in script("import", ok=False, path=str(source), overlap="refuse")["error"]
        # Each replaces the one before, though "first" and "last" leave nothing of the cyst.
        for rule, winner in {"smaller": 2, "first": 1, "last": 3}.items():
            assert script("import", path=str(source), overlap=rule)["overlapping_voxels"] == 30
            assert script.mask(tmp_path)[:, 0, 0].tolist() == [1, 1, 1, winner, 3, 3, 0]


def test_places_an_old_cropped_segmentation_and_matches_names(limn, tmp_path):
    """The oldest files have a layer for each segment, and neither values nor layer numbers."""
    truth = np.zeros(VALUES.shape)
    truth[2:4, 1:3, 1], truth[4, 2:4, 2:4] = 9, 4
    crop = nib.Nifti1Image(truth, AFFINE).slicer[2:5, 1:4, 1:4]
    layers = [(crop.get_fdata() == value) * 255 for value in (4, 9)]
    source = write_segments(tmp_path / "a.seg.nrrd", layers, [{"Name": "Liver"}, {"Name": "left_kidney"}], crop.affine)
    (tmp_path / "scheme.txt").write_text("1 spleen\n4 liver\n9 Left kidney\n")
    like = save(tmp_path / "ct.nii", VALUES, AFFINE)
    assert limn("convert", source, tmp_path / "l.nii", "--like", like, "--values", tmp_path / "scheme.txt").stderr == ""
    assert (load(tmp_path / "l.nii", AFFINE) == truth).all()


def test_names_a_real_label_map_for_slicer(limn, data, tmp_path):
    names = json.loads((data / "totalseg/label_names.json").read_text())["ct"]
    (tmp_path / "names.json").write_text(json.dumps(names))
    label = data / "totalseg/ct_abdomen_3mm_30slices/label.nii.gz"
    limn("convert", label, tmp_path / "a.seg.nrrd", "--names", tmp_path / "names.json")
    values, affine = itk_read(label)
    assert_same(tmp_path / "a.seg.nrrd", values, affine)
    found = {name: voxels.sum() for name, (voxels, _) in segments_in(tmp_path / "a.seg.nrrd").items()}
    assert found == {names[str(value)]: (values == value).sum() for value in np.unique(values)[1:]}


def test_a_name_stays_text(limn, tmp_path):
    name = "Läsion \\n 1\nSegment0_LabelValue:=7"
    (tmp_path / "names.json").write_text(json.dumps({name: 300}))
    label = save(tmp_path / "l.nii", VALUES % 2 * 300, AFFINE)
    limn("convert", label, tmp_path / "a.seg.nrrd", "--names", tmp_path / "names.json")
    assert sitk.ReadImage(tmp_path / "a.seg.nrrd").GetMetaData("Segment0_Name") == name
    (segment,) = json.loads(limn("info", tmp_path / "a.seg.nrrd", "--json").stdout)["segments"]
    assert (segment["name"], segment["value"]) == (name, 300)


SNAP = '####\n# ITK-SnAP Label Description File\n0 0 0 0 0 0 0 "Clear Label"\n'
SNAP += '7 200 100 50 1 1 1 "Läsion 2"\n300 1 2 3 1 1 1 "left kidney"\n'
SLICER = "# Color table file\n0 Background 0 0 0 0\n7 Läsion_2 200 100 50 255\n300 left_kidney 1 2 3 255\n"
CSV = "LabelValue,Name,Color_R,Color_G,Color_B,Color_A\n7,Läsion 2,200,100,50,255\n300,left kidney,1,2,3,255\n"


@pytest.mark.parametrize(("name", "text"), [("a.label", SNAP), ("a.CTBL", SLICER), ("a.csv", CSV)])
def test_reads_a_label_table_however_it_was_saved(limn, tmp_path, name, text):
    for content, out, expected in (
        (text.replace("\n", " \r\n\r\n").encode("utf-8-sig"), "out.txt", SNAP),
        (text.replace(",", ";").replace(" 1 1 1", "\t0,50\t1\t1").encode("utf-16"), "out.ctbl", SLICER),
        (text.replace("\n", "\r").encode(), "out.label", SNAP),
    ):
        (tmp_path / name).write_bytes(content)
        limn("convert", tmp_path / name, tmp_path / out)
        assert (tmp_path / out).read_text("utf-8") == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_keeps_every_letter_of_a_name(limn, tmp_path, encoding):
    name = "c\N{LATIN SMALL LIGATURE OE}ur \N{EN DASH} Couinaud\N{RIGHT SINGLE QUOTATION MARK}s"
    (tmp_path / "a.csv").write_text(f"value,name\n1,{name}\n", encoding)
    limn("convert", tmp_path / "a.csv", tmp_path / "a.txt")
    assert f'"{name}"' in (tmp_path / "a.txt").read_text("utf-8")


@pytest.mark.parametrize("line", ['1 300 0 0 1 1 1 "a"', '70000 1 2 3 1 1 1 "a"', '1 2 3 4 "a"', "liver", "7 other"])
def test_names_the_bad_line_of_a_table(limn, tmp_path, line):
    (tmp_path / "a.txt").write_text(SNAP + line, "utf-8")
    assert "a.txt: line 6" in limn("info", tmp_path / "a.txt", status=1).stderr


def surface_of(path):
    """Its triangles, and the volume that they enclose. It must be closed, with every edge between two triangles."""
    facets = np.frombuffer(path.read_bytes(), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("", "<u2")], -1, 84)
    assert len(facets) == int.from_bytes(path.read_bytes()[80:84], "little")
    corners = facets["corners"].astype(float)
    edges = Counter((*one[n - 1], *one[n]) for one in corners.round(3).tolist() for n in range(3))
    assert all(count == edges[edge[3:] + edge[:3]] == 1 for edge, count in edges.items())
    sides = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    assert (np.sum(sides * facets["normal"], 1) > 0).all()
    return corners, np.linalg.det(corners).sum() / 6


@pytest.mark.parametrize("mirror", [1, -1])
def test_writes_closed_outward_surfaces_in_place(limn, tmp_path, mirror):
    affine = AFFINE @ np.diag([mirror, 1, 1, 1])
    ball = ellipsoid((41, 27, 13), (0.7, 1, 2.5), (21, 13, 6), 12)
    limn("convert", save(tmp_path / "l.nii", ball.astype(np.uint8), affine), tmp_path / "a.stl")
    corners, volume = surface_of(tmp_path / "a.stl")
    assert volume == pytest.approx(4 / 3 * np.pi * 12**3, rel=0.03)
    np.testing.assert_allclose(corners.mean((0, 1)), (RAS_TO_LPS @ affine @ [21, 13, 6, 1])[:3], atol=0.05)

    noise = np.random.default_rng(1).integers(0, 2, (13, 13, 13), np.uint8)  # Holds every kind of cube.
    limn("convert", save(tmp_path / "l.nii", noise, np.diag([mirror, 1, 1, 1])), tmp_path / "a.stl")
    assert surface_of(tmp_path / "a.stl")[1] > 0


def test_never_writes_over_its_input(limn, tmp_path):
    image, label = save(tmp_path / "ct.nii", VALUES, AFFINE), save(tmp_path / "l.nii", VALUES % 2, AFFINE)
    for arguments in ((image, image), (label, image, "--like", image)):
        assert "own input" in limn("convert", *arguments, status=1).stderr
    assert "ending" in limn("convert", image, tmp_path / "a.png", status=1).stderr
    assert (load(image, AFFINE) == VALUES).all()


def claiming(shape):
    header = nib.Nifti1Header()
    header.set_data_shape(shape)
    return header.binaryblock + bytes(4000)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.nii", claiming((2000, 2000, 2000)), "truncated"),
        ("a.nii", claiming((30000, 30000, 30000)), "The limits are"),
        ("a.nii", claiming((1, 1, 1, 5000)), "4096 channels"),
        ("a.seg.nrrd", b"NRRD0004\n" + b"".join(b"Segment%d_Name:=a\n" % n for n in range(5000)), "4096 labels"),
        ("a.ctbl", b"".join(b"%d a 1 2 3 4\n" % n for n in range(5000)), "4096 labels"),
        ("a.json", b"[" + b"0," * 5_000_000 + b"0]", "more than 5000000 values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refuses_what_is_past_a_limit_in_little_memory(limn, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    cap = (1 << 30, 1 << 30)
    done = limn("info", tmp_path / name, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, cap))
    assert cause in done.stderr
