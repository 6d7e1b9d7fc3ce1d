"""A folder that holds Limn and all that it loads, and runs from anywhere."""

import shutil
from pathlib import Path

import licences
from built import PACKAGING, Build, PackagingError

# Loaded by name at run time, so `ldd` does not list them. LibTorch's linear algebra for CUDA is large, and unused.
PLUGINS = (
    "platforms/libqoffscreen.so",
    "platforms/libqxcb.so",
    "platforms/libqwayland.so",
    "platforminputcontexts/*.so",
    "platformthemes/libqxdgdesktopportal.so",
    "iconengines/libqsvgicon.so",
    "imageformats/libqsvg.so",
    "wayland-decoration-client/libbradient.so",
    "wayland-shell-integration/libxdg-shell.so",
)
LOADED_LATE = (
    *(f"libmkl_{kind}.so.?" for kind in ("def", "mc3", "avx2", "avx512", "vml_*")),
    "libXcursor.so.?",
    "libcaffe2_nvrtc.so",
    "libcudnn_*.so.?",
    "libnvrtc.so.??",
    "libnvrtc-builtins.so.??.?",
)
# Where each goes in share/limn/bundled. app/wiring/BundledData.cpp tells the libraries.
DATA = {
    "share/dcmtk-*/dicom.dic": "dcmtk/dicom.dic",
    "share/dcmtk-*/csmapper": "dcmtk/csmapper",
    "share/dcmtk-*/esdb": "dcmtk/esdb",
    "share/X11/xkb": "xkb",
    "share/X11/locale": "locale",
    "etc/fonts/conf.d": "font-rules",
    **{f"fonts/{name}.ttf": f"fonts/{name}.ttf" for name in ("DejaVuSans", "Ubuntu-R", "Ubuntu-M", "Ubuntu-B")},
}


def is_bundle(folder: Path) -> bool:
    return (folder / "share/limn/bundled").is_dir()


def find_all(folder: Path, pattern: str) -> list[Path]:
    if found := sorted(folder.glob(pattern)):
        return found
    raise PackagingError(f"{folder} has no {pattern}")


def contents(build: Build) -> dict[Path, Path]:
    """Each file of the environment that is needed, by its place in the bundle."""
    environment = build.environment
    late = [file for pattern in PLUGINS for file in find_all(environment / "lib/qt6/plugins", pattern)]
    late += [file for pattern in LOADED_LATE for file in (environment / "lib").glob(pattern)]
    files = {file.relative_to(environment): file for file in {*late, *build.libraries_of(build.program, *late)}}
    for pattern, name in DATA.items():
        source, place = find_all(environment, pattern)[-1].resolve(), Path("share/limn/bundled", name)
        inside = [file for file in source.rglob("*") if file.is_file()] if source.is_dir() else [source]
        files |= {place / file.relative_to(source): file for file in inside}
    return files


def write(build: Build, folder: Path) -> None:
    build.install(folder)
    files = contents(build)
    for place, file in files.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / place)
    shutil.copyfile(PACKAGING / "desktop/fonts.conf", folder / "share/limn/bundled/fonts.conf")
    (folder / "bin/qt.conf").write_text("[Paths]\nPrefix = ..\nPlugins = lib/qt6/plugins\n")
    licences.write(build, map(build.owner_of, files.values()), folder)
