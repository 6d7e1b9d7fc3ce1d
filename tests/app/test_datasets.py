"""Dataset layouts, read in place and exported, and labels that keep their identity in them."""

import json

import nibabel as nib
import numpy as np
import pytest
from readers import reader
from support import ONE_THREAD, Balls, load, save, session

AFFINE = Balls.AFFINE
VALUES = np.arange(60, dtype=np.int16).reshape(3, 4, 5)
REGIONS = {"background": 0, "whole": [1, 2, 3], "core": [2, 3], "enhancing": [3], "ignore": 4}


def info(limn, path):
    found = json.loads(limn("info", path, "--json").stdout)
    return found | {"cases": {case["id"]: case for case in found["cases"]}}


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, indent=1).replace("\n", "\r\n"), "utf-8-sig")


def opened(limn, study, case, folder):
    """The mask that the case opens with."""
    with session(limn) as script:
        script("open", study=str(study), case=case)
        script("save", path=str(folder / "saved.nii"))
    return load(folder / "saved.nii", AFFINE)


def nnunet(root, ids="abc"):
    folder = root / "nnUNet_raw/Dataset007_Brain"
    for name in ids:
        scan = VALUES if name == "a" else np.random.default_rng(ord(name)).permuted(VALUES)
        for channel in range(2):
            save(folder / f"imagesTr/{name}_{channel:04}.nii.gz", scan + 100 * channel, AFFINE)
        save(folder / f"labelsTr/{name}.nii.gz", VALUES % 5, AFFINE)
    description = {"channel_names": {"1": "ADC", "0": "T2"}, "labels": REGIONS, "regions_class_order": [1, 2, 3]}
    write_json(folder / "dataset.json", description)
    write_json(root / "nnUNet_preprocessed/Dataset007_Brain/splits_final.json", [{"train": ["a", "c"], "val": ["b"]}])
    return folder


def test_reads_nnunet(limn, tmp_path):
    folder = nnunet(tmp_path)
    flipped = nib.Nifti1Image(VALUES + 100, AFFINE).as_reoriented([[1, -1], [0, 1], [2, 1]])
    nib.save(flipped, folder / "imagesTr/a_0001.nii.gz")
    found = info(limn, folder)
    assert (found["channel_names"], found["ignored"], found["faults"]) == (["T2", "ADC"], 4, [])
    assert found["labels"] == {"rest of whole": 1, "rest of core": 2, "enhancing": 3}
    assert [case["validation"] for case in found["cases"].values()] == [False, True, False]

    limn("convert", folder, tmp_path / "out", "--layout", "decathlon")
    assert (load(tmp_path / "out/imagesTr/a.nii.gz", AFFINE) == np.stack([VALUES, VALUES + 100], -1)).all()
    limn("convert", folder, tmp_path / "again", "--layout", "nnunet")
    again = json.loads((tmp_path / "again/dataset.json").read_text())
    assert (list(again["labels"].items()), again["regions_class_order"]) == (list(REGIONS.items()), [1, 2, 3])
    assert json.loads((tmp_path / "again/splits_final.json").read_text()) == [{"train": ["a", "c"], "val": ["b"]}]

    assert (opened(limn, folder, "a", tmp_path) == VALUES % 5 * (VALUES % 5 != 4)).all()
    assert [case["validation"] for case in info(limn, folder)["cases"].values()] == [False, True, False]


def test_lists_all_of_nnunets_faults_and_exports_the_rest(limn, tmp_path):
    folder = nnunet(tmp_path, "abcdefg")
    (folder / "imagesTr/d_0000.nii.gz").unlink()
    (folder / "labelsTr/e.nii.gz").unlink()
    save(folder / "imagesTr/f_0001.nii.gz", VALUES, np.eye(4))
    save(folder / "labelsTr/g.nii.gz", VALUES % 6, AFFINE)
    causes = ["d: lacks the channel _0000", "d.nii.gz: is a label, but", "e_0000.nii.gz: has no label"]
    causes += ["f_0001.nii.gz: is on another grid", "g.nii.gz: holds values that the dataset's labels do not name: 5"]
    assert all(cause in fault for cause, fault in zip(causes, info(limn, folder)["faults"], strict=True))
    assert "2 of its 6 cases" in limn("convert", folder, tmp_path / "out", "--layout", "folders", status=1).stderr
    assert list(info(limn, tmp_path / "out")["cases"]) == list("abce")
    assert "no empty folder" in limn("convert", folder, tmp_path / "out", "--layout", "monai", status=1).stderr


def test_trains_scores_and_segments_a_file_for_each_channel(limn, tmp_path):
    for seed in range(4):
        image, truth = Balls.case(seed)
        truth = np.select([truth == Balls.BRIGHT, truth == Balls.DARK], [1, 2]).astype(np.uint8)
        save(tmp_path / f"imagesTr/c{seed}_0000.nii", image, AFFINE)
        save(tmp_path / f"imagesTr/c{seed}_0001.nii", image * -1, AFFINE)
        save(tmp_path / f"labelsTr/c{seed}.nii", truth, AFFINE)
    (tmp_path / "imagesTr/c3_0001.nii").write_bytes(b"damaged")
    description = {"channel_names": {"0": "a", "1": "b"}, "labels": {"bright": 1, "dark": 2, "ignore": 3}}
    write_json(tmp_path / "dataset.json", description)
    model = tmp_path / "model.safetensors"
    assert "c3 is left out" in limn("train", tmp_path, "--fresh", "--out", model, "--epochs", 1, *ONE_THREAD).stderr

    for name in ("imagesTr/c3_0000", "imagesTr/c3_0001", "labelsTr/c3"):
        (tmp_path / f"{name}.nii").unlink()
    limn("segment", tmp_path / "imagesTr", "--model", model, "--out", tmp_path / "out", *ONE_THREAD)
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == ["c0.nii", "c1.nii", "c2.nii"]
    limn("segment", tmp_path / "imagesTr/c1_0001.nii", "--model", model, "--out", tmp_path / "one.nii", *ONE_THREAD)
    proposal = load(tmp_path / "one.nii", AFFINE)
    assert (proposal == load(tmp_path / "out/c1.nii", AFFINE)).all()

    # Where the truth is the proposal, but ignored in every other slice, the score is perfect.
    assert (proposal[::2] == 1).any() and (proposal[1::2] == 1).any()
    proposal[::2] = 3
    save(tmp_path / "labelsTr/c1.nii", proposal, AFFINE)
    scores = json.loads(limn("evaluate", tmp_path, "--model", model, "--clicks", 0, "--json", *ONE_THREAD).stdout)
    assert scores["per_case"]["c1"][0]["labels"]["bright"]["dice"] == 1


BRATS = {
    2019: ("HGG/{0}/{0}_{1}.nii.gz", ["flair", "t1", "t1ce", "t2"], 4),
    2023: ("{0}/{0}-{1}.nii.gz", ["t2f", "t1n", "t1c", "t2w"], 3),
}


def brats(folder, year, name):
    pattern, channels, enhancing = BRATS[year]
    for number, channel in enumerate(channels):
        save(folder / pattern.format(name, channel), VALUES + 100 * number, AFFINE)
    save(folder / pattern.format(name, "seg"), np.array([0, 1, 2, enhancing], np.uint8)[VALUES % 4], AFFINE)


@pytest.mark.parametrize("year", BRATS)
def test_names_brats_by_its_files(limn, tmp_path, year):
    for name in ("a", "b", "lacking"):
        brats(tmp_path / "in", year, name)
    (tmp_path / "in" / BRATS[year][0].format("lacking", BRATS[year][1][2])).unlink()
    brats(tmp_path / "in", 2019 + 2023 - year, "other")
    found = info(limn, tmp_path / "in")
    assert found["labels"] == {"non-enhancing tumor": 1, "edema": 2, "enhancing tumour": BRATS[year][2]}
    assert (list(found["cases"]), found["channel_names"]) == (["a", "b"], ["FLAIR", "T1w", "t1gd", "T2w"])
    assert ["lacking: has no" in found["faults"][0], "another year" in found["faults"][1]] == [True, True]
    limn("convert", tmp_path / "in", tmp_path / "out", "--layout", "decathlon")
    assert load(tmp_path / "out/imagesTr/a.nii.gz", AFFINE)[0, 0, 0].tolist() == [0, 100, 200, 300]


def test_exports_the_decathlons_tumours_as_brats_by_name(limn, tmp_path):
    save(tmp_path / "imagesTr/a.nii", np.stack([VALUES + 100 * n for n in (2, 1, 3, 0)], -1), AFFINE)
    save(tmp_path / "labelsTr/a.nii", VALUES % 4, AFFINE)
    labels = {"1": "edema", "2": "non-enhancing tumor", "3": "enhancing tumour"}
    write_json(tmp_path / "dataset.json", {"modality": ["T1c", "T1", "T2", "FLAIR"], "labels": labels})
    limn("convert", tmp_path, tmp_path / "out", "--layout", "brats")
    assert [load(tmp_path / f"out/a/a-{name}.nii.gz", AFFINE).min() for name in BRATS[2023][1]] == [0, 100, 200, 300]
    assert (load(tmp_path / "out/a/a-seg.nii.gz", AFFINE) == np.array([0, 2, 1, 3])[VALUES % 4]).all()


@pytest.mark.parametrize("layout", ["decathlon", "nnunet", "monai", "folders"])
def test_an_export_reads_back_as_the_same_dataset(limn, tmp_path, layout):
    study = Balls.study(tmp_path / "study", 2, unlabelled=1)
    write_json(study / "dataset.json", {"labels": Balls.labels()})
    limn("convert", study, tmp_path / "out", "--layout", layout)
    found = info(limn, tmp_path / "out")
    assert found["labels"] == ({"bright": 1, "dark": 2} if layout == "nnunet" else Balls.labels())
    assert ([bool(case["label"]) for case in found["cases"].values()], found["faults"]) == ([True, True, False], [])
    image, truth = Balls.case(1)
    assert (load(found["cases"]["c1"]["image"], AFFINE) == image).all()
    label = load(found["cases"]["c1"]["label"], AFFINE)
    assert all(((label == found["labels"][name]) == (truth == value)).all() for name, value in Balls.labels().items())


@pytest.mark.parametrize(
    ("image", "label", "name"),
    [
        ("ct{}.nii.gz", "ct{}_seg.nii.gz", "ct{}"),
        ("ct{}.nii", "ct{}-liver-Label.nii", "ct{}"),
        ("volume-{}.nii", "segmentation-{}.nii", "volume-{}"),
        ("img/img{}.nii", "label/label{}.nii", "img{}"),
        ("Images/ct{}.nii", "Masks/ct{}_mask.nii.gz", "ct{}"),
        ("imagesTr/ct_000{}.nii", "labelsTr/ct_000{}.nii", "ct_000{}"),
        ("case{}/imaging.nii.gz", "case{}/segmentation.nii.gz", "case{}"),
    ],
)
def test_pairs_plain_images_with_their_labels(limn, tmp_path, image, label, name):
    for number in range(3):
        save(tmp_path / image.format(number), VALUES, AFFINE)
        save(tmp_path / label.format(number), VALUES % 2 * (number + 1), AFFINE)
    (tmp_path / "screenshot.tif").write_bytes(b"II*")
    found = info(limn, tmp_path)
    assert {key: case["voxels"] for key, case in found["cases"].items()} == {
        name.format(number): {str(number + 1): 30} for number in range(3)
    }
    assert found["faults"] == []


def test_pairs_the_real_folders(limn, data):
    found = info(limn, data / "sarcoma")
    assert [case["voxels"]["1"] for case in found["cases"].values()][:5] == [117145, 117145, 5095, 17090, 17090]
    assert (len(found["cases"]), found["faults"]) == (6, [])
    for name in ("slicer-chest", "spine-tptbox/ct"):
        found = info(limn, data / name)
        assert [case["label"] for case in found["cases"].values()] == [None]
        assert ["Limn uses none" in fault for fault in found["faults"]] == [True, True]


def test_what_limn_saves_beside_an_image_is_only_a_start(limn, tmp_path):
    image, mask = save(tmp_path / "study/ct.nii", VALUES, AFFINE), save(tmp_path / "mask.nii", VALUES % 2, AFFINE)
    with session(limn) as script:
        script("open", image=image, mask=mask, labels={"liver": 1})
        script("save", path=str(tmp_path / "study/out.nrrd"))
    found = info(limn, tmp_path / "study")
    assert ([(key, case["label"]) for key, case in found["cases"].items()], found["faults"]) == ([("ct", None)], [])
    assert (opened(limn, tmp_path / "study", "ct", tmp_path) == VALUES % 2).all()


def test_liver_is_one_label_whatever_its_value_in_each_file(limn, tmp_path):
    """In a datastore's index, in a table beside a label, in Slicer's header, and in a starting label."""
    study, truth = tmp_path / "study", VALUES % 3
    truth[0] = 0
    numberings = {"a": [1, 2], "b": [4, 1], "c": [2, 7], "d": [2, 1], "e": [2, 1]}
    for name, values in numberings.items():
        save(study / f"{name}.nii", VALUES, AFFINE)
        stored = np.array([0, *values], np.uint8)[truth]
        save(study / f"labels/{'original' if name == 'e' else 'final'}/{name}.nii", stored, AFFINE)

    def listed(name, tag):
        names = [{"name": one, "idx": value} for one, value in zip(["liver", "spleen"], numberings[name], strict=True)]
        return {name: {"labels": {tag: {"info": {"label_info": names}}}}}

    objects = listed("a", "final") | listed("b", "final") | listed("e", "original")
    write_json(study / "datastore_v2.json", {"objects": objects})
    (study / "labels/final/c.ctbl").write_text("2 Liver 1 2 3 255\n7 Spleen 4 5 6 255\n")
    sitk = reader("SimpleITK")
    cropped = sitk.ReadImage(study / "labels/final/d.nii")[1:]
    for key, value in {"0_Name": "spleen", "0_LabelValue": "1", "1_Name": "LIVER", "1_LabelValue": "2"}.items():
        cropped.SetMetaData("Segment" + key, value)
    sitk.WriteImage(cropped, study / "labels/final/d.seg.nrrd")
    (study / "labels/final/d.nii").unlink()

    found = info(limn, study)
    assert (found["labels"], found["faults"], found["cases"]["e"]["label"]) == ({"liver": 1, "spleen": 2}, [], None)
    with session(limn) as script:
        for name in numberings:
            script("open", study=str(study), case=name)
            script("save", path=str(tmp_path / "saved.nii"))
            assert (load(tmp_path / "saved.nii", AFFINE) == truth).all(), name
            if name in "bc":  # The names that lie beside these no longer hold for them then.
                script("submit")
    limn("convert", study, tmp_path / "out", "--layout", "monai")
    for name in ("final/a", "final/b", "final/c", "final/d", "original/e"):
        assert (load(tmp_path / f"out/labels/{name}.nii.gz", AFFINE) == truth).all(), name


def test_trains_by_name(limn, trained, tmp_path):
    """Swapping two labels' values, together with their names, changes nothing."""
    dataset = Balls.dataset(tmp_path)
    truth = Balls.case(0)[1]
    swapped = np.select([truth == Balls.BRIGHT, truth == Balls.DARK], [Balls.DARK, Balls.BRIGHT]).astype(np.uint16)
    losses = []
    for name in ("before", "after"):
        options = ("--init", trained, "--epochs", 1, "--seed", 1, "--validation", 0, "--log", tmp_path / name)
        limn("train", dataset, "--out", tmp_path / f"{name}.safetensors", *options, *ONE_THREAD)
        losses.append(json.loads((tmp_path / name).read_text().splitlines()[-1])["loss"])
        save(dataset / "labelsTr/c0.nii", swapped, AFFINE)
        (dataset / "labelsTr/c0.label").write_text(f"{Balls.DARK} bright\n{Balls.BRIGHT} dark\n")
    assert losses[0] == losses[1]


def test_a_datastores_index_is_checked_against_the_voxels(limn, tmp_path):
    names = [{"name": "spleen", "idx": 2}, {"name": "liver", "idx": 3}]
    for name, stored in {"a": VALUES % 2 * 2, "b": VALUES % 3}.items():
        save(tmp_path / f"{name}.nii", VALUES, AFFINE)
        save(tmp_path / f"labels/final/{name}.nii", stored, AFFINE)
    objects = {name: {"labels": {"final": {"info": {"label_info": names}}}} for name in "ab"}
    write_json(tmp_path / "datastore_v2.json", {"objects": objects})
    found = info(limn, tmp_path)
    assert (found["labels"], found["faults"]) == ({"spleen": 1, "liver": 2}, [])


def test_names_may_be_numbers(limn, tmp_path):
    save(tmp_path / "imagesTr/a_0000.nii", VALUES, AFFINE)
    save(tmp_path / "labelsTr/a.nii", VALUES % 3, AFFINE)
    labels = {"background": 0, "11": 1, "12": 2}
    write_json(tmp_path / "dataset.json", {"channel_names": {"0": "CT"}, "labels": labels, "file_ending": ".nii"})
    assert info(limn, tmp_path)["labels"] == {"11": 1, "12": 2}
    (tmp_path / "teeth.ctbl").write_text("1 11 2 3 4 255\n")
    limn("convert", tmp_path / "teeth.ctbl", tmp_path / "teeth.txt")
    assert '"11"' in (tmp_path / "teeth.txt").read_text()


def test_one_files_names_do_not_pass_to_the_others_unsaid(limn, tmp_path):
    for name, count in {"a": 2, "b": 3}.items():
        save(tmp_path / f"{name}.nii", VALUES, AFFINE)
        save(tmp_path / f"labels/final/{name}.nii", VALUES % count, AFFINE)
    table = tmp_path / "labels/final/a.ctbl"
    table.write_text("1 liver 1 2 3 255\n")
    found = info(limn, tmp_path)
    assert found["labels"] == {"liver": 1, "label 2": 2} and ["names no labels" in one for one in found["faults"]] == [
        True
    ]
    assert "own input" in limn("convert", tmp_path / "labels/final/a.nii", table, status=1).stderr


def test_brats_gets_no_case_that_it_would_misstate(limn, tmp_path):
    for name, label in {"whole": VALUES % 4, "partial": VALUES % 3, "ignoring": VALUES % 5}.items():
        save(tmp_path / f"in/{name}.nii", np.stack([VALUES + len(name)] * 4, -1), AFFINE)
        save(tmp_path / f"in/labels/final/{name}.nii", label, AFFINE)
    labels = {"necrosis": 1, "edema": 2, "enhancing": 3, "ignore": 4}
    write_json(tmp_path / "in/dataset.json", {"modality": ["T1c", "T1", "T2", "FLAIR"], "labels": labels})
    said = limn("convert", tmp_path / "in", tmp_path / "out", "--layout", "brats").stderr
    assert 'partial is left out: "enhancing"' in said and "ignoring is left out: it has ignored" in said
    assert [folder.name for folder in (tmp_path / "out").iterdir()] == ["whole"]


def test_later_brats_challenges_are_told_by_their_ids(limn, tmp_path):
    brats(tmp_path / "treated", 2023, "BraTS-GLI-00005-100")
    assert info(limn, tmp_path / "treated")["labels"]["resection cavity"] == 4
    brats(tmp_path / "children", 2023, "BraTS-PED-00005-000")
    assert "edema" not in info(limn, tmp_path / "children")["labels"]
