"""Fixtures for end-to-end tests of the `limn` program."""

import copy
import os
import subprocess
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")
from support import ONE_THREAD, Balls  # noqa: E402


class Limn:
    """Runs the program with no display and a home folder of its own."""

    def __init__(self, path, home):
        self.path = path
        hidden = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME")
        self.env = {name: value for name, value in os.environ.items() if name not in hidden} | {
            "HOME": str(home),
            "LIMN_RUNTIME_DIR": str(home / "runtime"),
        }

    def slowed(self, delay):
        """The same, or with a delay such as "load=200" the program of SlowTraining.cpp, which only trains."""
        if not delay:
            return self
        slow = copy.copy(self)
        slow.path, slow.env = str(Path(self.path).parent.parent / "tests/SlowTraining"), self.env | {"SLOW_DOWN": delay}
        return slow

    def __call__(self, *arguments, status=0, env=None, timeout=600, **options):
        """Returns the finished process, with its output as text. Any other exit status fails the test."""
        command = [self.path, *map(str, arguments)]
        env = self.env | (env or {})
        options |= {"capture_output": True, "encoding": "utf-8"}  # SimpleITK resets the locale.
        done = subprocess.run(command, env=env, timeout=timeout, check=False, **options)
        assert done.returncode == status, done.stderr
        return done


@pytest.fixture(scope="session")
def limn(tmp_path_factory):
    path = os.environ.get("LIMN")
    if not path:
        pytest.fail("LIMN must name the program to test; ./run test sets it")
    return Limn(str(Path(path).resolve()), tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def data():
    """The folder of real scans. They are read in place, never written."""
    folder = os.environ.get("LIMN_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("LIMN_DATA does not name a folder of real scans")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def trained(limn, tmp_path_factory):
    """A model of Balls. Its dataset and its log are in the same folder."""
    folder = Balls.dataset(tmp_path_factory.mktemp("balls"))
    options = ("--epochs", 2, "--seed", 1, "--validation", 0.25, "--log", folder / "log.jsonl")
    limn("train", folder, "--out", folder / "model.safetensors", *options, *ONE_THREAD)
    return folder / "model.safetensors"
