"""A running `limn script`."""

import json
import re
import subprocess
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np

from tests.bench.harness.bench import Bench, BenchError
from tests.bench.harness.scans import read_voxels
from tests.bench.harness.user import Click


class RefusedError(BenchError):
    """The program read a request, and did not carry it out."""


class Script:
    def __init__(self, bench: Bench, model: Path | None, *options: str, program: Path | None = None) -> None:
        self.clicks: list[tuple[Click, float]] = []
        """Each with the milliseconds from its request to its reply, by this process's clock."""
        self._names: dict[int, str] = {}
        self._folder = tempfile.TemporaryDirectory()
        command = [str(program or bench.limn), "script", *bench.compute, *options]
        command += ["--model", str(model)] if model else []
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()
        self._folder.cleanup()

    def do(self, action: str, /, **fields: object) -> Any:
        assert self._process.stdin and self._process.stdout
        print(json.dumps({"do": action, **fields}, default=str), file=self._process.stdin, flush=True)
        if not (line := self._process.stdout.readline()):
            raise BenchError(f"{action}: limn script has ended.")
        reply = json.loads(line)
        if not reply["ok"]:
            raise RefusedError(f"{action}: {reply['error']}")
        return reply

    def wait_for(self, awaited: str) -> None:
        self.do("wait", seconds=3600, **{"for": awaited})

    def open(self, image: Path, labels: Mapping[str, int], mask: Path | None = None) -> None:
        self.do("open", image=image, labels=labels, **({"mask": mask} if mask else {}))
        self._names = {value: name for name, value in labels.items()}

    def click(self, click: Click) -> np.ndarray:
        """Returns the mask that results."""
        began = time.perf_counter()
        self.do("click", label=self._names[click.value], voxel=click.voxel, include=click.include)
        self.clicks.append((click, 1000 * (time.perf_counter() - began)))
        return self.mask()

    def mask(self) -> np.ndarray:
        file = Path(self._folder.name) / "mask.nii"
        file.unlink(missing_ok=True)
        self.do("save", path=file)
        return read_voxels(file)

    def peak_gigabytes(self) -> float:
        return peak_gigabytes(Path(f"/proc/{self._process.pid}/status").read_text())

    def resident_megabytes(self) -> float:
        return (
            int(re.findall(r"VmRSS:\s*(\d+) kB", Path(f"/proc/{self._process.pid}/status").read_text())[0]) * 1024 / 1e6
        )


def peak_gigabytes(status: str) -> float:
    """The most resident memory that a process has had, from the text of its /proc/PID/status."""
    return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) * 1024 / 1e9
