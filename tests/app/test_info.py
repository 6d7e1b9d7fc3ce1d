"""`limn info` on volumes and datasets, against nibabel."""

import gzip
import json

import nibabel as nib
import numpy as np
import pytest

AFFINE = np.array([[0, -0.8, 1.5, 10], [0, 0.6, 2, -20], [0.7, 0, 0, 30], [0, 0, 0, 1]])
VALUES = np.arange(60).reshape(3, 4, 5)


def save(path, values=VALUES, affine=AFFINE, dtype="int16"):
    path.parent.mkdir(parents=True, exist_ok=True)
    nib.save(nib.Nifti1Image(values.astype(dtype), affine), path)
    return path


def info(limn, path):
    return json.loads(limn("info", path, "--json").stdout)


def ras_affine(found):
    lps = np.column_stack([np.reshape(found["direction"], (3, 3)) * found["spacing"], found["origin"]])
    return lps * [[-1], [-1], [1]]


@pytest.mark.parametrize("dtype", ["u1", "i1", ">u2", "<i2", ">i4", "<u4", ">i8", "<u8", ">f4", "<f8"])
@pytest.mark.parametrize("kind", [nib.Nifti1Image, nib.Nifti2Image])
def test_reads_every_pixel_type(limn, tmp_path, kind, dtype):
    header = kind.header_class(endianness=">" if dtype[0] == ">" else "<")
    nib.save(
        kind(np.stack([VALUES + 3, VALUES + 9], -1).astype(dtype), AFFINE, header, dtype=dtype), tmp_path / "a.nii"
    )
    found = info(limn, tmp_path / "a.nii")
    assert [found[key] for key in ("size", "channels", "min", "max", "warnings")] == [[3, 4, 5], 2, 3, 68, []]
    np.testing.assert_allclose(ras_affine(found), AFFINE[:3], atol=1e-5)


def test_goes_by_content_for_gzip(limn, tmp_path):
    plain = save(tmp_path / "a.nii").read_bytes()
    (tmp_path / "inflated.nii.gz").write_bytes(plain)
    (tmp_path / "two members.nii").write_bytes(gzip.compress(plain[:400]) + gzip.compress(plain[400:]))
    expected = info(limn, tmp_path / "a.nii")
    assert info(limn, tmp_path / "inflated.nii.gz") == info(limn, tmp_path / "two members.nii") == expected


@pytest.mark.parametrize(("skew", "word"), [(1e-4, "skewed"), (1e-3, "skewed"), (0.3, "sheared")])
def test_opens_skewed_axes_with_a_note(limn, tmp_path, skew, word):
    affine = np.eye(4)
    affine[0, 2] = skew
    found = info(limn, save(tmp_path / "a.nii", affine=affine))
    np.testing.assert_allclose(ras_affine(found), affine[:3], atol=1e-6)
    assert [word in warning for warning in found["warnings"]] == [True]


def test_chooses_between_the_forms_as_nibabel_does(limn, tmp_path):
    image = nib.Nifti1Image(VALUES.astype("int16"), AFFINE)
    shifted = AFFINE.copy()
    shifted[0, 3] += 20
    for qform_code, sform_code, warning in [(1, 1, "disagree by up to 20.0 mm"), (1, 0, ""), (0, 2, "")]:
        image.set_qform(shifted, qform_code, update_affine=False)
        image.set_sform(AFFINE, sform_code)
        nib.save(image, tmp_path / "a.nii")
        found = info(limn, tmp_path / "a.nii")
        np.testing.assert_allclose(ras_affine(found), nib.load(tmp_path / "a.nii").affine[:3], atol=1e-5)
        assert [warning in text for text in found["warnings"]] == [True] * bool(warning)
    assert "no orientation" in info(limn, save(tmp_path / "b.nii", affine=None))["warnings"][0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.nii.gz", b"", "is empty"),
        ("a.pdf", b"hello", "is not an image"),
        ("a.nrrd", b"NRRD0004\ntype: purple\n\n", "purple"),
        ("a.mha", b"NDims = 3\nDimSize = 2 2\nElementType = MET_SHORT\nElementDataFile = LOCAL\n", "DimSize"),
        ("a.mha", b"NDims = 2\nDimSize = 1 1\nElementType = MET_PURPLE\nElementDataFile = LOCAL\nab", "pixel type"),
        ("a.mhd", b"NDims = 2\nDimSize = 1 1\nElementType = MET_SHORT\nElementDataFile = gone.raw\n", "gone.raw"),
        ("a.json", b'{"labels": {"1": "a", "1": "b"}}', "twice"),
        ("a.json", b'{"labels": {"1": "a", "2": "A"}}', "shares its name"),
        ("a.json", b'{"labels": {"liver": null}}', "liver"),
        ("a.csv", b"value,name\n1,liver\n#N/A,spleen\n", "spleen"),
        ("a.csv", "1,liver".encode("utf-16-le"), "line 1 is not UTF-8 text. Save"),
        ("a.csv", "value,name\n1,liver\n2,Läsion\n".encode("cp1252"), "line 3 is not UTF-8 text. Save"),
        ("a.label", '1 9 9 9 1 1 1 "печень"'.encode("cp1251"), "line 1 is not UTF-8 text. Save"),
        ("a.json", '{"labels":\n{"1": "Läsion"}}'.encode("cp1252"), "line 2 is not UTF-8 text. Save"),
        ("a.json", b'{"training": [', "not valid JSON"),
        ("a.json", b"[" * 1000, "nested"),
    ],
)
def test_gives_one_message_for_a_bad_file(limn, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    done = limn("info", tmp_path / name, status=1)
    assert done.stdout == ""
    (message,) = done.stderr.splitlines()
    assert name in message
    assert cause in message


def test_reads_the_real_volumes(limn, data):
    for name, facts in json.loads((data / "facts.json").read_text())["volumes"].items():
        if "bz2" in name:
            assert "bzip2" in limn("info", data / name, status=1).stderr
            continue
        found = info(limn, data / name)
        if "nibabel" in facts:
            image = nib.load(data / name)
            size, channels, affine = list(image.shape[:3]), np.prod(image.shape[3:]), image.affine[:3]
            extremes = [image.get_fdata().min(), image.get_fdata().max()]
        else:
            itk = facts["simpleitk"]
            size, channels, extremes = itk["size"], itk["channels"], [itk["min"], itk["max"]]
            affine = ras_affine(itk | {"direction": itk["direction_lps"], "origin": itk["origin_lps"]})
        assert (found["size"], found["channels"]) == (size, channels), name
        np.testing.assert_allclose(ras_affine(found), affine, atol=1e-3, err_msg=name)
        np.testing.assert_allclose([found["min"], found["max"]], extremes, rtol=1e-6, err_msg=name)
        assert bool(found["warnings"]) == ("disagree" in name or "sheared" in name), name


def test_surveys_the_real_hippocampus_dataset(limn, data):
    found = info(limn, data / "msd-hippocampus")
    assert (len(found["cases"]), found["labels"], found["faults"]) == (200, {"Anterior": 1, "Posterior": 2}, [])
    for case in found["cases"]:
        label = nib.load(case["label"]).get_fdata()
        assert case["voxels"] == {"1": (label == 1).sum(), "2": (label == 2).sum()}


def decathlon(folder, ids):
    for name in ids:
        save(folder / f"imagesTr/{name}.nii.gz")
        save(folder / f"labelsTr/{name}.nii.gz", VALUES % 2, dtype="float32")
    training = [{"image": f"./imagesTr/{name}.nii.gz", "label": f"./labelsTr/{name}.nii.gz"} for name in ids]
    text = json.dumps(
        {"labels": {"0": "background", "1": "Läsion"}, "training": training}, indent=1, ensure_ascii=False
    )
    (folder / "dataset.json").write_text(text, "utf-8")
    return text


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("/", "\\\\").encode(),
        lambda text: text.replace('"training"', '"Training "').replace('"label"', '"LABEL"').encode(),
        lambda text: (
            text.replace('"0": "background"', '"background": 0').replace('"1": "Läsion"', '"Läsion": 1').encode()
        ),
        lambda text: text.replace(".nii.gz", ".nii").encode(),
    ],
)
def test_reads_dataset_json_however_it_was_saved(limn, tmp_path, resave):
    text = decathlon(tmp_path, "ba")
    clean = info(limn, tmp_path)
    assert (clean["labels"], [case["id"] for case in clean["cases"]], clean["faults"]) == (
        {"Läsion": 1},
        ["a", "b"],
        [],
    )
    (tmp_path / "dataset.json").write_bytes(resave(text))
    assert info(limn, tmp_path / "dataset.json") == clean


def test_lists_all_faults_in_one_go(limn, tmp_path):
    decathlon(tmp_path, "abcdefgh")
    (tmp_path / "imagesTr/a.nii.gz").unlink()
    (tmp_path / "labelsTr/b.nii.gz").unlink()
    cut = tmp_path / "imagesTr/c.nii.gz"
    cut.write_bytes(cut.read_bytes()[:-30])
    save(tmp_path / "imagesTr/d.nii.gz", VALUES * np.nan, dtype="float32")
    save(tmp_path / "labelsTr/e.nii.gz", VALUES % 2, np.eye(4))
    save(tmp_path / "labelsTr/f.nii.gz", VALUES % 2 * 7)
    save(tmp_path / "imagesTr/g.nii.gz", np.stack([VALUES, VALUES], -1))
    causes = ["does not exist", "does not exist", "truncated", "NaN", "another grid", "name: 7", "2 channel"]
    faults = info(limn, tmp_path)["faults"]
    for name, cause, fault in zip("abcdefg", causes, faults, strict=True):
        assert f"/{name}.nii.gz" in fault
        assert cause in fault
    assert all(fault in limn("info", tmp_path).stdout for fault in faults)


def test_names_a_studys_labels_and_creates_nothing(limn, tmp_path):
    for name in ("a.nii.gz", "a.nii", "b.nii.gz"):
        save(tmp_path / name)
    (tmp_path / "._b.nii.gz").write_bytes(b"from a Mac")
    save(tmp_path / "labels/final/b.nii", VALUES % 2 * 4)
    save(tmp_path / "labels/final/orphan.nii", VALUES % 2)
    before = set(tmp_path.rglob("*"))
    found = info(limn, tmp_path)
    assert set(tmp_path.rglob("*")) == before
    assert found["labels"] == {"label 4": 4}
    assert [(case["id"], bool(case["label"])) for case in found["cases"]] == [
        ("a", False),
        ("a.nii.gz", False),
        ("b", True),
    ]
    assert ["same name as a.nii" in found["faults"][0], "orphan" in found["faults"][1]] == [True, True]

    final = {"info": {"label_info": [{"name": "spleen", "idx": 4}]}}
    (tmp_path / "datastore_v2.json").write_text(json.dumps({"objects": {"b": {"labels": {"final": final}}}}))
    assert info(limn, tmp_path)["labels"] == {"spleen": 4}


def test_a_namesakes_label_goes_to_the_image_with_its_ending(limn, tmp_path):
    for name in ("a.nii", "a.nii.gz", "labels/final/a.nii.gz"):
        save(tmp_path / name)
    labelled = [case["image"] for case in info(limn, tmp_path)["cases"] if case["label"]]
    assert labelled == [str(tmp_path / "a.nii.gz")]
