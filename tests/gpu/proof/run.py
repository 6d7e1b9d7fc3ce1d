"""What every stage is given: where things are, and ways to run programs and to record figures."""

import json
import os
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.gpu.proof.pack import PACK

Figures = dict[str, Any]


class StageFailed(Exception):
    pass


class StageSkipped(Exception):
    pass


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise StageFailed(otherwise)


@dataclass(frozen=True)
class Run:
    rehearse: bool
    preset: str | None
    """The flavour whose conda environment builds, or none for this Python's own PyTorch."""
    build: Path
    programs: Path | None
    """Where they have been built already."""
    work: Path

    def program(self, name: str) -> Path:
        file = (self.programs or self.build / "tests") / name
        if not file.exists():
            raise StageSkipped(f"{name} has not been built.")
        return file

    def dataset(self, name: str) -> Path:
        folder = Path(os.environ.get("LIMN_DATA") or PACK / "data") / name
        if not folder.is_dir():
            raise StageSkipped(f"{folder} is missing. Set LIMN_DATA, or bring what tests/gpu/pack gathers.")
        return folder

    def figures(self, stage: str) -> Figures:
        file = self.work / f"{stage}.json"
        return dict(json.loads(file.read_text())) if file.exists() else {}

    def record(self, stage: str, **figures: Any) -> None:
        """At once, so that they outlast a crash or the time limit."""
        (self.work / f"{stage}.json").write_text(json.dumps(self.figures(stage) | figures))

    def limn(self, stage: str, kill_at: Callable[[Figures], bool] | None = None, **settings: Any) -> list[Figures]:
        """Runs a part of limn-gpu-stage, and returns the objects that it prints."""
        found: list[Figures] = []

        def take(line: str) -> bool:
            if not line.startswith("{"):
                return False
            found.append(json.loads(line))
            return kill_at is not None and kill_at(found[-1])

        text = json.dumps({"rehearse": self.rehearse, **settings}, default=str)
        execute([self.program("limn-gpu-stage"), stage, text], take)
        return found


def execute(command: Sequence[str | Path], watch: Callable[[str], object] = lambda _: False, **env: str) -> None:
    """Passes the program's output on, and each line of it to `watch`. If that returns true, the program is killed."""
    print("$", *command)
    last = ""
    pipes: Figures = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "errors": "replace"}
    with subprocess.Popen(command, env=os.environ | env, **pipes) as process:
        for line in process.stdout or ():
            print(line, end="")
            if not last.startswith("FAILED"):
                last = line.strip() or last
            if watch(line):
                process.kill()
                return
    require(process.returncode == 0, f"{Path(command[0]).name} ended with status {process.returncode}: {last[:300]}")
