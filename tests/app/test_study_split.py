"""No patient is both trained on and held out, whatever the order of events."""

import shutil

from support import ONE_THREAD, Balls, session


def held_out(ask):
    return [case["id"] for case in ask("cases")["cases"] if case["validation"]]


def test_a_table_that_arrives_while_the_study_is_open_is_heeded(limn, tmp_path):
    study = Balls.study(tmp_path, 4, unlabelled=1)
    with session(limn) as ask:
        ask("open", study=str(study), case="c4", labels=Balls.labels())
        assert held_out(ask) == ["c3"]
        (study / "Patients.csv").write_text("c0,P1\nc3,P1\n")
        assert '"c3" is not held out' in ask("submit")["notices"][0]
        assert held_out(ask) == ["c4"]


def test_a_fault_in_the_table_is_told_and_keeps_learning_from_starting(limn, tmp_path):
    study = Balls.study(tmp_path / "study", 2)
    (study / "patients.csv").write_text("case,patient\nc0,\nc1,\n")
    model = tmp_path / "model.safetensors"
    assert "patients.csv" in limn("train", study, "--out", model, *ONE_THREAD, status=1).stderr
    with session(limn) as ask:
        assert "patients.csv" in ask("open", study=str(study), labels=Balls.labels())["notices"][0]
        assert "patients.csv" in ask("learn", ok=False)["error"]
        (study / "patients.csv").write_text("case,patient\nc0,1\nc1,2\n")
        assert ask("learn")["learning"]


def test_a_patient_stays_in_training_when_the_trained_image_has_gone(limn, tmp_path):
    study = Balls.study(tmp_path, 3, unlabelled=2)
    (study / "patients.csv").write_text("c0,P1\nc1,P2\nc2,P3\nc3,P1\nc4,P4\n")
    with session(limn) as ask:
        ask("open", study=str(study), labels=Balls.labels())
    (study / "c0.nii").unlink()
    with session(limn) as ask:
        for case in ("c3", "c4"):
            ask("open", study=str(study), case=case)
            ask("submit")
        assert held_out(ask) == ["c4"]


def test_a_scan_under_two_names_stays_on_one_side(limn, tmp_path):
    study = Balls.study(tmp_path, 3, unlabelled=1)
    limn("convert", study / "c0.nii", study / "again.mha")
    shutil.copy(study / "c1.nii", study / "copy.nii")
    with session(limn) as ask:
        for case in ("c0", "again", "copy", "c3"):
            ask("open", study=str(study), case=case, labels=Balls.labels())
            ask("submit")
        assert held_out(ask) == ["c3"]


def test_an_imported_models_training_cases_are_not_held_out_even_after_a_conversion(limn, trained, tmp_path):
    study = tmp_path / "study"
    limn("convert", trained.parent, study, "--layout", "nnunet")
    assert "learned from 3 of these 4" in limn("evaluate", study, "--model", trained, "--clicks", 0, *ONE_THREAD).stderr
    held = set()
    for place in range(4):  # Each case in turn is the fourth, which a study holds out.
        study = Balls.study(tmp_path / str(place), 4)
        for file in study.rglob(f"c{place}.nii"):
            file.rename(file.with_name(f"last{place}.nii"))
        with session(limn) as ask:
            ask("open", study=str(study), labels=Balls.labels())
            assert held_out(ask) == [f"last{place}"]
            ask("import_model", path=str(trained))
            held.update(held_out(ask))
    assert len(held) == 1
