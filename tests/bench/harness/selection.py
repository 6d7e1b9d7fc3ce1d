"""The parts of `tenth-case` that the command line asks for."""

from collections.abc import Sequence
from dataclasses import dataclass

PARTS = ("monai", "nnunet", "baseline", "proposals", "clicks", "repair", "large", "learning")
SETS = ("necks", "hearts", "hippocampi")


@dataclass(frozen=True)
class Selection:
    parts: Sequence[str] = PARTS
    sets: Sequence[str] = SETS
    seconds: int | None = None
