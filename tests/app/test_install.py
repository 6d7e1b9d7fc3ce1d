"""An installation of this build, moved away from where it was made."""

import json
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from support import ONE_THREAD, Balls

SHIP = Path(__file__).resolve().parents[2] / "packaging/tools/ship.py"


def install(limn, prefix):
    command = [sys.executable, SHIP, "install", Path(limn.path).parents[1], sys.prefix, prefix]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def run_bare(*command, **variables):
    return subprocess.run(command, env=variables, capture_output=True, encoding="utf-8", check=True)


@pytest.fixture(scope="module")
def prefix(limn, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    stale = folder / "first/lib/limn/share/limn/bundled/from an earlier release"
    stale.mkdir(parents=True)
    done = install(limn, folder / "first")
    assert done.returncode == 0 and not stale.exists(), done.stderr
    yield (folder / "first").rename(folder / "my 100% ünusual apps")
    shutil.rmtree(folder)  # It is over a gigabyte.


def test_it_trains_with_an_empty_environment_and_only_its_own_libraries(prefix, tmp_path):
    train = ("train", Balls.dataset(tmp_path), "--out", tmp_path / "model", "--epochs", "1", *ONE_THREAD)
    loaded = run_bare(prefix / "bin/limn", *train, LD_DEBUG="libs", HOME=tmp_path).stderr
    assert (tmp_path / "model").exists() and str(prefix) in loaded and sys.prefix not in loaded
    report = json.loads(run_bare(prefix / "bin/limn", "doctor", "--json").stdout)
    assert report["starter_model"].startswith(str(prefix))
    assert Path(report["starter_model"]).with_name("NOTICE.md").is_file()


def test_every_plugin_finds_its_libraries(prefix):
    plugins = list((prefix / "lib/limn/lib/qt6/plugins").rglob("*.so"))
    listing = run_bare(shutil.which("ldd"), *plugins).stdout
    assert len(plugins) > 5 and "not found" not in listing and sys.prefix not in listing


def test_its_fonts_are_found(prefix, tmp_path):
    bundled = prefix / "lib/limn/share/limn/bundled"
    variables = {"FONTCONFIG_FILE": bundled / "fonts.conf", "FONTCONFIG_PATH": bundled, "HOME": tmp_path}
    found = run_bare(f"{sys.prefix}/bin/fc-match", "--format=%{file}", "Ubuntu", **variables)
    assert not found.stderr and found.stdout.endswith("bundled/fonts/Ubuntu-R.ttf")


def test_dicom_is_read_with_its_own_dictionary(prefix, data):
    dictionary = prefix / "lib/limn/share/limn/bundled/dcmtk"
    command = (prefix / "bin/limn", "info", data / "formats/dicom/mr_jpeg")
    run_bare(*command)
    hidden = dictionary.rename(dictionary.with_name("hidden"))
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        run_bare(*command)
    hidden.rename(dictionary)
    assert "dictionary" in refusal.value.stderr


def test_the_menu_entry_follows_a_move(prefix, tmp_path):
    subprocess.run([prefix / "lib/limn/bin/limn-desktop-setup", tmp_path], check=True)
    entry = (tmp_path / "share/applications/limn.desktop").read_text().splitlines()
    assert [line for line in entry if line.startswith("Exec=")] == [
        f'Exec="{prefix.parent}/my 100%% ünusual apps/lib/limn/bin/limn" %f'
    ]
    assert run_bare(tmp_path / "bin/limn", "--version").stdout.startswith("limn ")
    assert "_limn" in (tmp_path / "share/bash-completion/completions/limn").read_text()


def test_licences_come_along(prefix):
    folder = prefix / "lib/limn/share/doc/limn/third-party"
    for name in (
        "libgcc",
        "libfreetype6",
        "qt6-main",
        "vtk-base",
        "libitk",
        "libtorch",
        "dcmtk",
        "mkl",
        "nlohmann_json",
        "font-ttf-ubuntu",
    ):
        assert f"| {name} |" in (folder / "README.md").read_text() and any((folder / name).iterdir()), name


def test_every_user_can_read_an_installation(prefix):
    assert [path for path in prefix.rglob("*") if not path.stat().st_mode & stat.S_IROTH] == []


def test_every_user_can_read_the_conda_package(limn, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(SHIP.parent)
    import conda_package
    from built import Build

    build = Build(Path(limn.path).parents[1], Path(sys.prefix))
    packed = tmp_path / f"channel/linux-64/limn-{build.version}-{build.flavour}_0.conda"
    monkeypatch.setattr(conda_package, "output_of", lambda *_: packed.touch(0o600))  # As rattler-build does.
    packed.parent.mkdir(parents=True)
    assert conda_package.write(build, tmp_path, tmp_path / "recipe", tmp_path / "channel").stat().st_mode & stat.S_IROTH


def test_another_programs_folder_is_left_alone(limn, tmp_path):
    (tmp_path / "lib/limn/notes").mkdir(parents=True)
    done = install(limn, tmp_path)
    assert done.returncode == 1 and "lib/limn is there already" in done.stderr
    assert (tmp_path / "lib/limn/notes").exists()
