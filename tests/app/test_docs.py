"""The manual's links lead somewhere, and it names the same commands, options and variables as the program."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [
    *(ROOT / name for name in ("README.md", "CONTRIBUTING.md", "CREDITS.md")),
    *sorted((ROOT / "docs").rglob("*.md")),
]
REFERENCE = (ROOT / "docs/reference/commands.md").read_text("utf-8")
FENCED = re.compile(r"^```.*?\n(.*?)^```", re.DOTALL | re.MULTILINE)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z]+(?:-[a-z]+)*", text))


def prose_of(page):
    return FENCED.sub("", page.read_text("utf-8"))


def code_in(page):
    """Each line of a block, joined where it is continued, and each span."""
    blocks = "".join(FENCED.findall(page.read_text("utf-8"))).replace("\\\n", " ")
    return blocks.splitlines() + [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose_of(page))]


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def section(heading):
    found = re.search(rf"^## {heading}\n(.*?)(?=^## |\Z)", REFERENCE, re.DOTALL | re.MULTILINE)
    assert found, f"commands.md has no section {heading}"
    return found[1]


@pytest.fixture(scope="module")
def options(limn):
    """What --help offers, by command. The program itself has the empty name."""
    found, waiting = {}, [""]
    while waiting:
        command = waiting.pop()
        text = limn(*command.split(), "--help").stdout
        found[command] = flags_in(" ".join(re.findall(r"^ {2,10}(?:-\w, +)?(--\S+)", text, re.MULTILINE)))
        listed = re.findall(r"^  ([a-z]+)  ", text.partition("COMMANDS:")[2], re.MULTILINE)
        waiting += [f"{command} {name}".strip() for name in listed]
    assert "--epochs" in found["train"] and "--out" in found["model import"]
    return found


@each_page
def test_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?![a-z]+:)([^)\s]+)\)", prose_of(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []


def test_the_reference_has_each_command_with_its_own_options(options):
    shared = flags_in(section("Options of every command"))
    assert options[""] <= shared
    commands = {name for name in options if name and not any(other.startswith(name + " ") for other in options)}
    assert set(re.findall(r"^## `limn (.+)`", REFERENCE, re.MULTILINE)) == commands
    for command in commands:
        text = FENCED.sub("", section(f"`limn {command}`"))
        assert options[command] - shared <= flags_in(text), command
        assert flags_in(" ".join(re.findall(r"^\| (`.*?) \|", text, re.MULTILINE))) <= options[command], command


@each_page
def test_options_that_a_page_names_exist(options, page):
    scripts = "".join((ROOT / name).read_text("utf-8") for name in ("run", ".ci/lint", "tests/gpu/proof/__main__.py"))
    anywhere = set().union(*options.values()) | flags_in(scripts)
    longest_first = sorted(filter(None, options), key=len, reverse=True)
    unknown = []
    for code in code_in(page):
        if code.startswith("--"):
            unknown += flags_in(code) - anywhere
        for words in re.findall(r"(?:^|(?<!--name)[\s/])limn ([^#|;&]*)", code):
            command = next((name for name in longest_first if f"{words} ".startswith(f"{name} ")), "open")
            unknown += [f"limn {command} {flag}" for flag in flags_in(words) - options[command] - options[""]]
    assert unknown == []


def test_the_reference_has_each_variable_that_the_program_reads():
    sources = [file for layer in ("app", "engine", "render", "ui") for file in (ROOT / layer).rglob("*.cpp")]
    reading = re.compile(r'(?:[gs]etenv|environmentVariable|isSet|xdgFolder|qEnvironmentVariable\w*)\("(\w+)"')
    used = {name for file in sources for name in reading.findall(file.read_text("utf-8"))}
    assert "LIMN_ANNOTATOR" in used
    assert used <= set(re.findall(r"`(\w+)`", section("Environment variables")))
