"""The real sets: the first cases in name order are to learn from, and the last to score on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tests.bench.harness.bench import Bench
from tests.bench.harness.scans import Case
from tests.bench.harness.structures import NECK
from tests.bench.harness.training import Dataset


@dataclass(frozen=True)
class Split:
    name: str
    folder: str
    modality: str
    labels: Mapping[str, int]
    counts: tuple[int, int]
    """Of the cases to learn from, and to score on."""
    quick_counts: tuple[int, int] = (2, 1)

    @property
    def values(self) -> list[int]:
        return list(self.labels.values())

    def all_cases(self, bench: Bench) -> list[Case]:
        folder = bench.data(self.folder)
        return [Case(image, folder / "labelsTr" / image.name) for image in sorted(folder.glob("imagesTr/[!.]*.nii.gz"))]

    def training_cases(self, bench: Bench) -> list[Case]:
        return self.all_cases(bench)[: (self.quick_counts if bench.quick else self.counts)[0]]

    def scoring_cases(self, bench: Bench) -> list[Case]:
        return self.all_cases(bench)[-(self.quick_counts if bench.quick else self.counts)[1] :]

    def dataset(self, cases: Sequence[Case]) -> Dataset:
        return Dataset(self.name, self.modality, self.labels, cases)

    def training_set(self, bench: Bench) -> Dataset:
        return self.dataset(self.training_cases(bench))


NECKS = Split("necks", "openkbp-neck", "CT", {name: value for value, name in NECK.items()}, (8, 7))
HEARTS = Split("hearts", "msd-heart", "MRI", {"left atrium": 1}, (8, 5))
HIPPOCAMPI = Split("hippocampi", "msd-hippocampus", "MRI", {"Anterior": 1, "Posterior": 2}, (160, 40), (20, 4))
