"""Scores a program by a plan, and gives the tables and the figures."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from tests.bench.harness.bench import Bench
from tests.bench.harness.lesions import small_lesions
from tests.bench.harness.plans import RANDOM_CLICKS, Plan
from tests.bench.harness.report import Figure, Target, print_table
from tests.bench.harness.script import Script
from tests.bench.harness.structures import KINDS, MODALITIES, Structure
from tests.bench.harness.trials import SHAPES, Trials

DICE_AFTER = {1: 0.62, 5: 0.80, 10: 0.85}
HARM = 0.02

Rows = dict[str, list[float]]
"""What a trial gave, by the structure's name."""


@dataclass
class Scores:
    clicks: Rows = field(default_factory=dict)
    alternatives: Rows = field(default_factory=dict)
    shapes: Rows = field(default_factory=dict)
    random: Rows = field(default_factory=dict)
    alone: Rows = field(default_factory=dict)
    among_others: Rows = field(default_factory=dict)
    lesions: Rows = field(default_factory=dict)


def score(bench: Bench, plan: Plan, program: Path, model: Path | None) -> Scores:
    scores, some = Scores(), slice(None, None, 13 if bench.quick else 1)
    with Script(bench, model, program=program) as script:
        trials = Trials(bench, script)
        for structure in plan.listed[some]:
            scores.clicks[structure.name] = trials.clicks(structure, max(DICE_AFTER))
            scores.alternatives[structure.name] = trials.alternatives(structure)
            scores.shapes[structure.name] = trials.shapes(structure)
        for group in plan.clicked_at_random.values():
            for structure in group[some]:
                count = 2 if bench.quick else RANDOM_CLICKS // len(group)
                scores.random[structure.name] = trials.random_clicks(structure, count)
        scores.alone = {structure.name: trials.clicks(structure, 1) for structure in plan.in_fine_ct[some]}
        scores.among_others = {each.name: trials.click_among_others(each) for each in plan.in_fine_ct[some]}
        scores.lesions = {lesion.name: trials.clicks(lesion, 1) for lesion in small_lesions(bench)[some]}
    return scores


def mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None


def over(ours: float | None, theirs: float | None) -> float | None:
    """The missing Dice, as a ratio to the baseline's."""
    return None if ours is None or theirs is None or theirs == 1 else (1 - ours) / (1 - theirs)


@dataclass(frozen=True)
class Summary:
    """One program's scores over some structures. What was not tried on them is None."""

    scores: Scores
    structures: Sequence[Structure]

    def rows(self, of: Rows) -> list[list[float]]:
        return [of[structure.name] for structure in self.structures if structure.name in of]

    def after(self, count: int) -> float | None:
        return mean([row[count - 1] for row in self.rows(self.scores.clicks) if len(row) >= count])

    def shape(self, name: str) -> float | None:
        return mean([row[SHAPES.index(name)] for row in self.rows(self.scores.shapes)])

    def lead_over_click(self, name: str) -> float | None:
        shape, click = self.shape(name), self.after(1)
        return None if shape is None or click is None else shape - click

    def best_alternative(self) -> float | None:
        if all(len(row) == 1 for row in self.scores.alternatives.values()):
            return None
        return mean([max(row) for row in self.rows(self.scores.alternatives)])

    def harmful_percent(self) -> float | None:
        """Of the clicks that could lower Dice: not the first, and none once the mask is right."""
        pairs = [pair for row in self.rows(self.scores.clicks) for pair in pairwise(row) if pair[0] < 1]
        return mean([100.0 * (before - after > HARM) for before, after in pairs])

    def random(self) -> list[float]:
        return [dice for row in self.rows(self.scores.random) for dice in row]

    def first(self, of: Rows) -> float | None:
        return mean([row[0] for row in self.rows(of)])


def groups_of(listed: Sequence[Structure]) -> dict[str, list[Structure]]:
    groups = {kind: [each for each in listed if each.kind == kind] for kind in KINDS}
    groups |= {modality: [each for each in listed if each.scan.modality == modality] for modality in MODALITIES}
    if any(each.scan.seen for each in listed):
        groups["seen"] = [each for each in listed if each.scan.seen]
        groups["unseen"] = [each for each in listed if not each.scan.seen]
    return {f"{name} ({len(group)})": group for name, group in (groups | {"all": list(listed)}).items() if group}


def print_listed(listed: Sequence[Structure], ours: Scores, baseline: Scores) -> None:
    """Dice by structure, then by kind and by modality, where the missing Dice is also given over the baseline's."""

    def cells(group: Sequence[Structure]) -> list[float | None]:
        summary, old = Summary(ours, group), Summary(baseline, group)
        return [
            *map(summary.after, DICE_AFTER),
            *map(summary.shape, SHAPES),
            summary.best_alternative(),
            summary.harmful_percent(),
            *map(old.after, DICE_AFTER),
        ]

    def ratios(group: Sequence[Structure]) -> list[float | None]:
        return [over(Summary(ours, group).after(count), Summary(baseline, group).after(count)) for count in DICE_AFTER]

    clicks = [f"after {count}" for count in DICE_AFTER]
    header = [*clicks, *SHAPES, "best of 3", "harmful %", *(f"0.1: {count}" for count in DICE_AFTER)]
    print_table(["structure", "kind", *header], [[each.name, each.kind, *cells([each])] for each in listed])
    print_table(
        ["group", *header, *(f"ratio: {count}" for count in DICE_AFTER)],
        [[name, *cells(group), *ratios(group)] for name, group in groups_of(listed).items()],
    )


def print_rows(title: str, ours: Rows, baseline: Rows) -> None:
    def cells(row: Sequence[float]) -> list[float | None]:
        return [mean(row), min(row, default=None)]

    if ours:
        rows = [[name, len(row), *cells(row), *cells(baseline.get(name, []))] for name, row in ours.items()]
        print_table([title, "clicks", "mean", "least", "0.1: mean", "0.1: least"], rows)


def report(plan: Plan, ours: Scores, baseline: Scores) -> Iterator[Figure]:
    """Prints the tables, and yields the figures. The baseline is their peer."""
    listed = [each for each in plan.listed if each.name in ours.clicks or each.name in ours.shapes]
    if listed:
        print_listed(listed, ours, baseline)
    print_rows("one click at random places", ours.random, baseline.random)
    if ours.among_others:
        columns = (ours.alone, ours.among_others, baseline.alone, baseline.among_others)
        rows = [[name, *(mean(column.get(name, [])) for column in columns)] for name in ours.among_others]
        print_table(["one click", "alone", "among others", "0.1: alone", "0.1: among others"], rows)
    print_rows("one click on 4 mm", ours.lesions, baseline.lesions)

    def figure(
        name: str,
        measure: Callable[[Summary], float | None],
        target: Target | None = None,
        group: Sequence[Structure] = listed,
    ) -> Figure:
        return Figure(name, measure(Summary(ours, group)), target, measure(Summary(baseline, group)))

    for count, bound in DICE_AFTER.items():
        dice = figure(f"Mean Dice after {count}", partial(Summary.after, count=count), Target(">=", bound))
        yield dice
        yield Figure(f"Missing Dice after {count}, over 0.1's", over(dice.limn, dice.peer), Target("<=", 2 / 3))
    yield figure("Mean Dice of the best of one click's 3 answers", Summary.best_alternative)
    yield replace(
        figure(f"Corrections that lower Dice by over {HARM}, %", Summary.harmful_percent, Target("<", 1)),
        lower_is_better=True,
    )
    for shape in SHAPES:
        target = Target(">=", 0.02) if shape in ("box", "lasso") else None
        yield figure(f"Mean Dice of a {shape}", partial(Summary.shape, name=shape))
        yield Figure("  less that of one click", Summary(ours, listed).lead_over_click(shape), target)
    for title, group in plan.clicked_at_random.items():
        yield figure(f"A random click, {title}: mean", lambda of: mean(of.random()), Target(">=", 0.85), group)
        yield figure("  least", lambda of: min(of.random(), default=None), Target(">=", 0.6), group)
    crowded = [each for each in plan.in_fine_ct if each.name in ours.among_others]
    yield figure("One click, other structures labelled", lambda of: of.first(of.scores.among_others), group=crowded)
    yield figure("  with none labelled", lambda of: of.first(of.scores.alone), group=crowded)
    lesions, old = ([row[0] for row in scores.lesions.values()] for scores in (ours, baseline))
    yield Figure("One click on a 4 mm lesion: mean", mean(lesions), Target(">=", 0.9), mean(old))
    yield Figure("  least", min(lesions, default=None), Target(">=", 0.7), min(old, default=None))


def run_plan(bench: Bench, plan: Plan) -> Iterator[Figure]:
    ours = score(bench, plan, bench.limn, bench.model)
    if not bench.baseline:
        print("Release 0.1 was not measured: give its program with --baseline.\n")
    return report(plan, ours, score(bench, plan, bench.baseline, None) if bench.baseline else Scores())
