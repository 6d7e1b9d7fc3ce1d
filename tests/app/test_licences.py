"""The credits and licence texts that go into the packages, from the environment that runs these tests."""

import importlib
import sys
from dataclasses import replace
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def built(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "packaging/tools")
    return importlib.import_module("built")


@pytest.fixture
def build(built, tmp_path):
    return built.Build(tmp_path, Path(sys.prefix))


def ship(build, packages):
    documents = build.folder / "share/doc/limn"
    documents.mkdir(parents=True)
    importlib.import_module("licences").write(build, packages, build.folder)
    return documents


def test_a_package_with_no_libraries_has_the_credits_and_the_headers_licences(build):
    documents = ship(build, [])
    for name in ("CREDITS.md", "CITATION.cff"):
        assert (documents / name).read_bytes() == (ROOT / name).read_bytes()
    for name in ("cli11", "eigen", "nlohmann_json", "xxhash"):
        assert any((documents / "third-party" / name).iterdir()), name


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("libjpeg-turbo", "Thomas G. Lane"),
        ("libuuid", "Theodore Ts'o"),
        ("pcre2", "University of Cambridge"),
        ("pugixml", "Permission is hereby granted"),
        ("libgcc", "GCC RUNTIME LIBRARY EXCEPTION"),
        ("libfreetype6", "The FreeType Project LICENSE"),
        ("qt6-main", "GNU LESSER GENERAL PUBLIC LICENSE"),
    ],
)
def test_a_library_comes_with_its_own_notice(build, name, words):
    folder = ship(build, [build.packages[name]]) / "third-party" / name
    assert any(words.encode() in file.read_bytes() for file in folder.rglob("*") if file.is_file())


@pytest.mark.parametrize("licence", ["GPL-2.0-or-later", "GPL-3.0-only", "AGPL-3.0"])
def test_a_library_under_the_gpl_alone_is_refused(built, build, licence):
    with pytest.raises(built.PackagingError, match=f"libtiff is under {licence}"):
        ship(build, [replace(build.packages["libtiff"], licence=licence)])
