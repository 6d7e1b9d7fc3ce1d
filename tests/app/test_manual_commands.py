"""The commands on the researchers' pages work as they are written, in their order, on tiny datasets."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import ONE_THREAD, Balls, session

PAGES = Path(__file__).resolve().parents[2] / "docs/researchers"
OUTPUT_OPTIONS = ("--out", "--log", "--trace", "--sheet", "--csv", "--report", "--tensorboard")
SHORT_LENGTHS = {"--epochs": "1", "--seconds": "0.5"}


def commands_of(page):
    """The arguments of each `limn` line in the page's sh blocks, but for those that open the window."""
    blocks = re.findall(r"^```sh\n(.*?)^```", (PAGES / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)
    lines = [shlex.split(line, comments=True) for line in "".join(blocks).replace("\\\n", " ").splitlines()]
    return [words[1:] for words in lines if words[:1] == ["limn"] and words[1] != "open"]


def shortened(training):
    """The same training, for a moment and on one thread."""
    words = [SHORT_LENGTHS.get(before, word) for before, word in zip(["", *training], training, strict=False)]
    if SHORT_LENGTHS.keys().isdisjoint(words):
        words += ["--seconds", SHORT_LENGTHS["--seconds"]]
    return [*words, *ONE_THREAD]


def has_content(path):
    return any(path.iterdir()) if path.is_dir() else path.is_file() and path.stat().st_size > 0


def follow(limn, page, folder):
    commands = commands_of(page)
    assert commands, f"{page} has no command to run"
    for words in commands:
        limn(*(shortened(words) if words[0] == "train" else words), cwd=folder)
        outputs = [words[words.index(option) + 1] for option in OUTPUT_OPTIONS if option in words]
        assert [name for name in outputs if not has_content(folder / name)] == [], shlex.join(words)


@pytest.fixture
def folder(tmp_path):
    """The data that the pages take for granted. Five cases are the fewest for five folds."""
    dataset = Balls.dataset(tmp_path / "Task04_Hippocampus", count=5)
    Balls.dataset(tmp_path / "hippocampus-test", count=2)
    shutil.copytree(dataset / "labelsTr", tmp_path / "nnunet-predictions")
    return tmp_path


@pytest.mark.parametrize("page", ["research-guide.md", "training.md"])
def test_pages_that_train_and_then_fine_tune_on_a_study(limn, folder, page):
    with session(limn) as ask:
        ask("open", study=str(Balls.study(folder / "my-study", count=2)), labels=Balls.labels())
    follow(limn, page, folder)


@pytest.mark.parametrize("page", ["evaluating.md", "exporting.md"])
def test_pages_that_start_from_a_trained_model(limn, trained, folder, page):
    shutil.copy(trained, folder / "hippocampus.safetensors")
    follow(limn, page, folder)


@pytest.mark.parametrize("page", ["runs.md", "diagnosing.md"])
def test_pages_that_follow_a_training(limn, folder, page):
    follow(limn, page, folder)
