"""Which trial is made on which structures, for the scoring list and for the tuning list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from tests.bench.harness import noise, structures
from tests.bench.harness.bench import Bench
from tests.bench.harness.scans import Case, enlarged_abdomen
from tests.bench.harness.structures import Scan, Structure

RANDOM_CLICKS = 20
"""For each group of structures, which share them equally."""


@dataclass(frozen=True)
class Plan:
    listed: list[Structure]
    in_fine_ct: list[Structure]
    """The liver, the spleen and other structures of one noisy CT with pixels of 1 mm."""
    clicked_at_random: dict[str, list[Structure]]


def plan_for(bench: Bench, listed: list[Structure], in_fine_ct: list[Structure]) -> Plan:
    organs = [structure for structure in in_fine_ct if structure.part in ("liver", "spleen")]
    atria = [structure for structure in listed if structure.part == "left atrium"]
    sarcomas = [structure for structure in listed if (structure.kind, structure.scan.modality) == ("tumour", "MR")]
    clicked_at_random = {
        "liver and spleen in CT": organs,
        "the same in that CT remapped like MR": altered(organs, "like MR", partial(noise.remapped_like_mr, bench)),
        "atria in MR with Rician noise": altered(atria, "noisier", partial(noise.with_rician_noise, bench)),
        "sarcoma in MR with Rician noise": altered(sarcomas, "noisier", partial(noise.with_rician_noise, bench)),
    }
    return Plan(listed, in_fine_ct, clicked_at_random)


def altered(originals: Sequence[Structure], word: str, alter: Callable[[Case], Case]) -> list[Structure]:
    scans = {structure.scan for structure in originals}
    made = {scan: replace(scan, name=f"{scan.name} {word}", case=alter(scan.case)) for scan in scans}
    return [replace(structure, scan=made[structure.scan]) for structure in originals]


def scoring_plan(bench: Bench) -> Plan:
    listed = structures.scoring_list(bench)
    return plan_for(bench, listed, [structure for structure in listed if structure.scan.name == "ct_dicom"])


def tuning_plan(bench: Bench) -> Plan:
    """The upper part of the 3 mm CT, enlarged and made noisy, stands in for the scanner's CT."""
    folder = bench.data("totalseg/ct_abdomen_3mm_30slices")
    enlarged = enlarged_abdomen(bench, (384, 320, 45), Case(folder / "image.nii.gz", folder / "label.nii.gz"))
    scan = Scan("upper abdomen", "CT", noise.with_scanner_noise(bench, enlarged), seen=True)
    names = {"organ": "liver spleen stomach", "bone": "vertebrae_L1", "vessel": "aorta", "muscle": "autochthon_left"}
    return plan_for(bench, structures.tuning_list(bench), structures.in_abdomen(bench, scan, names))
