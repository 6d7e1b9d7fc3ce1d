"""A case's work belongs to the content of its image, and its labels keep their names."""

import csv
import io
import os
import shutil

import nibabel as nib
import numpy as np
import pytest
from support import ONE_THREAD, Balls, load, save, session


def draw(ask, study, case, submit=True):
    """Outlines the bright ball."""
    ask("open", study=str(study), case=case, labels=Balls.labels())
    ask("threshold", label="bright", range=[400, 600])
    if submit:
        ask("submit")


def bright(seed):
    return np.where(Balls.case(seed)[1] == Balls.BRIGHT, Balls.BRIGHT, 0)


def shown(ask, study, case):
    """The case's mask, and the notices of its opening."""
    notices = ask("open", study=str(study), case=case).get("notices", [])
    ask("save", path=str(study.parent / "shown.nii"), force=True)
    return load(study.parent / "shown.nii", Balls.AFFINE), " ".join(notices)


def rows(limn, study, status=0):
    table = csv.DictReader(io.StringIO(limn("measure", study, status=status).stdout))
    return {(row["case"], row["label"]): row for row in table}


def means(limn, study):
    return {case: float(row["mean"]) for (case, _), row in rows(limn, study).items() if row["status"] == "drawn"}


def mean_of(seed):
    return pytest.approx(Balls.case(seed)[0][bright(seed) != 0].mean(), rel=1e-6)


def rename(folder, names, ending=".nii"):
    """All at once, so that names can swap."""
    for old in names:
        (folder / f"{old}{ending}").rename(folder / f"{old}.moving")
    for old, new in names.items():
        (folder / f"{old}.moving").rename(folder / f"{new}{ending}")


@pytest.fixture
def study(limn, tmp_path):
    """c0 and c1 are submitted, c2 has a draft, and c3 only a comment. The images are of one size and one date."""
    study = Balls.study(tmp_path / "study", 0, unlabelled=4)
    for image in study.iterdir():
        os.utime(image, (1, 1))
    with session(limn) as ask:
        for number in range(3):
            draw(ask, study, f"c{number}", submit=number < 2)
        ask("comment", case="c3", text="motion")
    return study


@pytest.mark.parametrize("with_labels", [False, True])
@pytest.mark.parametrize("names", ["a b c d", "c1 c0 c3 c2", "c1 c2 c3 c4", "c3 c1 c0 new"])
def test_renamed_images_keep_their_work(limn, study, names, with_labels):
    names = names.split()
    rename(study, {f"c{number}": name for number, name in enumerate(names)})
    if with_labels:
        rename(study / "labels/final", {"c0": names[0], "c1": names[1]})
    expected = {names[0]: mean_of(0), names[1]: mean_of(1)}
    assert means(limn, study) == expected  # Before anything has written to the study.
    for said in (True, False):
        with session(limn) as ask:
            for seed in range(3):
                mask, notices = shown(ask, study, names[seed])
                assert np.array_equal(mask, bright(seed))
                assert "has followed" in notices if said and seed == 0 else not notices
            assert ask("undo")["changed"] == ask("redo")["changed"] == np.count_nonzero(bright(2))
            cases = {case["id"]: (case["state"], case["comment"] or "") for case in ask("cases")["cases"]}
            assert [cases[name] for name in names] == [
                ("done", ""),
                ("done", ""),
                ("in progress", ""),
                ("new", "motion"),
            ]
    assert sorted(file.stem for file in (study / "labels/final").iterdir()) == sorted(names[:2])
    assert means(limn, study) == expected


def test_an_image_keeps_its_work_through_a_conversion_under_another_name(limn, study):
    limn("convert", study / "c2.nii", study / "draft.nrrd")
    nib.save(nib.as_closest_canonical(nib.load(study / "c0.nii")), study / "turned.nii.gz")
    for gone in ("c0.nii", "c2.nii"):
        (study / gone).unlink()
    with session(limn) as ask:
        assert np.array_equal(shown(ask, study, "draft")[0], bright(2))
    assert means(limn, study) == {"turned": mean_of(0), "c1": mean_of(1)}


def test_the_last_submit_counts_after_any_number_of_conversions(limn, study):
    first = (study / "labels/final/c0.nii").read_bytes()
    limn("convert", study / "c0.nii", study / "c0.nrrd")
    image = (study / "c0.nii").rename(study.parent / "c0.nii")
    with session(limn) as ask:
        ask("open", study=str(study), case="c0")
        ask("paint", label="dark", voxel=[0, 0, 0], radius_mm=0)
        ask("submit")
    (study / "c0.nrrd").unlink()
    image.rename(study / "c0.nii")
    assert rows(limn, study)["c0", "dark"]["voxels"] == "1"
    assert [file.read_bytes() for file in (study / ".limn/replaced").iterdir()] == [first]


@pytest.mark.parametrize("while_open", [False, True])
def test_what_is_absent_from_one_image_is_not_from_its_replacement(limn, study, while_open):
    def replace(seed):
        save(study / "c2.nii", Balls.case(seed)[0], Balls.AFFINE)

    with session(limn) as ask:
        ask("open", study=str(study), case="c2")
        ask("absent", label="dark")
        ask("open", study=str(study), case="c3")
        replace(7)
        if not while_open:
            ask("rescan")
        draw(ask, study, "c2")
        ask("export_measures", path=str(study.parent / "table.csv"))
    assert ",absent," not in (study.parent / "table.csv").read_text()
    assert rows(limn, study)["c2", "dark"]["status"] == "not annotated"
    replace(2)
    with session(limn) as ask:
        draw(ask, study, "c2")
    assert rows(limn, study)["c2", "dark"]["status"] == "absent"


def test_a_datasets_own_label_says_nothing_of_what_another_image_lacks(limn, tmp_path):
    folder = Balls.dataset(tmp_path, 2)
    with session(limn) as ask:
        ask("open", study=str(folder), case="c0")
    save(folder / "imagesTr/c0.nii", Balls.case(7)[0], Balls.AFFINE)
    with session(limn) as ask:
        draw(ask, folder, "c0")
    assert rows(limn, folder)["c0", "dark"]["status"] == "not annotated"


@pytest.mark.parametrize("own", [False, True])
def test_labels_that_were_never_opened_are_not_measured_on_each_others_images(limn, tmp_path, own):
    folder = Balls.dataset(tmp_path, 4) if own else Balls.study(tmp_path, 4)
    images = folder / "imagesTr" if own else folder
    with session(limn) as ask:
        ask("open", study=str(folder), case="c0")
    rename(images, {"c1": "c2", "c2": "c1"})
    save(images / "c3.nii", Balls.case(3)[0].astype(np.float64), Balls.AFFINE)
    expected = {"c0": mean_of(0), "c3": mean_of(3)} | ({} if own else {"c1": mean_of(2), "c2": mean_of(1)})
    for _ in range(2):
        table = rows(limn, folder, status=int(own))
        assert {
            case: float(row["mean"]) for (case, name), row in table.items() if name in ("bright", "label 5")
        } == expected
        with session(limn) as ask:
            ask("open", study=str(folder), case="c0")
    if own:
        rename(folder / "labelsTr", {"c1": "c2", "c2": "c1"})
        assert float(rows(limn, folder)["c1", "bright"]["mean"]) == mean_of(2)


def test_the_open_case_follows_its_image(limn, study):
    with session(limn) as ask:
        ask("open", study=str(study), case="c2")
        rename(study, {"c2": "later"})
        ask("rescan")
        ask("submit")
        assert [case["id"] for case in ask("cases")["cases"]] == ["c0", "c1", "c3", "later"]
    assert means(limn, study)["later"] == mean_of(2)


def test_work_waits_while_another_image_has_its_name(limn, study):
    away = (study / "c0.nii").rename(study.parent / "away.nii")
    rename(study, {"c1": "c0"})
    with session(limn) as ask:
        mask, notices = shown(ask, study, "c0")
        assert np.array_equal(mask, bright(1)) and '"c0" has gone' in notices
    away.rename(study / "back.nii")
    with session(limn) as ask:
        assert np.array_equal(shown(ask, study, "back")[0], bright(0))
    assert means(limn, study) == {"c0": mean_of(1), "back": mean_of(0)}


def test_a_replaced_image_is_never_paired_with_the_old_label(limn, study, tmp_path):
    image, label = (study / "c0.nii").read_bytes(), (study / "labels/final/c0.nii").read_bytes()
    with session(limn) as ask:
        ask("open", study=str(study), case="c1")
        save(study / "c0.nii", Balls.case(7)[0], Balls.AFFINE)
        os.utime(study / "c0.nii", (1, 1))
        assert "another image" in ask("export_measures", path=str(tmp_path / "table.csv"))["notices"][0]

    table = rows(limn, study, status=1)
    assert table["c0", ""]["status"] == "failed" and "another image" in table["c0", ""]["problem"]
    assert "another image" in limn("convert", study, tmp_path / "out", "--layout", "folders").stderr
    assert [file.name for file in (tmp_path / "out/labels").iterdir()] == ["c1.nii.gz"]
    model = tmp_path / "model.safetensors"
    assert "another image" in limn("train", study, "--out", model, "--seconds", 0.1, *ONE_THREAD).stderr
    with session(limn) as ask:
        mask, notices = shown(ask, study, "c0")
        assert not mask.any() and "another image" in notices and ask("cases")["cases"][0]["state"] == "new"
        draw(ask, study, "c0")
    assert means(limn, study)["c0"] == mean_of(7)
    assert [file.read_bytes() for file in (study / ".limn/replaced").iterdir()] == [label]

    (study / "c0.nii").write_bytes(image)
    assert rows(limn, study, status=1)["c0", ""]["status"] == "failed"
    with session(limn) as ask:
        assert np.array_equal(shown(ask, study, "c0")[0], bright(0))


def test_a_copied_study_and_a_new_pair_of_image_and_label_are_no_fault(limn, study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy", copy_function=shutil.copyfile)
    save(copy / "c1.nii", Balls.case(7)[0], Balls.AFFINE)
    save(copy / "labels/final/c1.nii", bright(7).astype(np.uint8), Balls.AFFINE)
    assert means(limn, copy) == {"c0": mean_of(0), "c1": mean_of(7)}


def test_a_datasets_own_label_is_tied_to_the_image_that_it_was_seen_on(limn, tmp_path):
    folder = Balls.dataset(tmp_path, 2)
    with session(limn) as ask:
        ask("open", study=str(folder), case="c0")
    save(folder / "imagesTr/c0.nii", Balls.case(7)[0], Balls.AFFINE)
    assert [key for key, row in rows(limn, folder, status=1).items() if row["problem"]] == [("c0", "")]


def test_a_label_from_another_copy_keeps_its_name_while_the_study_is_open(limn, study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy")
    with session(limn) as ask:
        for folder, name in ((copy, "tumour"), (study, "liver")):
            ask("open", study=str(folder), case="c3" if folder == copy else "c2")
            ask("add_label", label=name)
            ask("paint", label=name, voxel=[1, 1, 1], radius_mm=0)
            ask("submit")
        shutil.copy(copy / "labels/final/c3.nii", study / "labels/final")
        assert list(ask("open", study=str(study), case="c3")["labels"]) == ["bright", "dark", "liver", "tumour"]
        assert list(ask("measure")["measures"]) == ["tumour"]
    drawn = [key for key, row in rows(limn, study).items() if row["voxels"] == "1"]
    assert drawn == [("c2", "liver"), ("c3", "tumour")]


def test_submitted_files_follow_a_renamed_label_and_let_a_removed_one_go(limn, study, tmp_path):
    with session(limn) as ask:
        ask("open", study=str(study), case="c1")
        ask("threshold", label="dark", range=[0, 200])
        ask("submit")
        ask("open", study=str(study), case="c3")
        ask("rename_label", label="bright", name="hell")
        ask("add_label", label="bright")
        ask("remove_label", label="dark")
    table = rows(limn, study)
    assert float(table["c0", "hell"]["mean"]) == mean_of(0) and table["c0", "bright"]["status"] == "not annotated"
    limn("convert", study, tmp_path / "out", "--layout", "monai")
    assert np.array_equal(load(tmp_path / "out/labels/final/c1.nii.gz", Balls.AFFINE), bright(1))
    assert np.array_equal(load(study / "labels/final/c1.nii", Balls.AFFINE), Balls.case(1)[1])
