"""Noisy scans that are made from the real ones. Each is seeded, and kept in the work folder."""

import numpy as np
from scipy import fft, ndimage

from tests.bench.harness.bench import Bench
from tests.bench.harness.scans import Case, abdomen_labels, read_volume, scanner_ct, write_voxels

RICIAN_SHARE = 0.1
"""The noise's standard deviation in each of its two parts, as a share of a structure's median."""

# Like T1 weighting: air, water and dense bone are dark, and fat is bright.
T1_OF_HOUNSFIELD = {-500: 0, -130: 900, -70: 900, 0: 250, 50: 350, 130: 520, 250: 400, 600: 80}


def noise_spectrum(bench: Bench, shape: tuple[int, ...]) -> np.ndarray:
    """What turns white noise into that of the scanner's CT, in HU: a gain for each frequency of a slice's real FFT.

    It is measured in squares inside the liver, on the difference of slices that are two apart, which takes away most
    of the anatomy. The median over the squares leaves out those that a vessel crosses.
    """
    case, side = scanner_ct(bench), 32
    image, liver = read_volume(case.image)[0].astype(np.float32), case.truth() == abdomen_labels(bench)["liver"]
    differences, inside = (image[..., 2:] - image[..., :-2]) / np.sqrt(2), liver[..., 2:] & liver[..., :-2]

    def squares(volume: np.ndarray) -> np.ndarray:
        return np.lib.stride_tricks.sliding_window_view(volume, (side, side), axis=(0, 1))[:: side // 2, :: side // 2]

    samples = squares(differences)[squares(inside).all(axis=(3, 4))]
    power = np.median(np.abs(fft.fft2(samples, norm="ortho")) ** 2, axis=0) / np.log(2)  # An exponential's mean.
    at = np.meshgrid(side * fft.fftfreq(shape[0]), side * fft.rfftfreq(shape[1]), indexing="ij")
    return np.asarray(np.sqrt(ndimage.map_coordinates(power, at, order=1, mode="grid-wrap")), np.float32)


def with_scanner_noise(bench: Bench, case: Case) -> Case:
    """A smooth CT, with noise of the strength and the grain, in pixels, of the scanner's CT."""
    noisy = Case(bench.work / f"noisy-{case.image.name}", case.label)
    if not noisy.image.exists():
        (voxels, affine), random = read_volume(case.image), np.random.default_rng(0)
        shape = voxels.shape[:2]
        gain = noise_spectrum(bench, shape)
        for k in range(voxels.shape[2]):
            white = random.standard_normal(shape, np.float32)
            voxels[..., k] += np.rint(fft.irfft2(fft.rfft2(white) * gain, shape)).astype(voxels.dtype)
        write_voxels(noisy.image, voxels, affine)
    return noisy


def rician(voxels: np.ndarray, inside: np.ndarray) -> np.ndarray:
    sigma, random = RICIAN_SHARE * np.median(voxels[inside]), np.random.default_rng(0)
    real, imaginary = np.float32(sigma) * random.standard_normal((2, *voxels.shape), np.float32)
    return np.asarray(np.rint(np.hypot(voxels + real, imaginary)), np.int16)


def with_rician_noise(bench: Bench, case: Case) -> Case:
    """A real MR, with more noise than its own."""
    noisy = Case(bench.work / f"rician-{case.image.parent.name}-{case.image.name.split('.')[0]}.nii", case.label)
    if not noisy.image.exists():
        voxels, affine = read_volume(case.image)
        write_voxels(noisy.image, rician(voxels, case.truth() > 0), affine)
    return noisy


def remapped_like_mr(bench: Bench, case: Case) -> Case:
    """An abdominal CT with an MR's contrasts, a bias field of about 25% either way, and Rician noise."""
    remapped = Case(bench.work / f"mr-like-{case.image.stem}.nii", case.label)
    if not remapped.image.exists():
        voxels, affine = read_volume(case.image)
        smooth = ndimage.gaussian_filter(voxels.astype(np.float32), (1, 1, 0))
        signal = np.interp(smooth, list(T1_OF_HOUNSFIELD), list(T1_OF_HOUNSFIELD.values()))
        i, j = (np.linspace(-np.pi, np.pi, count) for count in voxels.shape[:2])
        bias = np.exp(0.125 * np.add.outer(np.sin(1.5 * i), np.cos(2 * j)))[..., None]
        write_voxels(remapped.image, rician(signal * bias, case.truth() == abdomen_labels(bench)["liver"]), affine)
    return remapped
