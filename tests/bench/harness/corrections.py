"""A model's proposals for the scoring cases, and the simulated user's corrections to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from tests.bench.harness.bench import Bench
from tests.bench.harness.scans import Case, affine_of, write_voxels
from tests.bench.harness.script import Script
from tests.bench.harness.splits import Split
from tests.bench.harness.user import correct, label_dice, mean_dice

HARM = 0.02


@dataclass(frozen=True)
class Corrections:
    scores: Sequence[Sequence[Sequence[float]]]
    """Dice by case, by the number of clicks from 0, and by label. NaN where a case lacks the label."""

    def dice(self, clicks: int) -> float:
        return mean_dice([case[clicks] for case in self.scores])

    @property
    def won_back(self) -> float:
        """The share of the proposals' missing Dice."""
        return (self.dice(-1) - self.dice(0)) / (1 - self.dice(0))

    @property
    def harmful(self) -> float:
        """The share of the clicks that lower their case's Dice by over HARM."""
        return float(np.mean(np.diff(np.nanmean(self.scores, axis=2)) < -HARM))

    @property
    def harmful_to_a_label(self) -> float:
        return float(np.mean((np.diff(self.scores, axis=1) < -HARM).any(axis=2)))


def click_through(script: Script, split: Split, case: Case, proposal: np.ndarray, clicks: int) -> list[list[float]]:
    truth = case.truth()
    values = [value for value in split.values if (truth == value).any()]
    masks = chain([proposal], correct(truth, proposal, values, case.spacing(), script.click, clicks))
    return [label_dice(truth, mask, split.values) for mask in masks]


def propose(script: Script, split: Split, case: Case) -> np.ndarray:
    script.open(case.image, split.labels)
    script.do("propose")
    return script.mask()


def by_model(bench: Bench, split: Split, model: Path, clicks: int, program: Path | None = None) -> Corrections:
    cases = split.scoring_cases(bench)
    with Script(bench, model, program=program) as script:
        return Corrections([click_through(script, split, case, propose(script, split, case), clicks) for case in cases])


def by_starter(bench: Bench, split: Split, model: Path, clicks: int) -> Corrections:
    """The starter alone answers the clicks, with the model's proposal as its mask."""
    scores = []
    with Script(bench, model) as proposer, Script(bench, None) as starter:
        for case in split.scoring_cases(bench):
            proposal = propose(proposer, split, case)
            file = write_voxels(bench.work / "proposal.nii", proposal, affine_of(case.image))
            starter.open(case.image, split.labels, file)
            scores.append(click_through(starter, split, case, proposal, clicks))
    return Corrections(scores)
