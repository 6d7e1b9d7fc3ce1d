"""Proposals and clicks after learning from 8 whole scans, against release 0.1, tuned MONAI DeepEdit and nnU-Net v2.

All learn from the first 8 necks or hearts, and are scored on the last 7 or 5, on each image's own grid. Dice is the
mean over the cases that have a label, then over the labels. Limn runs `limn train` with its defaults and an empty
cache, and its seconds are those of the whole command. The peers' seconds leave out their start and their preprocessing.
Their files in tests/peers say how they are tuned. Nobody has a setting for a set, except MONAI for the hippocampi.

These are the parts, which --only chooses among:

- monai, nnunet, baseline: 120 s of each peer. Release 0.1 needs --baseline; `starter` says how to build it.
- proposals: 120 s of Limn. --long adds 600 s of Limn and of MONAI, also on the hippocampi, and a bound on the time that
  Limn needs for MONAI's Dice. That is the shortest run that reaches it: of 60 s, then of 30 s or else of 120 and 600 s.
- clicks: ten of the simulated user on each proposal, and the same with the starter alone, given the proposal as a mask.
- repair: as the benchmark `repair`, with a ball of 45 mm radius, twice in each way for each case.
- large: a proposal for the noisy CT of `latency`, against one forward pass of DeepEdit's network. The time runs from
  the request to open the scan, so it holds the reading and any work in the background. The models learn from that scan
  for 30 s: one six organs, from the liver to an adrenal gland, and one 90 labels, which are the scan's 61 structures
  with the largest cut in two. Their Dice only shows whether there was something to outline.
- learning: a study of the 8 necks learns undisturbed for 120 s, and may fall 0.01 short of `limn train`, for chance. A
  second one has its clicks timed as in the benchmark `learning`.

The peers' results are kept in the work folder, and reused while their code and settings stay the same, even if their
part is not chosen. Limn's models are reused while they are newer than the program. A line tells of each reuse.

    ./run bench tenth-case --only nnunet --sets hearts --seconds 60
    ./run bench tenth-case --only clicks,repair --sets necks --model necks.safetensors
"""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from tests.bench.harness import corrections, large_scan, peer_runs
from tests.bench.harness.bench import Bench, BenchError
from tests.bench.harness.corrections import HARM, Corrections
from tests.bench.harness.damage import repair_figures
from tests.bench.harness.peer_runs import CLICKS, PeerRun
from tests.bench.harness.report import Figure, Target, print_table
from tests.bench.harness.script import Script
from tests.bench.harness.splits import HEARTS, HIPPOCAMPI, NECKS, Split
from tests.bench.harness.study import Study
from tests.bench.harness.training import trained_model

SHORT, LONG = 120, 600
DICE_TARGETS = {SHORT: {"necks": 0.77, "hearts": 0.89}, LONG: {"necks": 0.80, "hearts": 0.91, "hippocampi": 0.885}}
BASELINE, MONAI = "release 0.1", "MONAI"


def seconds_to_reach(wanted: float, dice_after: Callable[[int], float]) -> float:
    """An upper bound. It is infinite if even the longest run falls short."""
    if dice_after(60) >= wanted:
        return 30 if dice_after(30) >= wanted else 60
    return next((seconds for seconds in (SHORT, LONG) if dice_after(seconds) >= wanted), math.inf)


class Comparison:
    """On one set. Each of Limn's models is scored once, when it is first needed."""

    def __init__(self, bench: Bench, split: Split) -> None:
        self._bench, self._split = bench, split
        self._seconds = bench.selection.seconds or (4 if bench.quick else SHORT)
        self._models: dict[int, Path] = {self._seconds: bench.model} if bench.model else {}
        self._ours: dict[int, Corrections] = {}
        self._theirs: dict[tuple[str, int], PeerRun | None] = {}

    def figures(self) -> Iterator[Figure]:
        bench, split, seconds, parts = self._bench, self._split, self._seconds, self._bench.selection.parts
        if split != HIPPOCAMPI:
            for name, peer in ((MONAI, peer_runs.monai), ("nnU-Net", peer_runs.nnunet), (BASELINE, peer_runs.baseline)):
                self._theirs[name, seconds] = peer(bench, split, seconds)
            if "clicks" in parts:  # First, since its scores serve the proposals too.
                yield from self._clicks()
            if "proposals" in parts:
                yield from self._proposals(seconds)
            if "repair" in parts:
                yield from repair_figures(bench, split, self._model(seconds), radius_mm=45, target=0.7, repeats=2)
        if split == NECKS and "learning" in parts:
            yield from self._learning()
        if bench.long:
            self._theirs[MONAI, LONG] = monai = peer_runs.monai(bench, split, LONG)
            if "proposals" in parts:
                yield from self._proposals(LONG)
                bound = seconds_to_reach(monai.dice(0), self._dice) if monai else None
                yield Figure(f"Seconds to MONAI's Dice of {LONG} s, at most", bound, Target("<=", LONG / 10))
        self._print_proposals()

    def _model(self, seconds: int) -> Path:
        if seconds not in self._models:
            self._models[seconds] = trained_model(self._bench, self._split.training_set(self._bench), seconds)
        return self._models[seconds]

    def _dice(self, seconds: int) -> float:
        if seconds not in self._ours:
            self._ours[seconds] = corrections.by_model(self._bench, self._split, self._model(seconds), 0)
        return self._ours[seconds].dice(0)

    def _proposals(self, seconds: int) -> Iterator[Figure]:
        dice, bound = self._dice(seconds), DICE_TARGETS.get(seconds, {}).get(self._split.name)
        yield Figure(f"Dice after {seconds} s", dice, Target(">=", bound) if bound else None)
        for (name, theirs), peer in self._theirs.items():
            if theirs == seconds:
                figure = Figure(f"Dice after {seconds} s, against {name}", None, Target(">", 0, "lead"))
                yield replace(figure, limn=dice, peer=peer.dice(0)) if peer else figure

    def _clicks(self) -> Iterator[Figure]:
        model, baseline = self._model(self._seconds), self._theirs[BASELINE, self._seconds]
        ours = self._ours[self._seconds] = corrections.by_model(self._bench, self._split, model, CLICKS)
        starter = corrections.by_starter(self._bench, self._split, model, CLICKS)
        counts = (0, 1, 3, 5, CLICKS)
        rows = [
            [name, *map(run.dice, counts), run.won_back, run.harmful, run.harmful_to_a_label]
            for name, run in (("Limn", ours), ("the starter alone", starter), (BASELINE, baseline))
            if run
        ]
        print_table([f"clicks, {self._split.name}", *map(str, counts), "won back", "harmful", "to a label"], rows)
        name = f"Missing Dice that {CLICKS} clicks win back, against {BASELINE}"
        yield Figure(name, ours.won_back, Target(">=", 0.25), baseline.won_back if baseline else None)
        name = f"Dice after {CLICKS} clicks, against the starter alone"
        yield Figure(name, ours.dice(CLICKS), Target(">=", 0, "lead"), starter.dice(CLICKS))
        yield Figure(f"Share of clicks that lower Dice by over {HARM}", ours.harmful)

    def _learning(self) -> Iterator[Figure]:
        bench, trained, cases = self._bench, self._dice(self._seconds), self._split.training_cases(self._bench)
        study = Study(bench, self._split, cases)
        with Script(bench, None) as script:
            study.open(script)
            script.do("learn")
            time.sleep(self._seconds)
            status = script.do("learn", on=False)
            print(f"The study made {status['steps']} steps, and its live version is {status['model']}.")
            learned = 0.0 if status["model"] is None else study.proposal_dice(script)
        yield Figure("Dice of a study's learning, against `limn train`", learned, Target(">=", -0.01, "lead"), trained)

        study, seconds = Study(bench, self._split, cases), 3 if bench.quick else 40
        with Script(bench, None) as script:
            yield from study.click_figures(script, busy_seconds=seconds, idle_seconds=seconds * 0.75)

    def _print_proposals(self) -> None:
        def scores(run: Corrections) -> list[float]:
            return [run.dice(0), *np.nanmean([case[0] for case in run.scores], axis=0)]

        rows: list[list[object]] = [
            [self._models[seconds].name, *scores(run), None, None] for seconds, run in sorted(self._ours.items())
        ]
        for (name, seconds), peer in self._theirs.items():
            if peer:
                rows.append([f"{name}, {seconds} s", *scores(peer), peer.samples, peer.setup])
        if rows:
            print()
            print_table([f"proposals, {self._split.name}", "Dice", *self._split.labels, "samples", "setup"], rows)


def run(bench: Bench) -> Iterator[Figure]:
    if bench.model and len(bench.selection.sets) != 1:
        raise BenchError("A model knows the labels of one set. Name that set with --sets.")
    if list(bench.selection.sets) == [HIPPOCAMPI.name] and not bench.long:
        raise BenchError("The hippocampi are scored only with --long.")
    for split in (NECKS, HEARTS, HIPPOCAMPI):
        if split.name in bench.selection.sets:
            for figure in Comparison(bench, split).figures():
                yield replace(figure, name=f"{split.name.capitalize()}: {figure.name}")
    if "large" in bench.selection.parts:
        yield from large_scan.proposal_figures(bench)
