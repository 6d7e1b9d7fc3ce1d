"""Learning in the background, with the real trainer, on studies so small that an epoch takes a moment."""

import os
import resource
import signal
from pathlib import Path

import numpy as np
import pytest
from support import Balls, dice, load, save, session


def learned(status):
    return status["model"] is not None and any((v["dice"] or 0) > 0.9 and v["promoted"] for v in status["versions"])


def proposal(ask, study, case, folder):
    """Dice of the bright and the dark ball."""
    ask("open", study=str(study), case=f"c{case}")
    ask("propose")
    ask("save", path=str(folder / "proposal.nii"))
    ask("undo")
    found, truth = load(folder / "proposal.nii", Balls.AFFINE), Balls.case(case)[1]
    return [dice(found == value, truth == value) for value in Balls.labels().values()]


def paint(ask, name, where):
    ask("paint", label=name, voxel=np.argwhere(where).mean(0).round().tolist(), radius_mm=4)


def trainer_of(ask):
    tasks = Path(f"/proc/{ask.process.pid}/task").iterdir()
    (child,) = (pid for task in tasks for pid in (task / "children").read_text().split())
    return int(child)


def test_the_first_case_gives_a_provisional_model(limn, tmp_path):
    study = Balls.study(tmp_path / "study", count=0, unlabelled=2)
    with session(limn) as ask:
        ask("open", study=str(study), case="c0", labels=Balls.labels())
        assert ask("learn")["state"] == "waiting"
        ask("propose", ok=False)
        for name, value in Balls.labels().items():
            paint(ask, name, Balls.case(0)[1] == value)
        ask("submit")
        ask.status_once("version", lambda status: len(status["versions"]) >= 2)
        status = ask("learn", on=False)
        assert not status["learning"] and all(v["promoted"] and v["provisional"] for v in status["versions"])
        assert status["model"] == status["versions"][-1]["id"]
        assert "mm" in status["plan"]
        assert min(proposal(ask, study, 1, tmp_path)) > 0.6


def test_accepted_proposals_give_no_dice_and_hold_no_version_back(limn, trained, tmp_path):
    study = Balls.study(tmp_path / "study", count=0, unlabelled=12)
    for case in range(12):  # Scans that the model has not learned from, so that they may be held out.
        save(study / f"c{case}.nii", Balls.case(100 + case)[0], Balls.AFFINE)
    with session(limn) as ask:
        ask("open", study=str(study), labels=Balls.labels())
        ask("import_model", path=str(trained))
        ask("propose")
        assert [ask("submit", next=True)["proposal_changed"] for _ in range(12)] == [0] * 12
        assert [case["validation"] for case in ask("cases")["cases"]].count(True) == 2
        ask("learn")
        imported, *_, newest = ask.status_once("version")["versions"]
        assert (imported["proposals"], imported["proposal_changed"]) == (12, 0)
        assert newest["promoted"] and newest["provisional"] and imported["dice"] is None and newest["dice"] is None
        assert (newest["validation_cases"], newest["dice_cases"]) == (2, 0)


def test_corrupted_cases_do_not_put_a_worse_model_live(limn, tmp_path):
    good, bad = 4, 12
    study = Balls.study(tmp_path / "study", count=good, unlabelled=bad + 1)
    with session(limn) as ask:
        ask("open", study=str(study), labels=Balls.labels())
        ask("learn")
        ask.status_once("version", learned)
        ask("learn", on=False)
        before = proposal(ask, study, good + bad, tmp_path)

        # The dark ball is drawn as a bright one. Three of these are held out, and outnumber the good one.
        for case in range(good, good + bad):
            ask("open", study=str(study), case=f"c{case}")
            for value in Balls.labels().values():
                paint(ask, "bright", Balls.case(case)[1] == value)
            ask("absent", label="dark")
            ask("submit")
        ask("learn")
        status = ask.status_once("version", lambda status: status["versions"][-1]["fallen_label"])
        assert not status["versions"][-1]["promoted"] and status["versions"][-1]["validation_cases"] == 3
        live = next(version for version in status["versions"] if version["id"] == status["model"])
        assert live["validation_cases"] == 3 and not live["stale"]
        ask("learn", on=False)
        assert min(np.subtract(proposal(ask, study, good + bad, tmp_path), before)) > -0.1


@pytest.mark.parametrize(("sent", "incident"), [(signal.SIGKILL, "was killed"), (signal.SIGSTOP, "was suspended")])
def test_the_trainer_comes_back_from_its_checkpoint(limn, tmp_path, sent, incident):
    study = Balls.study(tmp_path / "study", count=2, unlabelled=1)
    with session(limn) as ask:
        ask("open", study=str(study), case="c2", labels=Balls.labels())
        ask("learn")
        ask.status_once("epoch")
        paint(ask, "dark", Balls.case(2)[1] == Balls.DARK)
        ask("save", path=str(tmp_path / "before.nii"))
        os.kill(trainer_of(ask), sent)
        status = ask.status_once("restart")
        assert status["restarts"] == 1 and incident in status["incident"]
        last = status["versions"][-1]["id"]
        status = ask.status_once("version")
        assert next(v["steps"] for v in status["versions"] if v["id"] > last) > status["versions"][0]["steps"]
        ask("save", path=str(tmp_path / "after.nii"))
        trainer = trainer_of(ask)
    assert (tmp_path / "before.nii").read_bytes() == (tmp_path / "after.nii").read_bytes()
    assert not Path(f"/proc/{trainer}").exists()


def tells_of_memory(reply):
    """The heap decides whether it runs out in reading a case, which is left out, or later, which restarts."""
    return any(told in str(reply.get("notices")) for told in ("does not fit in this machine", "out of memory"))


def test_running_out_of_memory_and_many_restarts_leave_nothing_behind(limn, tmp_path):
    study = Balls.study(tmp_path / "study", count=2, unlabelled=1)
    save(study / "large.nii", np.pad(Balls.case(0)[0], 100, "edge"), Balls.AFFINE)
    with session(limn) as ask:
        process = Path(f"/proc/{ask.process.pid}")
        ask("open", study=str(study), case="large", labels=Balls.labels())
        ask("paint", label="dark", voxel=[108, 108, 108], radius_mm=4)
        ask("click", label="bright", voxel=[108, 104, 108])  # It waits for the model, whose file is open meanwhile.
        ask("undo")
        before = [len(list((process / kind).iterdir())) for kind in ("fd", "task")]
        ask("learn")
        ask.status_once("epoch")
        trainer = trainer_of(ask)
        size = int(Path(f"/proc/{trainer}/statm").read_text().split()[0]) * resource.getpagesize()
        resource.prlimit(trainer, resource.RLIMIT_AS, (size + (16 << 20),) * 2)
        if not tells_of_memory(ask("submit")):
            ask.status_once("epoch", tells_of_memory)
        for _ in range(10):
            ask("learn")
            ask("learn", on=False)
        assert not any((task / "children").read_text() for task in (process / "task").iterdir())
        assert [len(list((process / kind).iterdir())) for kind in ("fd", "task")] == before
        assert ask("click", label="bright", voxel=[108, 104, 108])["changed"] > 0


def test_a_label_added_later_costs_the_others_nothing(limn, tmp_path):
    study = Balls.study(tmp_path / "study", count=4, unlabelled=2, drawn=lambda _, value: value == Balls.BRIGHT)
    with session(limn) as ask:
        ask("open", study=str(study), case="c4", labels={"bright": Balls.BRIGHT})
        ask("learn")
        ask.status_once("version", learned)
        ask("open", study=str(study), case="c4", labels=Balls.labels())
        added = ask("status")["versions"][-1]["id"]
        paint(ask, "dark", Balls.case(4)[1] == Balls.DARK)
        ask("submit")
        status = ask.status_once(
            "version", lambda status: sum(v["training_cases"] == 4 for v in status["versions"]) >= 3
        )
        assert all(v["dice"] > 0.85 for v in status["versions"] if v["id"] > added)
        ask("learn", on=False)
        bright, dark = proposal(ask, study, 5, tmp_path)
        assert bright > 0.85 and dark > 0.7


def test_learning_rests_and_a_strange_case_is_the_least_sure(limn, tmp_path):
    study = Balls.study(tmp_path / "study", count=4, unlabelled=3)
    save(study / "c5.nii", np.random.default_rng(0).normal(300, 90, Balls.SHAPE).astype(np.float32), Balls.AFFINE)
    (study / ".limn/models").mkdir(parents=True)
    (study / ".limn/models/learning.checkpoint").write_text("damaged")
    with session(limn) as ask:
        ask("open", study=str(study), labels=Balls.labels())
        ask("learn")
        rested = ask.status_once("rest")
        assert rested["state"] == "resting" and rested["learning"] and learned(rested)
        assert {Path(v["file"]) for v in rested["versions"]} == set(study.glob(".limn/models/v*"))
        ask("order")
        ask.status_once("ranking")
        assert ask("cases")["cases"][0]["id"] == "c5"
        ask("propose")
        ask("submit")
        assert ask.status_once("epoch")["steps"] > rested["steps"]
