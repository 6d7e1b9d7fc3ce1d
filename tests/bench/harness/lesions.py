"""Lesions of 4 mm in the liver of a 512 x 512 x 300 CT.

Balls 4 mm across are made 60 HU darker, at seeded places that lie about 1 cm or more inside the liver and 30 mm apart.
The whole scan then gets Gaussian noise of 15 HU.
"""

import numpy as np
from scipy import ndimage

from tests.bench.harness.bench import Bench
from tests.bench.harness.scans import (
    Case,
    abdomen,
    abdomen_labels,
    affine_of,
    enlarged_abdomen,
    read_voxels,
    write_voxels,
)
from tests.bench.harness.structures import Scan, Structure

COUNT = 8
RADIUS_MM, CONTRAST_HU, NOISE_HU = 2, 60, 15


def choose_places(bench: Bench, count: int, random: np.random.Generator) -> list[np.ndarray]:
    """In millimetres from the volume's corner, and not on voxel centres."""
    case = abdomen(bench)
    liver = np.pad(case.truth() == abdomen_labels(bench)["liver"], 1)
    deep = np.argwhere(ndimage.distance_transform_edt(liver, sampling=case.spacing()) >= 12) - 1
    places: list[np.ndarray] = []
    for voxel in random.permutation(deep):
        place = (voxel + random.random(3)) * case.spacing()
        if len(places) < count and all(np.linalg.norm(place - other) >= 30 for other in places):
            places.append(place)
    return places


def ball(place: np.ndarray, spacing: np.ndarray) -> tuple[np.ndarray, ...]:
    """The indices of the voxels whose centres lie in a lesion."""
    first, last = ((place - RADIUS_MM) // spacing).astype(int), ((place + RADIUS_MM) // spacing).astype(int)
    voxels = first + np.argwhere(np.ones(last - first + 1))
    return tuple(voxels[np.linalg.norm((voxels + 0.5) * spacing - place, axis=1) <= RADIUS_MM].T)


def small_lesions(bench: Bench) -> list[Structure]:
    case = Case(bench.work / "lesions-ct.nii", bench.work / "lesions-label.nii")
    if not case.label.exists():
        smooth, random = enlarged_abdomen(bench), np.random.default_rng(0)
        voxels = read_voxels(smooth.image)
        labels = np.zeros_like(voxels, np.uint8)
        for value, place in enumerate(choose_places(bench, COUNT, random), 1):
            lesion = ball(place, np.array(smooth.spacing()))
            voxels[lesion] -= CONTRAST_HU
            labels[lesion] = value
        for plane in voxels.T:
            plane += np.rint(random.normal(0, NOISE_HU, plane.shape)).astype(voxels.dtype)  # noqa: PLW2901
        write_voxels(case.image, voxels, affine_of(smooth.image))
        write_voxels(case.label, labels, affine_of(smooth.image))
    scan = Scan("enlarged abdomen", "CT", case)
    return [Structure(scan, f"lesion {value}", "tumour", value) for value in range(1, COUNT + 1)]
