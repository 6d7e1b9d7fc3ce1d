"""A study that learns in the background: its proposals' Dice, and what its learning costs clicks."""

import shutil
import time
from collections.abc import Sequence

import numpy as np

from tests.bench.harness.bench import Bench
from tests.bench.harness.report import Figure, Target
from tests.bench.harness.scans import Case, affine_of, write_voxels
from tests.bench.harness.script import Script
from tests.bench.harness.splits import Split
from tests.bench.harness.user import label_dice, mean_dice

PAUSE_SECONDS = 0.5


class Study:
    def __init__(self, bench: Bench, split: Split, submitted: Sequence[Case]) -> None:
        """A new one, which also holds the split's scoring cases without their labels."""
        self._folder, self._split, self._unseen = bench.work / f"{split.name}-study", split, split.scoring_cases(bench)
        shutil.rmtree(self._folder, ignore_errors=True)
        (self._folder / "labels/final").mkdir(parents=True)
        for case in submitted:
            self.add(case, case.truth())
        for case in self._unseen:
            shutil.copy(case.image, self._folder)

    def add(self, case: Case, mask: np.ndarray) -> None:
        shutil.copy(case.image, self._folder)
        write_voxels(self._folder / "labels/final" / case.image.name, mask, affine_of(case.image))

    def open(self, script: Script, case: Case | None = None) -> None:
        """By default, the first scoring case."""
        name = (case or self._unseen[0]).image.name.split(".")[0]
        script.do("open", study=self._folder, case=name, labels=self._split.labels)

    def proposal_dice(self, script: Script) -> float:
        scores = []
        for case in self._unseen:
            self.open(script, case)
            script.do("propose")
            scores.append(label_dice(case.truth(), script.mask(), self._split.values))
            script.do("undo")
        return mean_dice(scores)

    def click_figures(self, script: Script, *, busy_seconds: float, idle_seconds: float) -> list[Figure]:
        """Learns for `busy_seconds`. Half of the idle clicks come before that, and half after."""
        self.open(script)
        self._click_for(script, 1)  # From its first click on, the case keeps its model.
        idle = self._click_for(script, idle_seconds / 2)
        script.do("learn")
        busy = self._click_for(script, busy_seconds)
        print(f"At the last click, learning was {script.do('status')['state']}.\n")
        script.do("learn", on=False)
        idle += self._click_for(script, idle_seconds / 2)
        idle_p95, busy_p95 = (float(np.percentile(times, 95)) for times in (idle, busy))
        return [
            Figure("Click p95 when idle, ms", idle_p95),
            Figure("Click p95 while learning, ms", busy_p95),
            Figure("Times as long", busy_p95 / idle_p95, Target("<=", 1.2)),
        ]

    def _click_for(self, script: Script, seconds: float) -> list[float]:
        """Milliseconds for each click on the first label. Each is undone, so all are alike."""
        name, value = next(iter(self._split.labels.items()))
        voxels = np.random.default_rng(0).permutation(np.argwhere(self._unseen[0].truth() == value))[:20].tolist()
        times: list[float] = []
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            time.sleep(PAUSE_SECONDS)
            began = time.perf_counter()
            script.do("click", label=name, voxel=voxels[len(times) % len(voxels)])
            times.append(1000 * (time.perf_counter() - began))
            script.do("undo")
        return times
