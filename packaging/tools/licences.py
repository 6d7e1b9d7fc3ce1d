"""The licences of other people's code that is shipped with Limn."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from built import PACKAGING, Build, Package, PackagingError

# These are headers, so they are part of the program itself. ITK's headers bring in Eigen's.
COMPILED_IN = ("cli11", "eigen", "nlohmann_json", "xxhash")
# Where a package's texts are with another of its family.
TEXTS_WITH = {"libfreetype6": "freetype"}
# Where a package's text lacks the library's own notice, which one of its other files holds.
NOTICE_IN = {
    "libjpeg-turbo": "share/doc/libjpeg-turbo/README.ijg",
    "libuuid": "include/uuid/uuid.h",
    "pcre2": "share/doc/pcre2/LICENCE.md",
    "pugixml": "include/pugixml.hpp",
}
PUBLIC_DOMAIN = ("libsqlite",)
# With no exception and no other choice. The environment has such libraries, like the FFTW of ITK's Fourier filters.
ONLY_GPL = re.compile(r"A?GPL-[\d.]+(-only|-or-later)?")

INTRODUCTION = """\
# Third-party software

These packages are conda-forge's builds, and each folder here has one's licence. The conda-forge feedstock of a package
names the source that it was built from. The libraries are loaded at run time, so you can replace them.

| Package | Version | Licence |
|---|---|---|
"""


def texts_of(build: Build, name: str) -> list[Path]:
    unpacked = build.packages[TEXTS_WITH.get(name, name)].unpacked
    if not (unpacked / "info").is_dir():
        raise PackagingError(
            f"the licence of {name} is no longer in conda's package cache. "
            f"Delete {build.environment} and run this again."
        )
    texts = [folder for folder in (unpacked / "info/licenses", unpacked / "share/licenses") if folder.is_dir()]
    if not texts and name not in PUBLIC_DOMAIN:
        raise PackagingError(f"{name} has no licence text. Name the package that has it in {__file__}.")
    return texts


def write(build: Build, shipped: Iterable[Package], prefix: Path) -> None:
    folder = prefix / "share/doc/limn/third-party"
    packages = sorted({*shipped, *(build.packages[name] for name in COMPILED_IN)}, key=lambda package: package.name)
    for package in packages:
        if ONLY_GPL.fullmatch(package.licence):
            raise PackagingError(f"{package.name} is under {package.licence}, so Limn cannot be shipped with it.")
    folder.mkdir()
    for name in ("CITATION.cff", "CREDITS.md"):
        shutil.copyfile(PACKAGING.parent / name, folder.parent / name)
    for package in packages:
        for texts in texts_of(build, package.name):
            shutil.copytree(texts, folder / package.name, dirs_exist_ok=True)
        if package.name in NOTICE_IN:
            shutil.copy(build.environment / NOTICE_IN[package.name], folder / package.name)
    if any("GPL-3" in package.licence for package in packages):  # They only add to its text, and leave it out.
        shutil.copy(texts_of(build, "ld_impl_linux-64")[0] / "COPYING3", folder / "GPL-3.0.txt")
    rows = (f"| {package.name} | {package.version} | {package.licence} |\n" for package in packages)
    (folder / "README.md").write_text(INTRODUCTION + "".join(rows))
