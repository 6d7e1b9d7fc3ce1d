"""The completion script, as bash runs it."""

import re
import subprocess

import pytest


@pytest.fixture(scope="module")
def complete(limn):
    script = limn("completion", "bash").stdout
    script += 'COMP_WORDS=(limn "$@"); COMP_CWORD=$#; _limn; echo "${COMPREPLY[*]}"'
    return lambda line: subprocess.check_output(["bash", "-c", script, "bash", *line.split(" ")], text=True).split()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("tra", ["train"]),
        ("--ver", ["--version"]),
        ("model ", ["info", "list", "import", "export"]),
        ("model import model.pt --ou", ["--out"]),
        ("doctor --device c", ["cpu", "cuda"]),
        ("recipe br", ["brats"]),
        ("train demo --out ", []),  # The shell then offers files.
        ("$(exit) x", []),
    ],
)
def test_completes(complete, line, expected):
    assert sorted(complete(line)) == sorted(expected)


def test_offers_the_flags_that_the_help_names(limn, complete):
    named = re.findall(r"^ +(?:-h, +)?(--[a-z-]+)", limn("train", "--help").stdout, re.MULTILINE)
    assert len(named) > 10 and sorted(complete("train --")) == sorted(set(named))
