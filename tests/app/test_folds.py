"""Cross-validation, ensembles and teachers."""

import json
import shutil

import numpy as np
import pytest
from support import ONE_THREAD, Balls, dice, load, save, session

QUICK = ("--epochs", 1, "--seed", 1, *ONE_THREAD)


def info(limn, model):
    return json.loads(limn("model", "info", model, "--json").stdout)


@pytest.fixture(scope="module")
def folds(limn, tmp_path_factory):
    """Six cases, of which the first two are of one patient."""
    folder = Balls.dataset(tmp_path_factory.mktemp("folds") / "balls", 6)
    (folder / "patients.csv").write_text("case,patient\n" + "".join(f"c{n},p{max(n, 1)}\n" for n in range(6)))
    said = limn("train", folder, "--out", folder.parent / "all.safetensors", "--folds", 3, *QUICK).stdout
    return folder.parent, said


def test_each_patient_is_held_out_once(limn, folds):
    folder, said = folds
    learned = [set(info(limn, folder / f"all.folds/fold-{fold}.safetensors")["trained_on"]) for fold in range(3)]
    assert all(sum(image in fold for fold in learned) == 2 for image in set.union(*learned))
    assert len(set.union(*learned)) == 6 and len(info(limn, folder / "all.safetensors")["members"]) == 3
    scores = [
        dice(load(folder / f"all.folds/predictions/c{n}.nii.gz", Balls.AFFINE) == 5, Balls.case(n)[1] == 5)
        for n in range(6)
    ]
    assert np.mean(scores) > 0.7 and f"bright  {np.mean(scores):.3f}" in said


def test_one_fold_alone_is_the_same_model(limn, folds, tmp_path):
    limn("train", folds[0] / "balls", "--out", tmp_path / "m.safetensors", "--folds", 3, "--fold", 1, *QUICK)
    assert info(limn, tmp_path / "m.safetensors")["id"] == info(limn, folds[0] / "all.folds/fold-1.safetensors")["id"]


def test_resuming_never_scores_a_case_that_the_fold_has_learned(limn, folds, tmp_path):
    folder = shutil.copytree(folds[0], tmp_path / "copy")
    command = ("train", folder / "balls", "--folds", 3, "--resume", "--force", *QUICK)
    other = ("--fold", 1, "--out", folder / "all.folds/fold-0.safetensors")
    assert "another fold" in limn(*command, *other, status=1).stderr
    (folder / "balls/patients.csv").write_text("case,patient\n" + "".join(f"c{n},p{min(n, 2)}\n" for n in range(6)))
    assert "now holds out" in limn(*command, "--out", folder / "all.safetensors", status=1).stderr


@pytest.mark.parametrize(
    ("train", "val", "cause"), [(["c0", "c2"], ["c1"], "one patient"), (["c2"], ["c9"], "c9"), ([], ["c1"], "train")]
)
def test_given_splits_that_leak_or_do_not_fit_are_refused(limn, folds, tmp_path, train, val, cause):
    (tmp_path / "splits.json").write_text(json.dumps([{"train": train, "val": val}]))
    options = ("--splits", tmp_path / "splits.json", "--out", tmp_path / "m.safetensors", *QUICK)
    said = limn("train", folds[0] / "balls", *options, status=1).stderr
    assert cause in said and "splits.json" in said


def test_given_splits_are_followed(limn, folds, tmp_path):
    splits = [{"train": ["c0"], "val": ["c2"]}, {"train": ["c2", "c3", "c4"], "val": ["c0", "c1"]}]
    (tmp_path / "splits.json").write_text(json.dumps(splits), "utf-16")
    options = ("--splits", tmp_path / "splits.json", "--fold", 1, "--out", tmp_path / "m.safetensors", *QUICK)
    assert "3 cases to learn from and 2 to validate on" in limn("train", folds[0] / "balls", *options).stderr


def test_an_ensemble_averages_its_members_probabilities(limn, folds, tmp_path):
    image = save(tmp_path / "a.nii", Balls.case(30)[0], Balls.AFFINE)

    def run(*models):
        outputs = ("--out", tmp_path / "out.nii", "--probabilities", tmp_path / "p.nii", "--force")
        limn("segment", image, *(word for model in models for word in ("--model", model)), *outputs, *ONE_THREAD)
        return load(tmp_path / "out.nii", Balls.AFFINE), load(tmp_path / "p.nii", Balls.AFFINE)

    members = sorted(folds[0].glob("all.folds/*.safetensors"))
    mean = np.mean([run(member)[1] for member in members], axis=0)
    labels, probabilities = run(*members)
    assert probabilities == pytest.approx(mean, abs=1e-3) and probabilities.sum(-1) == pytest.approx(1, abs=1e-3)
    assert np.mean(labels == np.array([0, Balls.BRIGHT, Balls.DARK])[mean.argmax(-1)]) > 0.999
    assert run(folds[0] / "all.safetensors")[1] == pytest.approx(mean, abs=1e-3)


def test_mirroring_makes_the_answer_symmetric(limn, trained, tmp_path):
    axis = info(limn, trained)["mirroring"]["axes"][0]
    values, answers = Balls.case(30)[0][:, :16, :14], []
    values = np.pad(values, [(0, 0), (0, 0), (1, 1)], "edge")
    for flipped in (values, np.flip(values, axis)):
        image = save(tmp_path / "a.nii", flipped.copy(), np.diag([-1, -1, 1.25, 1]))
        outputs = ("--out", tmp_path / "out.nii", "--probabilities", tmp_path / "p.nii", "--force")
        limn("segment", image, "--model", trained, "--mirror", "on", *outputs, *ONE_THREAD)
        answers.append(load(tmp_path / "p.nii", np.diag([-1, -1, 1.25, 1])))
    assert np.flip(answers[1], axis) == pytest.approx(answers[0], abs=0.02)


def test_a_teacher_adds_cases_to_learn_from_but_none_to_score_or_submit(limn, trained, tmp_path):
    study = Balls.study(tmp_path / "study", count=1)
    for case in range(40, 44):
        save(study / f"new{case}.nii", Balls.case(case)[0], Balls.AFFINE)
    with session(limn) as ask:
        ask("open", study=str(study), labels=Balls.labels())
    said = limn("train", study, "--teacher", trained, "--out", tmp_path / "m.safetensors", *QUICK).stderr
    assert "5 cases to learn from" in said and "to validate on" not in said.replace("0 to validate on", "")
    assert [file.name for file in (study / "labels/final").glob("*.nii*")] == ["c0.nii"]


def test_a_teacher_leaves_test_images_and_held_out_patients_alone(limn, trained, tmp_path):
    for name, seed in {"Tr/sub-1_a": 60, "Tr/sub-2_a": 61, "Tr/sub-1_b": 62, "Tr/sub-2_b": 63, "Ts/sub-3": 64}.items():
        save(tmp_path / f"set/images{name}.nii", Balls.case(seed)[0], Balls.AFFINE)
        if name.endswith("a"):
            save(tmp_path / f"set/labels{name}.nii", Balls.case(seed)[1], Balls.AFFINE)
    options = ("--labels", "bright=5,dark=300", "--validation", 0.5, "--out", tmp_path / "m.safetensors", *QUICK)
    assert "2 cases to learn from and 1 to" in limn("train", tmp_path / "set", "--teacher", trained, *options).stderr


def test_a_study_holds_out_no_patient_that_may_have_been_taught(limn, trained, tmp_path):
    def held_out(name, teacher):
        for case in range(20):
            save(tmp_path / name / f"c{case:02}.nii", Balls.case(70 + case)[0], Balls.AFFINE)
        with session(limn) as ask:
            ask("open", study=str(tmp_path / name), labels=Balls.labels())
            ask("teacher", **teacher)
            for case in range(20)[:: 1 if name.endswith("forwards") else -1]:
                ask("open", study=str(tmp_path / name), case=f"c{case:02}")
                ask("paint", label="bright", voxel=[8, 8, 8], radius_mm=3)
                ask("submit")
            return {case["id"] for case in ask("cases")["cases"] if case["validation"]}

    # Without a teacher the order of the submits decides, and with one only the few that it spares can be chosen.
    assert not held_out("forwards", {}) & held_out("backwards", {})
    taught = {"path": str(trained)}
    assert held_out("taught forwards", taught) & held_out("taught backwards", taught)


def test_a_teacher_in_the_background(limn, trained, tmp_path):
    study = Balls.study(tmp_path / "study", count=1)
    save(study / "new.nii", Balls.case(50)[0], Balls.AFFINE)
    known = set(info(limn, trained)["trained_on"])
    with session(limn) as ask:
        ask("open", study=str(study), labels=Balls.labels())
        ask("teacher", path=str(shutil.copy(trained, tmp_path)))
        assert ask("learn")["model"] is None

        def has_been_taught(status):
            (file,) = study.rglob(f"*{status['versions'][-1]['id']}.safetensors")
            return len(set(info(limn, file)["trained_on"]) - known) >= 1

        assert all(version["provisional"] for version in ask.status_once("version", has_been_taught)["versions"])
        assert [case["state"] for case in ask("cases")["cases"]] == ["done", "new"]


@pytest.mark.parametrize("flair", ["flair", "fla"])
def test_a_folder_of_sequences_for_each_case(limn, tmp_path, flair):
    for case in range(2):
        values, truth = Balls.case(case)
        for gain, name in enumerate(("t1", "t1c", "t2", flair), 1):
            save(tmp_path / f"set/patient{case}/{name}.nii.gz", values * gain, Balls.AFFINE)
        save(tmp_path / f"set/patient{case}/brain_mask.nii.gz", np.ones_like(truth), Balls.AFFINE)
        save(tmp_path / f"set/patient{case}/seg.nii.gz", truth, Balls.AFFINE)
    limn("train", tmp_path / "set", "--out", tmp_path / "m.safetensors", *QUICK)
    assert info(limn, tmp_path / "m.safetensors")["channels"] == 4
    limn("segment", tmp_path / "set", "--model", tmp_path / "m.safetensors", "--out", tmp_path / "out", *ONE_THREAD)
    assert dice(load(tmp_path / "out/patient1.nii.gz", Balls.AFFINE) > 0, truth > 0) > 0.7
