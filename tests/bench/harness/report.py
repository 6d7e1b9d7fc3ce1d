"""Figures, their targets, and plain tables."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


@dataclass(frozen=True)
class Target:
    """A bound on Limn's own figure, on its ratio to the peer's, or on its lead (Limn's less the peer's)."""

    comparison: Literal[">=", ">", "<=", "<"]
    bound: float
    of: Literal["figure", "ratio", "lead"] = "figure"

    def __str__(self) -> str:
        return f"{'' if self.of == 'figure' else self.of + ' '}{self.comparison} {self.bound:.4g}"


@dataclass(frozen=True)
class Figure:
    name: str
    limn: float | None
    """None if it could not be measured, which neither meets nor misses the target."""
    target: Target | None = None
    peer: float | None = None
    lower_is_better: bool = False
    """The ratio is turned so that above 1 always means that Limn is ahead."""

    @property
    def ratio(self) -> float | None:
        if self.limn is None or self.peer is None:
            return None
        above, below = (self.peer, self.limn) if self.lower_is_better else (self.limn, self.peer)
        return above / below if below else None

    @property
    def met(self) -> bool:
        if self.limn is None or self.target is None:
            return True
        lead = None if self.peer is None else self.limn - self.peer
        value = {"figure": self.limn, "ratio": self.ratio, "lead": lead}[self.target.of]
        return value is not None and bool(COMPARISONS[self.target.comparison](value, self.target.bound))


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.{3 if abs(value) < 10 else 1 if abs(value) < 1000 else 0}f}"
    return "" if value is None else str(value)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [list(header), *([cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *others in lines:
        aligned = [text.rjust(width) for text, width in zip(others, widths[1:], strict=True)]
        print("  ".join([first.ljust(widths[0]), *aligned]).rstrip())
    print(flush=True)


def print_figures(figures: Sequence[Figure], *, judged: bool) -> bool:
    """Returns False if a target was judged and missed."""

    def verdict(figure: Figure) -> str:
        if figure.limn is None:
            return "not measured"
        if figure.target is None:
            return ""
        return "not judged" if not judged else "met" if figure.met else "NOT MET"

    print_table(
        ["figure", "Limn", "peer", "ratio", "target", "result"],
        [[figure.name, figure.limn, figure.peer, figure.ratio, figure.target, verdict(figure)] for figure in figures],
    )
    return not judged or all(figure.met for figure in figures)
