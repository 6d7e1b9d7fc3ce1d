"""The real structures that the starter model is scored on, and the others that its design may be chosen on.

Both lists follow from rules that look at no score. Do not change the scoring list to suit a model.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from tests.bench.harness.bench import Bench
from tests.bench.harness.scans import Case, abdomen, abdomen_labels, read_volume, scanner_ct

KINDS = ("organ", "bone", "vessel", "muscle", "tumour")
MODALITIES = ("CT", "MR", "PET")

# Every label of 2 mL or more, except the costal cartilages, which are many structures. Of the ribs, the 8th and 10th.
SCANNER_CT = {
    "organ": "liver spleen stomach pancreas adrenal_gland_right colon spinal_cord",
    "bone": "vertebrae_T11 vertebrae_T12 humerus_left humerus_right rib_left_8 rib_left_10 rib_right_8 rib_right_10",
    "vessel": "aorta inferior_vena_cava portal_vein_and_splenic_vein",
    "muscle": "autochthon_left autochthon_right",
}
ABDOMEN = {
    "organ": "liver spleen kidney_left colon",
    "bone": "vertebrae_L2 femur_left rib_left_10",
    "vessel": "aorta",
    "muscle": "iliopsoas_right",
}
# Every segment except "ribs" and "tissue", which are many structures.
CHEST = {2: "cervical spine", 3: "thoracic spine", 4: "lumbar spine", 5: "right lung", 6: "left lung"}
NECK = {1: "brainstem", 2: "spinal cord", 3: "right parotid", 4: "left parotid", 5: "mandible"}


@dataclass(frozen=True)
class Scan:
    """A case whose labels are read once, when they are first needed."""

    name: str
    modality: str
    case: Case
    seen: bool = False
    """The starter learned from it."""

    @cached_property
    def _volume(self) -> tuple[np.ndarray, np.ndarray]:
        labels, affine = read_volume(self.case.label)
        return labels.astype(np.uint8, copy=False), affine

    @property
    def labels(self) -> np.ndarray:
        return self._volume[0]

    @property
    def affine(self) -> np.ndarray:
        return self._volume[1]

    @property
    def spacing(self) -> np.ndarray:
        return np.asarray(np.linalg.norm(self.affine[:3, :3], axis=0))

    @property
    def axial(self) -> int:
        """The axis that runs nearest to head-foot."""
        return int(np.argmax(np.abs(self.affine[2, :3]) / self.spacing))


@dataclass(frozen=True)
class Structure:
    scan: Scan
    part: str
    kind: str
    value: int | None = None
    """Without a value, all of the scan's labels as one."""

    @property
    def name(self) -> str:
        return f"{self.scan.name} {self.part}{' (seen)' * self.scan.seen}"

    def inside(self) -> np.ndarray:
        return np.asarray(self.scan.labels == self.value if self.value else self.scan.labels > 0)


def scans_of(bench: Bench, dataset: str, modality: str) -> list[Scan]:
    """Of a Decathlon folder, in name order."""
    folder = bench.data(dataset)
    return [
        Scan(image.name.removesuffix(".nii.gz"), modality, Case(image, folder / "labelsTr" / image.name))
        for image in sorted(folder.glob("imagesTr/[!.]*.nii.gz"))
    ]


def in_abdomen(bench: Bench, scan: Scan, names_by_kind: dict[str, str]) -> list[Structure]:
    values = abdomen_labels(bench)
    return [
        Structure(scan, name, kind, values[name]) for kind, names in names_by_kind.items() for name in names.split()
    ]


def in_necks(necks: Sequence[Scan]) -> list[Structure]:
    """Each organ twice, dealt to the necks in turn."""
    structures = []
    for turn, value in enumerate(sorted(2 * list(NECK))):
        kind = "bone" if NECK[value] == "mandible" else "organ"
        structures.append(Structure(necks[turn % len(necks)], NECK[value], kind, value))
    return sorted(structures, key=lambda structure: structure.scan.name)


def in_chest(bench: Bench) -> Iterator[Structure]:
    folder = bench.data("slicer-chest")
    scan = Scan("chest", "CT", Case(folder / "CTChest4.nrrd", folder / "Segmentation.seg.nrrd"))
    return (Structure(scan, part, "organ" if "lung" in part else "bone", value) for value, part in CHEST.items())


def in_spine(bench: Bench) -> Iterator[Structure]:
    folder = bench.data("spine-tptbox/ct")
    case = Case(folder / "sub-ct_label-22_ct.nii.gz", folder / "sub-ct_seg-vert_label-22_msk.nii.gz")
    scan = Scan("spine", "CT", case)
    return (Structure(scan, f"vertebra L{value - 19}", "bone", value) for value in (21, 22, 23))


def sarcoma(bench: Bench, patient: str, modality: str, *, seen: bool = False) -> Structure:
    stem = bench.data(f"sarcoma/{patient}") / ("MR_T1" if modality == "MR" else modality)
    case = Case(Path(f"{stem}_image.nii.gz"), Path(f"{stem}_mask.nii.gz"))
    return Structure(Scan(f"{patient} {modality}", modality, case, seen), "sarcoma", "tumour")


def atria(bench: Bench, cases: slice) -> list[Structure]:
    return [Structure(scan, "left atrium", "organ") for scan in scans_of(bench, "msd-heart", "MR")[cases]]


def hippocampi(bench: Bench, cases: slice) -> list[Structure]:
    return [Structure(scan, "whole", "organ") for scan in scans_of(bench, "msd-hippocampus", "MR")[cases]]


def scoring_list(bench: Bench) -> list[Structure]:
    """Fifty structures, of scans that the starter never learns from."""
    return [
        *in_abdomen(bench, Scan("ct_dicom", "CT", scanner_ct(bench)), SCANNER_CT),
        *in_chest(bench),
        *in_spine(bench),
        *(sarcoma(bench, "STS_002", modality) for modality in MODALITIES),
        *in_necks(scans_of(bench, "openkbp-neck", "CT")[-7:]),
        *atria(bench, slice(-5, None)),
        *hippocampi(bench, slice(-40, None, 10)),
    ]


def tuning_list(bench: Bench) -> list[Structure]:
    """Sixteen structures that the starter never learns from, and twelve that it does. No scan is a scoring one."""
    return [
        *in_necks(scans_of(bench, "openkbp-neck", "CT")[25:30]),
        *atria(bench, slice(0, 8, 2)),
        *hippocampi(bench, slice(0, 20, 10)),
        *in_abdomen(bench, Scan("abdomen", "CT", abdomen(bench), seen=True), ABDOMEN),
        *(sarcoma(bench, "STS_001", modality, seen=True) for modality in MODALITIES),
    ]
