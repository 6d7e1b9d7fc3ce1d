"""Lays out the collections that the shipped starter model learns from: starter_data.py FOLDER.

The volumes are links into the folder of public data that LIMN_DATA names. The weights ship with Limn, so only sets
whose licences allow that are listed here, and resources/models/NOTICE.md credits each. All else is kept for scoring.
"""

import argparse
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

ABDOMENS = ("ct_abdomen_3mm", "ct_abdomen_3mm_30slices")
NECKS = 25
SARCOMA_MODALITIES = {"CT": "CT", "MR_T1": "MR", "PET": "PT"}
ATLASES = {
    "abdomen-atlas": "spl_abdomen",
    "neck-atlas": "spl_headneck",
    "knee-atlas": "spl_knee",
    "brain-atlas": "spl_brain",
}
HEADS = 4

# For each file of the new folder, what it links to or its text.
Layout = dict[str, Path | str]


def dataset(name: str, labels: Mapping[str, str], cases: Mapping[str, tuple[Path, Path, str]]) -> Layout:
    """Each case is its image, its label map and its modality."""
    layout: Layout = {f"{name}/dataset.json": json.dumps({"labels": labels}, indent=1)}
    for case, (image, label, modality) in cases.items():
        layout[f"{name}/images/{case}.nii.gz"] = image
        layout[f"{name}/images/{case}.json"] = json.dumps({"Modality": modality})
        layout[f"{name}/labels/{case}.nii.gz"] = label
    return layout


def abdomens(source: Path) -> Layout:
    cases = {case: (source / case / "image.nii.gz", source / case / "label.nii.gz", "CT") for case in ABDOMENS}
    return dataset("abdomen-ct", json.loads((source / "label_names.json").read_bytes())["ct"], cases)


def necks(source: Path) -> Layout:
    images = sorted((source / "imagesTr").glob("*.nii.gz"))[:NECKS]
    cases = {image.name.removesuffix(".nii.gz"): (image, source / "labelsTr" / image.name, "CT") for image in images}
    return dataset("neck-ct", json.loads((source / "dataset.json").read_bytes())["labels"], cases)


def sarcoma(patient: Path) -> Layout:
    cases = {
        f"{patient.name}_{scan}": (patient / f"{scan}_image.nii.gz", patient / f"{scan}_mask.nii.gz", modality)
        for scan, modality in SARCOMA_MODALITIES.items()
    }
    return dataset("sarcoma", {"1": "tumour"}, cases)


def atlases(source: Path) -> Layout:
    layout: Layout = {
        f"{name}/{stem}{ending}": source / f"{stem}{ending}"
        for name, stem in ATLASES.items()
        for ending in (".nii.gz", ".ctbl")
    }
    for number in range(1, HEADS + 1):
        layout[f"heads/head_{number}.nii.gz"] = source / f"synthseg_training_seg_{number:02}.nii.gz"
    table = (source / "synthseg_labels_table.txt").read_text(encoding="utf-8")
    names = dict(re.findall(r"^(\d+) +(.+?) *$", table, re.MULTILINE))
    return layout | {"heads/dataset.json": json.dumps({"labels": names}, indent=1)}


def layout_of(data: Path) -> Layout:
    layout = abdomens(data / "totalseg") | necks(data / "openkbp-neck")
    layout |= sarcoma(data / "sarcoma/STS_001") | atlases(data / "atlases")
    return {name: item.resolve(strict=True) if isinstance(item, Path) else item for name, item in layout.items()}


def write(layout: Layout, folder: Path) -> None:
    folder.mkdir(parents=True)
    for name, item in layout.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(item, Path):
            (folder / name).symlink_to(item)
        else:
            (folder / name).write_text(item + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder")
    folder = parser.parse_args().folder
    if not os.environ.get("LIMN_DATA"):
        parser.error("LIMN_DATA must name the folder of public data.")
    try:
        write(layout_of(Path(os.environ["LIMN_DATA"])), folder)
    except OSError as failure:
        parser.exit(1, f"{failure.filename}: {failure.strerror}.\n")


if __name__ == "__main__":
    main()
