"""`limn demo` without a display."""

import re
from types import SimpleNamespace

import pytest

LABELS = ["liver", "spleen", "right kidney", "left kidney", "aorta", "lesion"]


@pytest.fixture(scope="module")
def demo(limn, tmp_path_factory):
    study, scratch = tmp_path_factory.mktemp("demo") / "my study", tmp_path_factory.mktemp("scratch")
    done = limn("demo", "--dir", study, "--seconds", 5, env={"TMPDIR": str(scratch)})
    return SimpleNamespace(output=done.stdout, chatter=done.stderr, study=study, scratch=scratch)


def test_the_stages_of_each_epoch_add_up(demo):
    epochs = [line.split() for line in demo.output.splitlines() if re.match(r" +\d+ +\d+ ", line)]
    assert epochs[0][0] == "1"
    for _, _, _, _, seconds, *stages in epochs:
        assert len(stages) == 10
        assert sum(map(float, stages)) == pytest.approx(float(seconds), rel=0.02, abs=0.06)


def test_clicks_improve_the_proposals(demo):
    rows = re.findall(r"^([a-z ]+?) +([01]\.\d{3}) +([01]\.\d{3})$", demo.output, re.MULTILINE)
    dice = {name: (float(before), float(after)) for name, before, after in rows}
    assert list(dice) == [*LABELS, "mean"]
    before, after = dice["mean"]
    assert before == pytest.approx(sum(dice[label][0] for label in LABELS) / len(LABELS), abs=0.002)
    assert after > before
    assert re.search(r"^70 clicks: median \d+ ms", demo.output, re.MULTILINE)


def test_one_click_outlines_each_of_the_five_largest_structures(demo):
    dice = dict(re.findall(r"([a-z][a-z ]*) ([01]\.\d{3})", re.findall(r"before any learning:(.*)", demo.output)[0]))
    assert list(dice) == LABELS and min(float(dice[label]) for label in LABELS[:5]) >= 0.85


def test_progress_stays_out_of_the_results(demo):
    assert "no display" in demo.chatter and "%" in demo.chatter and "\r" not in demo.chatter
    assert "%" not in demo.output


def test_the_named_study_is_made_but_not_worked_on(demo):
    assert len(list(demo.study.glob("*.nii.gz"))) == 12
    assert len(list(demo.study.glob("labels/final/*"))) == 5
    assert not list(demo.study.rglob("*.safetensors"))
    assert not list(demo.scratch.iterdir())


def test_a_folder_of_other_files_is_left_alone(limn, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert str(tmp_path) in limn("demo", "--dir", tmp_path, status=1).stderr
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]
