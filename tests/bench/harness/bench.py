"""What every benchmark is given: the program, the data, a work folder and the settings."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tests.bench.harness.selection import Selection


class BenchError(Exception):
    """A benchmark cannot be carried out."""


class Bench:
    def __init__(
        self,
        limn: Path,
        work: Path,
        threads: int | None,
        model: Path | None,
        *,
        quick: bool,
        long: bool,
        seed: int,
        baseline: Path | None = None,
        selection: Selection | None = None,
    ) -> None:
        self.limn, self.work, self.model, self.quick, self.long = limn, work, model, quick, long
        self.seed, self.baseline, self.selection = seed, baseline, selection or Selection()
        self.doctor = self.json("doctor", "--device", "cpu")
        self.threads: int = threads or self.doctor["threads"]
        os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(self.threads)  # Before a peer is imported.
        os.environ["XDG_STATE_HOME"] = str(work.resolve() / "state")  # Keeps trainings off the user's list of runs.
        work.mkdir(parents=True, exist_ok=True)

    @property
    def compute(self) -> list[str]:
        """The options that give Limn what its peers have."""
        return ["--device", "cpu", "--threads", str(self.threads)]

    @property
    def precision(self) -> str:
        """What Limn's networks compute in here, by PyTorch's name."""
        return str(self.doctor["convolution"]["precision"])

    def data(self, name: str) -> Path:
        if not os.environ.get("LIMN_DATA"):
            raise BenchError("LIMN_DATA must name the folder of real scans.")
        path = Path(os.environ["LIMN_DATA"]).resolve() / name
        if not path.exists():
            raise BenchError(f"{path} does not exist.")
        return path

    def program(self, name: str) -> Path:
        """One of those in tests/bench/programs."""
        path = self.limn.parent.parent / "bench" / name
        if not path.exists():
            raise BenchError(f"{path} does not exist. Build the target limn_benchmarks.")
        return path

    @staticmethod
    def remove(*outputs: Path) -> None:
        """With their checkpoints. Limn would spend measured time on keeping earlier ones, and fill the work folder."""
        for output in outputs:
            output.unlink(missing_ok=True)
            Path(f"{output}.checkpoint").unlink(missing_ok=True)

    def run(self, *arguments: object) -> str:
        """Runs limn, and returns what it printed."""
        return output_of(self.limn, *arguments)

    def json(self, *arguments: object) -> Any:
        return json.loads(self.run(*arguments, "--json"))

    def describe_machine(self) -> str:
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        name = next((line.split(":")[1].strip() for line in lines if line.startswith("model name")), "CPU")
        return (
            f"Limn {self.doctor['version']} in {self.precision} on {name}, {self.threads} threads; "
            f"load average {os.getloadavg()[0]:.1f} at the start."
        )


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise BenchError(f"{' '.join(words)} ended with status {done.returncode}: {done.stderr.strip()}")
    return done.stdout


def fastest(work: Callable[[], object], repeats: int) -> float:
    """The seconds of the quickest of `repeats` calls, after one that warms up."""
    work()
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return min(seconds)
