"""The real scans, and those made from them. Arrays are indexed [i, j, k], in the file's own order."""

import json
from dataclasses import dataclass
from pathlib import Path

import nibabel
import numpy as np

from tests.bench.harness.bench import Bench, BenchError

FULL_SIZE = (512, 512, 300)


@dataclass(frozen=True)
class Case:
    image: Path
    label: Path

    def truth(self) -> np.ndarray:
        return read_voxels(self.label).astype(np.uint8, copy=False)

    def spacing(self) -> tuple[float, ...]:
        return tuple(float(step) for step in nibabel.load(self.image).header.get_zooms()[:3])


def read_voxels(file: Path) -> np.ndarray:
    return np.asarray(nibabel.load(file, mmap=False).dataobj)


def read_volume(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The voxels and the NIfTI affine of a file in any format, or of a folder with a DICOM series."""
    if ".nii" in path.suffixes:
        return read_voxels(path), affine_of(path)
    import SimpleITK  # Not above, because the tests' environment lacks it.

    files = SimpleITK.ImageSeriesReader.GetGDCMSeriesFileNames(str(path)) if path.is_dir() else path
    image = SimpleITK.ReadImage(files)
    axes = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    affine = np.diag([-1, -1, 1, 1]) @ nibabel.affines.from_matvec(axes, image.GetOrigin())
    return SimpleITK.GetArrayFromImage(image).T, affine


def write_voxels(file: Path, voxels: np.ndarray, affine: np.ndarray) -> Path:
    """A file that is there is whole, so that a later run can use it."""
    partial = file.with_name(f"partial-{file.name}")
    nibabel.save(nibabel.Nifti1Image(voxels, affine), partial)
    return partial.replace(file)


def affine_of(file: Path) -> np.ndarray:
    return nibabel.load(file).affine


def abdomen(bench: Bench) -> Case:
    """The 3 mm CT."""
    return Case(*(bench.data(f"totalseg/ct_abdomen_3mm/{name}.nii.gz") for name in ("image", "label")))


def scanner_ct(bench: Bench) -> Case:
    """A DICOM series as the scanner made it. Its label is stored with j reversed, so a copy is put on its grid."""
    case = Case(bench.data("totalseg/ct_dicom/series"), bench.work / "ct_dicom-label.nii")
    if not case.label.exists():
        affine = read_volume(case.image)[1]
        stored = nibabel.load(bench.data("totalseg/ct_dicom/label.nii.gz")).as_reoriented([[0, 1], [1, -1], [2, 1]])
        if not np.allclose(stored.affine, affine, atol=0.01):
            raise BenchError(f"The label beside {case.image} does not lie on that series with j reversed.")
        write_voxels(case.label, np.asarray(stored.dataobj), affine)
    return case


def abdomen_labels(bench: Bench) -> dict[str, int]:
    names = json.loads(bench.data("totalseg/label_names.json").read_text())["ct"]
    return {name: int(value) for value, name in names.items()}


def enlarged_abdomen(bench: Bench, size: tuple[int, int, int] = FULL_SIZE, source: Case | None = None) -> Case:
    """The 3 mm CT with the same extent in more voxels: the image trilinear, the labels nearest."""
    source, stem = source or abdomen(bench), "enlarged" if size == FULL_SIZE else "enlarged-{}x{}x{}".format(*size)
    case = Case(bench.work / f"{stem}-ct.nii", bench.work / f"{stem}-{source.label.name.split('.')[0]}.nii")
    if not (case.image.exists() and case.label.exists()):
        image, label = read_voxels(source.image).astype(np.float32), source.truth()
        scale = np.divide(image.shape, size)
        for axis, count in enumerate(size):
            last = image.shape[axis] - 1
            at = np.clip((np.arange(count) + 0.5) * scale[axis] - 0.5, 0, last)
            below = np.minimum(at.astype(int), last - 1)
            share = (at - below).astype(np.float32).reshape([-1 if other == axis else 1 for other in range(3)])
            image = image.take(below, axis) * (1 - share) + image.take(below + 1, axis) * share
            label = label.take(np.rint(at).astype(int), axis)
        affine = affine_of(source.image) @ nibabel.affines.from_matvec(np.diag(scale), (scale - 1) / 2)
        write_voxels(case.image, np.rint(image).astype(np.int16), affine)
        write_voxels(case.label, label, affine)
    return case
