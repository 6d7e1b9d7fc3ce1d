"""Voxels keep the name that their own file gives them, in every reader and every export."""

import csv
import io
import json
import shutil
import unicodedata
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from support import ONE_THREAD, Balls, dice, load, save, session

AFFINE = Balls.AFFINE
SCAN = np.arange(120, dtype=np.int16).reshape(4, 5, 6)
LIVER, SPLEEN = SCAN < 30, SCAN >= 100
VOXELS = {"liver": 30, "spleen": 20}


def numbered(liver, spleen):
    return (LIVER * liver + SPLEEN * spleen).astype(np.uint8)


def save_with_extension(path, values, content, code=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = nib.Nifti1Image(values, AFFINE)
    image.header.extensions.append(nib.nifti1.Nifti1Extension(code, content.encode()))
    nib.save(image, path)
    return str(path)


def caret(**names):
    """As TotalSegmentator writes them."""
    rows = (
        f'<Label Key="{v}" Red="1.0" Green="0.0" Blue="0.5" Alpha="1"><![CDATA[{n}]]></Label>' for n, v in names.items()
    )
    return f"<?xml version='1.0'?> <CaretExtension><LabelTable>\n{''.join(rows)}</LabelTable></CaretExtension>"


def describe(folder, **labels):
    (folder / "dataset.json").write_text(json.dumps({"labels": {"background": 0, **labels}}))


def dataset(folder, masks, **labels):
    for name, mask in masks.items():
        save(folder / f"imagesTr/{name}.nii", SCAN, AFFINE)
        save(folder / f"labelsTr/{name}.nii", mask, AFFINE)
    describe(folder, **labels)
    return folder


def info(limn, path):
    return json.loads(limn("info", path, "--json").stdout)


def listed(limn, folder):
    """Each case's voxel counts by name, as `limn info` finds them."""
    found = info(limn, folder)
    names = {str(value): name for name, value in found["labels"].items()} | {str(found.get("ignored")): "ignore"}
    return {case["id"]: {names[value]: count for value, count in case["voxels"].items()} for case in found["cases"]}


def statuses(limn, folder):
    rows = csv.DictReader(io.StringIO(limn("measure", folder).stdout))
    return {(row["case"], row["label"]): row["status"] for row in rows}


def drawn(script):
    return {name: one["voxels"] for name, one in script("measure")["measures"].items() if one["voxels"]}


def submit(script, study, case, **ranges):
    script("open", study=str(study), case=case)
    for label, (low, high) in ranges.items():
        script("threshold", label=label, range=[low, high])
    script("submit")


def test_names_compare_as_a_person_reads_them(limn, tmp_path):
    spellings = {
        "Läsion links": [unicodedata.normalize("NFD", "LÄSION_LINKS"), " läsion\u00a0 links\u200b"],
        "Печень й": [unicodedata.normalize("NFD", "ПЕЧЕНЬ Й")],
        "Fuß GTV-1": ["FUSS " + "".join(chr(ord(c) + 0xFEE0) for c in "GTV") + "\u20131"],
        "ΟΓΚΟΣ": ["ογκος"],
        "신장 ガン Việt": [unicodedata.normalize("NFD", "신장 ガン VIỆT")],
    }
    with session(limn) as script:
        script(
            "open", image=save(tmp_path / "ct.nii", SCAN, AFFINE), labels={n: v + 1 for v, n in enumerate(spellings)}
        )
        for name, others in spellings.items():
            for other in others:
                assert name in script("add_label", ok=False, label=other)["error"]
        for other in ("Lasion links", "Печень и", "신장 カン Việt"):
            script("add_label", label=other)


def test_every_letter_folds_as_python_folds_it(limn, tmp_path):
    def folded(text):
        return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())

    blocks = [(0xC0, 0x24F), (0x386, 0x52F), (0x531, 0x587), (0x1E00, 0x1EFF), (0x304C, 0x3096), (0x30A1, 0x30FE)]
    letters = [chr(code) for first, last in blocks for code in range(first, last + 1) if chr(code).isalpha()]
    names = [f"{at} " + "".join(letters[at : at + 20]) for at in range(0, len(letters), 20)]
    with session(limn) as script:
        script("open", image=save(tmp_path / "ct.nii", SCAN, AFFINE), labels={n: v + 1 for v, n in enumerate(names)})
        assert [name for name in names if script("add_label", ok=None, label=folded(name))["ok"]] == []


@pytest.mark.parametrize("ending", [".nii.gz", ".nrrd", ".mha"])
def test_a_saved_label_brings_its_names_along(limn, tmp_path, ending):
    scan, odd = save(tmp_path / "ct.nii", SCAN, AFFINE), 'Milz "ü" \\ =&\n<b>'
    with session(limn) as script:
        script("open", image=scan, mask=save(tmp_path / "a.nii", numbered(1, 2), AFFINE), labels={"liver": 1, odd: 2})
        script("save", path=str(tmp_path / f"b{ending}"))
        limn("convert", tmp_path / f"b{ending}", tmp_path / "c.nii")
        assert (load(tmp_path / "c.nii", AFFINE) == numbered(1, 2)).all()
        script("open", image=scan, mask=str(tmp_path / "c.nii"), labels={odd: 1, "LIVER": 7})
        assert (script.mask(tmp_path) == numbered(7, 1)).all()


@pytest.mark.parametrize(
    "content",
    [
        caret(spleen=1, kidney_right=2, liver=5),
        "<LabelTable><Label Key='1'>spleen</Label>\n<Label Key='5'> liver </Label></LabelTable>",
        json.dumps({"1": "spleen", "5": "liver"}),
        json.dumps({"tool": "x", "labels": {"background": 0, "spleen": 1, "liver": 5}}),
    ],
    ids=["totalsegmentator", "xml", "json", "labels"],
)
def test_names_in_a_nifti_extension_hold_in_every_reader(limn, tmp_path, content):
    folder = dataset(tmp_path / "set", {"a": numbered(1, 2), "b": numbered(1, 2)}, liver=1, spleen=2)
    file, scan = save_with_extension(folder / "labelsTr/b.nii", numbered(5, 1), content), folder / "imagesTr/b.nii"
    assert listed(limn, folder) == {"a": VOXELS, "b": VOXELS}
    assert {one["name"]: one["voxels"] for one in info(limn, file)["segments"]} == VOXELS
    with session(limn) as script:
        script("open", image=str(scan), labels={"liver": 1, "spleen": 2})
        script("import", path=file)
        assert (script.mask(tmp_path) == numbered(1, 2)).all()
        script("open", image=str(scan), mask=file, labels={"liver": 2, "spleen": 3})
        assert drawn(script) == VOXELS
        script("open", study=str(folder), case="b")
        assert drawn(script) == VOXELS


def test_reads_totalsegmentators_own_names(limn, data):
    file = data / "totalseg/ct_abdomen_3mm_30slices/label.nii.gz"
    names, values = json.loads((data / "totalseg/label_names.json").read_text())["ct"], nib.load(file).get_fdata()
    expected = {names[str(int(value))]: (values == value).sum() for value in np.unique(values)[1:]}
    assert {one["name"]: one["voxels"] for one in info(limn, file)["segments"]} == expected


def test_a_damaged_table_in_a_header_is_an_error(limn, tmp_path):
    scan = save(tmp_path / "ct.nii", SCAN, AFFINE)
    for name, content in {"twice": caret(a=1, b=1), "no value": caret(a="x")}.items():
        file = save_with_extension(tmp_path / f"{name}.nii", numbered(1, 1), content)
        assert f"{name}.nii" in limn("convert", file, tmp_path / "out.nii", "--like", scan, status=1).stderr


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("liver.nii.gz", 1, "liver"),
        ("ct07_Liver_mask.nii", 255, "liver"),
        ("sub-02_label-liver_seg.nii", 1, "liver"),
        ("kidney_left.nii", 1, "left kidney"),
        ("kidney_right.nii", 1, "kidney_right"),
        ("liver_tumour.nii", 1, "liver_tumour"),
        ("LeftKidney.nii", 1, "left kidney"),
        ("rib_3.nii", 1, "rib_3"),
        ("PTV_70.nii", 1, "PTV_70"),
        ("intervertebral_discs.nii", 1, "intervertebral_discs"),
        ("ct07_seg.nii", 1, "spleen"),
        ("liver_003.nii", 1, "spleen"),
        ("start.nii", 2, "liver"),
    ],
)
def test_a_mask_is_what_its_name_says(limn, tmp_path, name, value, expected):
    scan, file = save(tmp_path / "ct07.nii", SCAN, AFFINE), save(tmp_path / name, numbered(value, 0), AFFINE)
    labels = {"spleen": 1, "liver": 2, "left kidney": 3}
    with session(limn) as script:
        script("open", image=scan, labels=labels)
        script("import", path=file)
        assert drawn(script) == {expected: 30}
        script("open", image=scan, labels=labels, mask=file)
        assert drawn(script) == {expected: 30}


def test_a_mask_that_nibabel_cut_from_a_named_map_is_what_its_name_says(limn, tmp_path):
    whole = nib.load(save_with_extension(tmp_path / "all.nii", numbered(5, 1), caret(spleen=1, liver=5)))
    nib.save(nib.Nifti1Image((whole.get_fdata() == 5) * 1.0, AFFINE, whole.header), tmp_path / "liver.nii")
    assert [(one["name"], one["voxels"]) for one in info(limn, tmp_path / "liver.nii")["segments"]] == [("liver", 30)]


def renumber(source, target, values):
    """As scripts do, with the old header."""
    target.parent.mkdir(parents=True, exist_ok=True)
    nib.save(nib.Nifti1Image(values, AFFINE, nib.load(source).header), target)


def saved_by_limn(limn, folder, **labels):
    with session(limn) as script:
        script("open", image=save(folder / "ct.nii", SCAN, AFFINE), labels=labels)
        script("threshold", label="liver", range=[0, 29])
        script("threshold", label="spleen", range=[100, 119])
        script("save", path=str(folder / "all.nii"))
    return folder / "all.nii"


def test_a_cut_mask_is_what_its_name_says_in_a_dataset_and_under_limns_header(limn, tmp_path):
    whole = save_with_extension(tmp_path / "whole.nii", numbered(5, 1), caret(spleen=1, liver=5))
    save(tmp_path / "set/s1/ct.nii", SCAN, AFFINE)
    renumber(whole, tmp_path / "set/s1/liver.nii", numbered(1, 0))
    assert listed(limn, tmp_path / "set") == {"s1": {"liver": 30}}
    renumber(saved_by_limn(limn, tmp_path, spleen=1, liver=2), tmp_path / "liver.nii", numbered(1, 0))
    assert [(one["name"], one["voxels"]) for one in info(limn, tmp_path / "liver.nii")["segments"]] == [("liver", 30)]


@pytest.mark.parametrize("writer", ["totalsegmentator", "limn"])
def test_a_header_that_may_be_out_of_date_stops_training(limn, tmp_path, writer):
    folder = dataset(tmp_path / "set", {case: numbered(1, 2) for case in "ab"}, liver=1, spleen=2)
    file = folder / "labelsTr/a.nii"
    if writer == "limn":
        source = shutil.copy(saved_by_limn(limn, tmp_path, spleen=1, liver=2), file)
        assert listed(limn, folder) == {"a": VOXELS, "b": VOXELS}
    else:
        source = save_with_extension(tmp_path / "all.nii", numbered(5, 1), caret(spleen=1, kidney_right=2, liver=5))
    renumber(source, file, numbered(1, 2))
    fault, found = 'a.nii: its header calls the value 1 "spleen", and its dataset "liver"', info(limn, folder)
    assert (found["labels"], [fault in one for one in found["faults"]]) == ({"liver": 1, "spleen": 2}, [True])
    assert fault in limn("train", folder, "--out", tmp_path / "m.safetensors", *ONE_THREAD, status=1).stderr
    limn("convert", file, tmp_path / "mended.nii", "--names", folder / "dataset.json")
    shutil.move(tmp_path / "mended.nii", file)
    assert listed(limn, folder) == {"a": VOXELS, "b": VOXELS}


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ({"liver": 5, "spleen": 6, "aorta": 7}, (1, 2)),
        ({"liver": 1, "spleen": 6}, (1, 2)),
        ({"spleen": 1, "liver": 2}, (2, 1)),
    ],
)
def test_a_header_and_a_table_that_leave_no_doubt(limn, tmp_path, header, values):
    folder = dataset(tmp_path, {"a": numbered(1, 2)}, liver=1, spleen=2)
    save_with_extension(folder / "labelsTr/a.nii", numbered(*values), caret(**header))
    assert (info(limn, folder)["labels"], listed(limn, folder)) == ({"liver": 1, "spleen": 2}, {"a": VOXELS})


def test_an_import_says_what_a_mask_of_unknown_name_became(limn, tmp_path):
    scan, file = save(tmp_path / "ct.nii", SCAN, AFFINE), save(tmp_path / "maksa.nii", numbered(1, 0), AFFINE)
    with session(limn) as script:
        script("open", image=scan, labels={"spleen": 1})
        assert 'taken as "spleen"' in script("import", path=file)["notices"][0]
        script("undo")
        script("add_label", label="maksa")
        assert not script("import", path=file).get("notices")
        assert drawn(script) == {"maksa": 30}


def test_a_label_that_an_old_study_renamed_keeps_its_name_and_voxels(limn, tmp_path):
    """A store of format 1 has no record of what the table called its labels."""
    study = shutil.copytree(Path(__file__).parent.parent / "released/0.1/study", tmp_path / "study")
    labels, voxels = info(limn, study)["labels"], listed(limn, study)
    describe(study, **{"hell" if name == "bright" else name: value for name, value in labels.items()})
    for _ in range(2):  # The second time, the store is upgraded.
        assert (info(limn, study)["labels"], listed(limn, study)) == (labels, voxels)
        with session(limn) as script:
            script("open", study=str(study), case="c0")
            assert drawn(script) == voxels["c0"]


def test_a_label_from_another_dataset_has_that_ones_names(limn, tmp_path):
    folder = dataset(tmp_path / "set", {"a": numbered(2, 1)}, spleen=1, liver=2)
    with session(limn) as script:
        script("open", image=str(folder / "imagesTr/a.nii"), labels={"liver": 1})
        script("import", path=str(folder / "labelsTr/a.nii"))
        assert drawn(script) == VOXELS


def test_a_folder_of_masks_is_one_segmentation(limn, tmp_path):
    scan, folder = save(tmp_path / "ct.nii", SCAN, AFFINE), tmp_path / "segmentations"
    for name, mask in {"Liver": numbered(1, 0), "spleen": numbered(0, 255), "brain": numbered(0, 0)}.items():
        save(folder / f"{name}.nii.gz", mask, AFFINE)
    with session(limn) as script:
        script("open", image=scan, labels={"spleen": 1, "liver": 2})
        script("import", path=str(folder))
        assert (script.mask(tmp_path) == numbered(2, 1)).all()
        script("open", image=scan, mask=str(folder), labels={"spleen": 1, "liver": 2})
        assert drawn(script) == VOXELS
    limn("convert", folder, tmp_path / "all.nii")
    assert (load(tmp_path / "all.nii", AFFINE) == numbered(1, 2)).all()
    save(folder / "both.nii", numbered(1, 2), AFFINE)
    assert "both.nii: holds the values 1 and 2" in limn("convert", folder, tmp_path / "no.nii", status=1).stderr


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("{0}/ct.nii.gz", "{0}/segmentations/{1}.nii.gz"),
        ("{0}/ct.nii.gz", "{0}/{1}.nii.gz"),
        ("{0}/image.nii.gz", "{0}/mask_{1}.nii.gz"),
        ("{0}.nii.gz", "{0}_{1}.nii.gz"),
        ("{0}.nii.gz", "{0}-{1}-seg.nii.gz"),
        ("{0}.nii.gz", "segmentations/{0}/{1}.nii.gz"),
        ("images/{0}.nii.gz", "labels/{0}_{1}.nii.gz"),
        ("images/{0}.nii.gz", "masks/{1}/{0}.nii.gz"),
        ("imagesTr/{0}.nii.gz", "labelsTr/{0}/{1}.nii.gz"),
    ],
)
def test_a_case_may_have_a_mask_for_each_structure(limn, tmp_path, image, mask):
    """An empty mask says that its structure is absent, and a missing one says nothing."""
    masks = {
        "s1": {"liver": LIVER, "spleen": SPLEEN},
        "s2": {"liver": LIVER, "spleen": SCAN < 0},
        "s3": {"spleen": SPLEEN},
    }
    for case, own in masks.items():
        save(tmp_path / image.format(case), SCAN, AFFINE)
        for name, voxels in own.items():
            save(tmp_path / mask.format(case, name), voxels.astype(np.uint8), AFFINE)
    assert listed(limn, tmp_path) == {"s1": VOXELS, "s2": {"liver": 30}, "s3": {"spleen": 20}}
    found = statuses(limn, tmp_path)
    assert [found["s2", "spleen"], found["s3", "liver"]] == ["absent", "not annotated"]


def test_bare_values_are_not_taken_for_other_cases_masks(limn, tmp_path):
    for name, mask in {"s1/liver": numbered(1, 0), "s1/xiphoid": numbered(0, 1), "s2/label": numbered(2, 1)}.items():
        save(tmp_path / f"{name}.nii", mask, AFFINE)
        save(tmp_path / name[:2] / "ct.nii", SCAN, AFFINE)
    assert listed(limn, tmp_path) == {"s1": {"liver": 30, "xiphoid": 20}, "s2": {"label 2": 30, "label 1": 20}}


def test_a_study_of_unnamed_labels_takes_the_names_that_its_files_gain(limn, tmp_path):
    folder = dataset(tmp_path, {"a": numbered(5, 1), "b": numbered(5, 1)})
    with session(limn) as script:
        submit(script, folder, "a")
    for case in "ab":
        save_with_extension(folder / f"labelsTr/{case}.nii", numbered(5, 1), caret(spleen=1, liver=5))
    assert (info(limn, folder)["labels"], listed(limn, folder)) == (
        {"spleen": 1, "liver": 5},
        {"a": VOXELS, "b": VOXELS},
    )


def test_two_readers_masks_are_not_two_structures(limn, tmp_path):
    save(tmp_path / "s1/ct.nii", SCAN, AFFINE)
    for reader in (1, 2):
        save(tmp_path / f"s1/masks/liver_rater{reader}.nii", numbered(1, 0), AFFINE)
    found = info(limn, tmp_path)
    assert (found["labels"], ["Limn uses none" in fault for fault in found["faults"]]) == ({}, [True])


def test_a_numeral_is_no_version(limn, tmp_path):
    save(tmp_path / "s1/ct.nii", SCAN, AFFINE)
    for name, mask in {"nerve_V": numbered(1, 0), "nerve_VII": numbered(0, 1)}.items():
        save(tmp_path / f"s1/masks/{name}.nii", mask, AFFINE)
    assert listed(limn, tmp_path) == {"s1": {"nerve_V": 30, "nerve_VII": 20}}


def test_a_scan_that_is_named_after_an_organ_stays_a_scan(limn, tmp_path):
    for name in ("t1", "brain"):
        save(tmp_path / f"s1/{name}.nii", SCAN, AFFINE)
    assert listed(limn, tmp_path) == {"s1-brain": {}, "s1-t1": {}}


def test_an_edited_table_renames_the_datasets_labels(limn, tmp_path):
    folder = dataset(tmp_path, {"a": numbered(1, 2)}, livr=1, kidney=2)
    with session(limn) as script:
        script("open", study=str(folder))
    describe(folder, liver=1, spleen=2)
    assert (info(limn, folder)["labels"], info(limn, folder)["faults"]) == ({"liver": 1, "spleen": 2}, [])
    with session(limn) as script:
        script("open", study=str(folder))
        script("rename_label", label="liver", name="Leber")
    assert listed(limn, folder) == {"a": {"Leber": 30, "spleen": 20}}


@pytest.mark.parametrize("names", [("spleen", "liver"), ("first", "second")])
def test_an_edited_table_does_not_rename_what_was_submitted(limn, tmp_path, names):
    folder = dataset(tmp_path / "set", {"a": numbered(1, 2), "b": numbered(1, 2)}, liver=1, spleen=2)
    with session(limn) as script:
        submit(script, folder, "a")
    describe(folder, **{name: value + 1 for value, name in enumerate(names)})
    expected = {"a": VOXELS, "b": dict(zip(names, (30, 20), strict=True))}
    assert listed(limn, folder) == expected
    for _ in range(2):  # The second time, the study has stored the new names.
        with session(limn) as script:
            for case, voxels in expected.items():
                script("open", study=str(folder), case=case)
                assert drawn(script) == voxels


@pytest.mark.parametrize("seed", range(3))
def test_no_order_of_renames_submits_and_renumberings_mixes_two_labels_up(limn, tmp_path, seed):
    random, names = np.random.default_rng(seed), ["liver", "spleen"]
    folder = dataset(tmp_path, {case: numbered(1, 2) for case in "abc"}, liver=1, spleen=2)
    with session(limn) as script:
        for step in range(8):
            script("open", study=str(folder), case=random.choice(list("ab")))
            assert drawn(script) == dict(zip(names, (30, 20), strict=True)), step
            match random.integers(3):
                case 0:
                    script("submit")
                case 1:
                    which = random.integers(2)
                    new = random.choice([name for name in ("liver", "spleen", "Leber") if name not in names])
                    script("rename_label", label=names[which], name=new)
                    names[which] = str(new)
                case _:
                    liver, spleen = map(int, random.permutation([3, 4, 5])[:2])
                    script("open", image=str(folder / "imagesTr/a.nii"))
                    dataset(folder, {case: numbered(liver, spleen) for case in "abc"}, liver=liver, spleen=spleen)
    assert listed(limn, folder) == {case: dict(zip(names, (30, 20), strict=True)) for case in "abc"}


def test_an_exports_labels_follow_its_table_and_keep_their_names_elsewhere(limn, tmp_path):
    folder = dataset(tmp_path / "set", {"a": numbered(7, 3)}, liver=7, spleen=3)
    limn("convert", folder, tmp_path / "out", "--layout", "nnunet")
    (folder / "labelsTr/a.nii").unlink()
    shutil.copy(tmp_path / "out/labelsTr/a.nii.gz", folder / "labelsTr")
    assert listed(limn, folder) == {"a": VOXELS}
    table = tmp_path / "out/dataset.json"
    table.write_text(table.read_text().replace("liver", "Leber"))
    assert listed(limn, tmp_path / "out") == {"a": {"Leber": 30, "spleen": 20}}


def test_an_unnamed_value_stops_training_and_scoring(limn, trained, tmp_path):
    folder = Balls.dataset(tmp_path / "set")
    save(folder / "labelsTr/c2.nii", (Balls.case(2)[1] > 0).astype(np.uint8) * 255, AFFINE)
    fault = "c2.nii: holds values that the dataset's labels do not name: 255"
    assert fault in limn("evaluate", folder, "--model", trained, "--clicks", 0, *ONE_THREAD, status=1).stderr
    with session(limn) as script:  # That gives the value a label to show it by, and still no meaning.
        assert "255" in json.dumps(script("open", study=str(folder), case="c2"))
    assert fault in limn("train", folder, "--out", tmp_path / "m.safetensors", *ONE_THREAD, status=1).stderr
    assert not (tmp_path / "m.safetensors").exists()


def test_training_refuses_to_call_one_label_by_anothers_name(limn, tmp_path):
    options = ("--out", tmp_path / "m.safetensors", "--labels", f"dark={Balls.BRIGHT}", *ONE_THREAD)
    assert f"dark={Balls.DARK}" in limn("train", Balls.dataset(tmp_path / "set"), *options, status=1).stderr


@pytest.fixture(scope="module")
def partly_annotated(limn, tmp_path_factory):
    """The spleen is drawn in a, not annotated in b, and absent in c. Nobody has looked for a cyst."""
    study = tmp_path_factory.mktemp("study")
    for case in "abc":
        save(study / f"{case}.nii", SCAN, AFFINE + np.outer(np.eye(4)[0], np.eye(4)[3]) * ord(case))
    with session(limn) as script:
        script("open", study=str(study), labels={"cyst": 1, "liver": 2, "spleen": 3})
        submit(script, study, "a", liver=(0, 29), spleen=(100, 119))
        submit(script, study, "b", liver=(0, 29))
        submit(script, study, "c", liver=(0, 29))
        script("absent", label="spleen", on=True)
    return study


def test_nnunet_ignores_the_background_of_a_partly_annotated_case(limn, partly_annotated, tmp_path):
    said = limn("convert", partly_annotated, tmp_path, "--layout", "nnunet").stderr
    assert '"cyst" is annotated in no case' in said and 'b: "spleen" is not annotated' in said
    labels = json.loads((tmp_path / "dataset.json").read_text())["labels"]
    assert labels == {"background": 0, "liver": 1, "spleen": 2, "ignore": 3}
    for case, expected in {"a": numbered(1, 2), "b": np.where(LIVER, 1, 3), "c": numbered(1, 0)}.items():
        assert (nib.load(tmp_path / f"labelsTr/{case}.nii.gz").get_fdata() == expected).all(), case
    assert listed(limn, tmp_path)["b"] == {"liver": 30, "ignore": 90}


@pytest.mark.parametrize("layout", ["decathlon", "folders"])
def test_a_layout_that_cannot_say_so_leaves_the_case_out(limn, partly_annotated, tmp_path, layout):
    assert 'b is left out: "spleen"' in limn("convert", partly_annotated, tmp_path, "--layout", layout).stderr
    assert listed(limn, tmp_path) == {"a": VOXELS, "c": {"liver": 30}}


def test_a_datastore_says_what_each_case_is_annotated_for(limn, partly_annotated, tmp_path):
    limn("convert", partly_annotated, tmp_path, "--layout", "monai")
    assert statuses(limn, tmp_path) == statuses(limn, partly_annotated)
    entry = json.loads((tmp_path / "datastore_v2.json").read_text())["objects"]["b"]["labels"]["final"]
    assert entry["info"]["label_info"] == [{"name": "liver", "idx": 2}]


@pytest.mark.parametrize(("layout", "overlaps"), [("nnunet", False), ("decathlon", True), ("monai", False)])
def test_ignored_voxels_outlast_a_submit_and_an_export(limn, tmp_path, layout, overlaps):
    folder = dataset(tmp_path / "set", {"a": numbered(1, 2)}, liver=1, ignore=2)
    with session(limn) as script:
        script("open", study=str(folder))
        script("add_label", label="spleen", overlaps=overlaps)
        submit(script, folder, "a", spleen=(115, 119))
        script("submit")
    limn("convert", folder, tmp_path / "out", "--layout", layout)
    assert listed(limn, tmp_path / "out") == {"a": {"liver": 30, "spleen": 5, "ignore": 15}}
    found = info(limn, tmp_path / "out")
    assert found["ignored"] > max(found["labels"].values())
    if layout == "monai":
        entry = json.loads((tmp_path / "out/datastore_v2.json").read_text())["objects"]["a"]["labels"]["final"]
        assert entry["info"]["label_info"][-1] == {"name": "ignore", "idx": found["ignored"]}


def test_a_removed_label_is_exported_as_background(limn, tmp_path):
    folder = dataset(
        tmp_path / "set", {"a": numbered(1, 2), "b": numbered(1, 2), "c": numbered(0, 2)}, liver=1, spleen=2
    )
    with session(limn) as script:
        submit(script, folder, "a")
        script("open", study=str(folder), case="c")
        script("remove_label", label="liver")
    limn("convert", folder, tmp_path / "out", "--layout", "nnunet")
    assert listed(limn, tmp_path / "out") == {case: {"spleen": 20} for case in "abc"}


def test_an_export_numbers_the_patients_and_names_none(limn, tmp_path):
    folder = dataset(tmp_path / "set", {case: numbered(1, 0) for case in "abc"}, liver=1)
    for offset, case in enumerate("abc"):
        save(folder / f"imagesTr/{case}.nii", SCAN**offset + np.int16(offset), AFFINE)
    (folder / "patients.csv").write_text("case,patient\na,Jane Doe\nb,John Roe\nc,Jane Doe\n")
    limn("convert", folder, tmp_path / "out", "--layout", "folders")
    rows = list(csv.reader((tmp_path / "out/patients.csv").read_text().splitlines()))
    assert rows == [["case", "patient"], ["a", "p1"], ["b", "p2"], ["c", "p1"]]


def test_background_learning_reads_folders_of_masks(limn, tmp_path):
    study = tmp_path / "study"
    for seed in range(3):
        image, truth = Balls.case(seed)
        save(study / f"s{seed}/ct.nii", image, AFFINE)
        for name, value in Balls.labels().items() if seed < 2 else ():
            save(study / f"s{seed}/segmentations/{name}.nii", (truth == value).astype(np.uint8), AFFINE)
    with session(limn) as script:
        labels = script("open", study=str(study), case="s2")["labels"]
        script("learn")
        script.status_once("version", lambda status: len(status["versions"]) >= 2)
        script("learn", on=False)
        script("propose")
        script("save", path=str(tmp_path / "proposal.nii"))
    found = load(tmp_path / "proposal.nii", AFFINE)
    assert min(dice(found == labels[name], truth == value) for name, value in Balls.labels().items()) > 0.6
