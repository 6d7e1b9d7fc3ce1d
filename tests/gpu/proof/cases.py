"""Real scans, written as plain arrays. Limn's stages and the peer read the same files."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import torch

MODALITIES = {"msd-heart": "MR", "openkbp-neck": "CT"}


def upright(file: Path) -> tuple[np.ndarray, np.ndarray]:
    """The voxels as (z, y, x), along left, posterior and superior, and the spacing along x, y and z."""
    image = nibabel.as_closest_canonical(nibabel.load(file))
    return image.get_fdata(dtype=np.float32)[::-1, ::-1].T, np.array(image.header.get_zooms()[:3], float)


def resized(voxels: np.ndarray, shape: tuple[int, ...], mode: str) -> np.ndarray:
    return torch.nn.functional.interpolate(torch.tensor(voxels.copy())[None, None], shape, mode=mode)[0, 0].numpy()


def write(source: Path, out: Path, chosen: slice, *, shrink: int = 1, shape: tuple[int, ...] | None = None) -> Path:
    """The last quarter of the cases is held out. Each is resized to `shape`, or made `shrink` times coarser."""
    if (out / "cases.json").exists():
        return out
    out.mkdir(parents=True, exist_ok=True)
    files = sorted((source / "imagesTr").glob("[!.]*.nii.gz"))[chosen]
    cases = {}
    for index, file in enumerate(files):
        (image, spacing), (label, _) = upright(file), upright(source / "labelsTr" / file.name)
        wanted = shape or tuple(length // shrink for length in image.shape)
        spacing *= np.divide(image.shape, wanted)[::-1]
        if wanted != image.shape:
            image, label = resized(image, wanted, "trilinear"), resized(label, wanted, "nearest-exact")
        name = file.name.removesuffix(".nii.gz")
        np.ascontiguousarray(image).tofile(out / f"{name}.image")
        np.ascontiguousarray(label, np.uint16).tofile(out / f"{name}.label")
        held_out = index >= len(files) - max(1, len(files) // 4)
        cases[name] = {"size": wanted[::-1], "spacing": list(spacing), "held_out": held_out}
    labels = json.loads((source / "dataset.json").read_text(encoding="utf-8"))["labels"]
    named = {name: int(value) for value, name in labels.items() if value != "0"}
    (out / "cases.json").write_text(json.dumps({"modality": MODALITIES[source.name], "labels": named, "cases": cases}))
    return out


def read(folder: Path) -> Iterator[dict[str, Any]]:
    for name, about in json.loads((folder / "cases.json").read_text())["cases"].items():
        shape = (1, *about["size"][::-1])
        yield about | {
            "image": np.fromfile(folder / f"{name}.image", np.float32).reshape(shape),
            "label": np.fromfile(folder / f"{name}.label", np.uint16).reshape(shape).astype(np.uint8),
        }
