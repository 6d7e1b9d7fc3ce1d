"""`limn train`, and learning in the background, on datasets so small that a run takes seconds."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import time

import numpy as np
import pytest
from support import ONE_THREAD, Balls, dice, load, save, session

STAGES = ["wait", "transfer", "augment", "clicks", "forward", "backward", "sync", "optimizer", "validate", "save"]


def epochs(log):
    return [line for line in map(json.loads, log.read_text().splitlines()) if line["event"] == "epoch"]


def info(limn, model):
    return json.loads(limn("model", "info", model, "--json").stdout)


def segmented(limn, model, folder):
    image = save(folder / "new.nii", Balls.case(99)[0], Balls.AFFINE)
    limn("segment", image, "--model", model, "--out", folder / "found.nii", *ONE_THREAD)
    return load(folder / "found.nii", Balls.AFFINE)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "my mödel.safetensors"


@pytest.fixture
def train(limn, out):
    return lambda *options, status=0: limn("train", *options, "--out", out, *ONE_THREAD, status=status)


def test_the_log_accounts_for_each_epochs_time(limn, trained):
    first, last = log = epochs(trained.parent / "log.jsonl")
    assert (first["epoch"], last["epoch"]) == (1, 2)
    for epoch in log:
        assert sorted(epoch["stages"]) == sorted(STAGES)
        assert sum(epoch["stages"].values()) == pytest.approx(epoch["seconds"], rel=1e-3)
        assert all(epoch["stages"][stage] > 0 for stage in ("augment", "clicks", "forward", "backward", "optimizer"))
        assert epoch["samples"] >= epoch["steps"] > 0
    assert 0 < last["loss"] < first["loss"]
    model = info(limn, trained)
    assert model["steps"] == first["steps"] + last["steps"]
    assert np.mean(list(model["dice"].values())) == pytest.approx(last["dice"])


def test_the_stages_add_up_to_the_time_between_log_lines(limn, trained, out):
    slow = limn.slowed("clicks=20")
    command = [slow.path, "train", trained.parent, "--out", out, "--epochs", 2, "--log", "/dev/stdout", *ONE_THREAD]
    with subprocess.Popen(list(map(str, command)), env=slow.env, stdout=subprocess.PIPE) as run:
        (_, first), (line, second) = [(run.stdout.readline(), time.monotonic()) for _ in range(2)]
        run.stdout.read()
    assert sum(json.loads(line)["stages"].values()) == pytest.approx(second - first, rel=0.03)


def test_a_new_case_is_segmented_in_the_datasets_own_values(limn, trained, tmp_path):
    found, truth = segmented(limn, trained, tmp_path), Balls.case(99)[1]
    assert set(np.unique(found)) == {0, Balls.BRIGHT, Balls.DARK}
    for value in Balls.labels().values():
        assert dice(found == value, truth == value) > 0.9


def test_the_validation_score_is_that_of_the_held_out_case(limn, train, out, tmp_path):
    study = Balls.study(tmp_path / "study", count=4)
    with session(limn) as ask:
        ask("open", study=str(study), labels=Balls.labels())
        assert [case["id"] for case in ask("cases")["cases"] if case["validation"]] == ["c3"]
    train(study, "--epochs", 1)
    limn("segment", study / "c3.nii", "--model", out, "--out", tmp_path / "c3.nii", *ONE_THREAD)
    found, truth = load(tmp_path / "c3.nii", Balls.AFFINE), Balls.case(3)[1]
    expected = {name: dice(found == value, truth == value) for name, value in Balls.labels().items()}
    assert info(limn, out)["dice"] == pytest.approx(expected, abs=0.005)


def test_the_seed_decides_the_file(limn, trained, out):
    def digest(seed, threads):
        limn(
            "train",
            trained.parent,
            "--out",
            out,
            "--epochs",
            1,
            "--seed",
            seed,
            "--device",
            "cpu",
            "--threads",
            threads,
        )
        return hashlib.sha256(out.read_bytes()).hexdigest()

    assert digest(7, threads=2) == digest(7, threads=2)
    assert digest(7, threads=1) != digest(8, threads=1)


@pytest.mark.parametrize("seconds", [0.1, 2])
def test_a_deadline_logs_the_epoch_that_it_cuts_short(limn, train, trained, out, tmp_path, seconds):
    train(trained.parent, "--seconds", seconds, "--log", tmp_path / "log")
    assert sum(epoch["steps"] for epoch in epochs(tmp_path / "log")) == info(limn, out)["steps"] > 0


def test_resuming_carries_on(limn, train, trained, out, tmp_path):
    shutil.copy(f"{trained}.checkpoint", f"{out}.checkpoint")
    shutil.copy(trained.parent / "log.jsonl", tmp_path / "log")
    train(trained.parent, "--resume", "--epochs", 3, "--log", tmp_path / "log")
    log = epochs(tmp_path / "log")
    assert [epoch["epoch"] for epoch in log] == [1, 2, 3]
    assert log[2]["loss"] < 0.6 * log[0]["loss"]
    assert info(limn, out)["steps"] == sum(epoch["steps"] for epoch in log)

    before = out.read_bytes()
    others = Balls.dataset(tmp_path / "others", labels={"liver": Balls.BRIGHT, "dark": Balls.DARK})
    assert "other labels" in train(others, "--resume", status=1).stderr
    shutil.copy(trained, f"{out}.checkpoint")
    assert "not a checkpoint" in train(trained.parent, "--resume", status=1).stderr
    assert out.read_bytes() == before


@pytest.mark.parametrize("cache_rate", [1, 0])
def test_a_stopped_and_resumed_run_ends_with_the_weights_of_an_unbroken_one(
    limn, train, trained, out, tmp_path, cache_rate
):
    again = (trained.parent, "--cache-rate", cache_rate)
    options = (*again, "--validation", 0, "--lr", 0.005, "--batch-size", 3)
    train(*options, "--epochs", 3, "--seed", 5)
    unbroken = info(limn, out)

    slow = limn.slowed("clicks=2")
    command = [slow.path, "train", *options, "--epochs", 3, "--seed", 5, "--out", out, "--log", tmp_path / "log"]
    os.mkfifo(tmp_path / "log")
    with subprocess.Popen([*map(str, command), *ONE_THREAD], env=slow.env) as run, (tmp_path / "log").open() as log:
        log.readline()
        run.terminate()
        log.read()
    assert info(limn, out)["steps"] < unbroken["steps"]
    train(*again, "--resume")
    assert info(limn, out) == unbroken


def test_a_checkpoint_remembers_which_cases_and_labels_count(train, out, tmp_path):
    study = Balls.study(tmp_path / "study", count=4, drawn=lambda seed, value: seed < 2 or value != Balls.DARK)
    train(study, "--epochs", 1, "--batch-size", 1, "--validation", 0.9, "--empty-labels", "absent")
    said = train(study, "--resume", "--epochs", 2).stderr
    assert "and 3 to validate" in said and "Warning" not in said
    said = train(study, "--resume", "--epochs", 3, "--validation", 0, "--empty-labels", "auto").stderr
    assert "and 0 to validate" in said and "2 of the cases lack a label" in said and "not those of the" in said

    checkpoint = out.with_name(f"{out.name}.checkpoint")
    whole = checkpoint.read_bytes()
    checkpoint.write_bytes(whole.replace(rb"size\":1", rb"size\":2", 1))
    assert f"{checkpoint}: is damaged" in train(study, "--resume", status=1).stderr
    unchecked = whole.replace(b"limn.checksum", b"limn.anything", 1)  # As a checkpoint of format 1 is.
    for damage in (rb"size\":0", rb"size\":x", rb"size\" 1"):
        checkpoint.write_bytes(unchecked.replace(rb"size\":1", damage, 1))
        assert f"{checkpoint}: cannot be resumed: its options" in train(study, "--resume", status=1).stderr


def test_patience_ends_a_run_that_no_longer_gains(train, trained, tmp_path):
    said = train(
        trained.parent,
        "--init",
        trained,
        "--validation",
        0.25,
        "--epochs",
        999,
        "--patience",
        1,
        "--log",
        tmp_path / "log",
    ).stderr
    assert "Stopped early" in said and len(epochs(tmp_path / "log")) < 999
    assert float(re.search(r"Before the first step, Dice is (\S+)\.", said)[1]) > 0.9


def test_no_case_is_held_out_that_an_ancestor_learned_from(limn, train, trained, out, tmp_path):
    def held_out(*options):
        return int(re.search(r"and (\d+) to validate", train(*options, "--epochs", 1).stderr)[1])

    assert held_out(trained.parent, "--validation", 0) == 0
    shutil.copy(out, parent := tmp_path / "parent.safetensors")
    renamed = Balls.study(tmp_path / "renamed", count=4, name="other{}")
    assert held_out(renamed, "--validation", 0.9) == 3
    assert held_out(renamed, "--validation", 0.9, "--init", parent) == 0
    assert "learned from 4 of these 4" in limn("evaluate", renamed, "--model", out, "--clicks", 0, *ONE_THREAD).stderr
    assert b"other1" not in out.read_bytes()


def test_a_model_that_does_not_fit_the_cases_is_noticed_before_the_first_step(train, trained, tmp_path):
    dataset = Balls.dataset(tmp_path / "dataset", count=1, labels={"bright": Balls.BRIGHT, "other": Balls.DARK})
    image = Balls.case(0)[0]
    save(dataset / "imagesTr/c0.nii", np.where(np.indices(image.shape)[0] < 3, -1000, image - 300), Balls.AFFINE)
    said = train(dataset, "--init", trained, "--seconds", 0.1).stderr
    assert "will learn these anew" in said and 'forget them: "dark"' in said
    save(dataset / "imagesTr/c0.nii", np.stack([image, image], -1), Balls.AFFINE)
    assert f"{trained}: takes 1 channel" in train(dataset, "--init", trained, status=1).stderr


def test_a_label_that_is_not_annotated_is_left_out_and_an_absent_one_counts(limn, train, out, tmp_path):
    study = Balls.study(tmp_path / "study", count=8, drawn=lambda seed, value: seed < 2 or value != Balls.DARK)
    dark = Balls.case(99)[1] == Balls.DARK
    options = (study, "--epochs", 2, "--validation", 0, "--log", tmp_path / "log")
    assert "6 of the cases lack a label" in train(*options).stderr
    assert dice(segmented(limn, out, tmp_path) == Balls.DARK, dark) > 0.85
    left_out = epochs(tmp_path / "log")[-1]["loss"]
    train(*options, "--empty-labels", "absent")  # Now the cases contradict each other, and no model fits them all.
    assert epochs(tmp_path / "log")[-1]["loss"] > left_out + 0.15


def test_fine_tuning_matches_labels_by_name(limn, train, trained, out, tmp_path):
    # With the values swapped and a single step taken, the balls keep their names.
    swapped = Balls.dataset(tmp_path / "swapped", labels={"Dark": Balls.BRIGHT, "bright": Balls.DARK})
    train(swapped, "--init", trained, "--seconds", 0.1)
    assert info(limn, out)["ancestry"] == [*info(limn, trained)["ancestry"], info(limn, trained)["id"]]
    starter = json.loads(limn("model", "info", "--json").stdout)
    assert info(limn, trained)["ancestry"] == [*starter["ancestry"], starter["id"]]
    found, truth = segmented(limn, out, tmp_path), Balls.case(99)[1]
    assert dice(found == Balls.DARK, truth == Balls.BRIGHT) > 0.8
    assert dice(found == Balls.BRIGHT, truth == Balls.DARK) > 0.8


def test_bad_cases_are_named_and_left_out(train, tmp_path):
    dataset = Balls.dataset(tmp_path / "dataset", count=7)
    image, truth = Balls.case(0)
    save(dataset / "imagesTr/c0.nii", np.stack([image, image], -1), Balls.AFFINE)
    (dataset / "imagesTr/c1.nii").write_text("no image")
    save(dataset / "labelsTr/c2.nii", truth[1:], Balls.AFFINE)
    (dataset / "labelsTr/c3.nii").unlink()
    save(dataset / "labelsTr/c4.nii", 0 * truth, Balls.AFFINE)  # Nothing to find is no fault.
    said = train(dataset, "--epochs", 1, "--validation", 0).stderr.replace(str(tmp_path), "")
    assert [case for case in range(7) if f"c{case}" in said] == [0, 1, 2, 3], said


def test_with_no_usable_case_nothing_is_written(train, out, tmp_path):
    dataset = Balls.dataset(tmp_path / "dataset", count=1)
    (dataset / "imagesTr/c0.nii").write_text("no image")
    assert "c0.nii" in train(dataset, status=1).stderr
    assert not list(tmp_path.glob(out.name + "*"))


def test_wrong_usage(train, trained, out):
    for options in ("--epochs 0", "--seconds nan", "--epochs 1 --seconds 1", "--recipe best", "--validation 1"):
        assert options.split()[0] in train(trained.parent, *options.split(), status=2).stderr
    assert "DATASET" in train(status=2).stderr
    assert not out.exists()


def test_a_wrong_path_is_named_before_any_training(limn, train, trained, out, tmp_path):
    assert "nowhere" in train(tmp_path / "nowhere", status=1).stderr
    assert "nowhere" in train(trained.parent, "--init", tmp_path / "nowhere", status=1).stderr
    assert "nowhere" in train(trained.parent, "--log", tmp_path / "nowhere/log", status=1).stderr
    assert "is a folder" in limn("train", trained.parent, "--out", tmp_path, status=1).stderr
    assert not out.exists()


def test_the_starter_recipe_needs_no_data(limn, train, out, tmp_path):
    train("--recipe", "starter", "--seconds", 0.1)
    model = info(limn, out)
    assert (model["recipe"], model["labels"], model["licence"]) == ("starter", [], "Apache-2.0")
    assert model["steps"] > 0 and out.stat().st_size <= 8e6
    with session(limn, "--model", out) as ask:
        ask("open", image=save(tmp_path / "new.nii", Balls.case(0)[0], Balls.AFFINE), labels={"anything": 1})
        assert ask("click", label="anything", voxel=[8, 8, 8])["changed"] > 0
