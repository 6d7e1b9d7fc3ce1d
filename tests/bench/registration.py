"""Known rigid moves between the sarcoma patients' CT, MR and PET, recovered beside SimpleITK.

A move is up to 30 mm and 15 degrees, in any direction and about any axis. In every other try it is written into the
moving scan's header. In the rest the scan is resampled on its own grid, so that part of it is lost and padded.

An answer is right if it is within one voxel of the truth: its error, as the root mean square over the smaller scan, is
at most the longest side of a voxel of the two scans. The truth depends on the pair.

- CT and PET come from one scanner, so the truth is the move.
- The MR was taken apart, in another pose. It was resampled into the CT's frame, but its skin and bones do not lie on
  the CT's, and no rigid truth exists. The truth is the move after the same program's answer for the unmoved pair. That
  shows whether the move is recovered, and not whether the anatomy matches. How far that answer is from the files' own
  alignment is given too.
- A scan against a moved copy of itself has an exact truth.

SimpleITK has Mattes mutual information with as many samples as Limn's stages, three levels, centred scans to start
from, scales from physical shifts and a regular-step descent. Its gradient filters are off, which is faster here.
Neither program's reading is timed. A try that Limn reports as failed counts as a miss.
"""

import json
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import SimpleITK
from scipy.spatial.transform import Rotation

from tests.bench.harness.bench import Bench, output_of
from tests.bench.harness.report import Figure, Target, print_table

BETWEEN = [("CT", "PET"), ("CT", "MR_T1"), ("MR_T1", "PET")]
ITSELF = [("CT", "CT"), ("MR_T1", "MR_T1"), ("PET", "PET")]


@dataclass
class Answer:
    matrix: np.ndarray | None
    """From the fixed scan to the moving one. None if the program said that it failed."""
    seconds: float


@dataclass
class Outcome:
    voxels: float | None
    seconds: float


def points_of(image: SimpleITK.Image, shares: np.ndarray) -> np.ndarray:
    indices = shares * (np.array(image.GetSize()) - 1)
    return np.array([[*image.TransformContinuousIndexToPhysicalPoint(index.tolist()), 1] for index in indices]).T


def random_move(random: np.random.Generator, centre: np.ndarray) -> np.ndarray:
    """Evenly from the ball of all such moves, so most are near the limits."""
    shift, turn = (v / np.linalg.norm(v) * random.uniform() ** (1 / 3) for v in random.normal(size=(2, 3)))
    move = np.eye(4)
    move[:3, :3] = Rotation.from_rotvec(15 * turn, degrees=True).as_matrix()
    move[:3, 3] = centre - move[:3, :3] @ centre + 30 * shift
    return move


def moved(image: SimpleITK.Image, move: np.ndarray, *, resample: bool) -> SimpleITK.Image:
    result = SimpleITK.Image(image)
    result.SetOrigin((move @ [*image.GetOrigin(), 1])[:3].tolist())
    result.SetDirection((move[:3, :3] @ np.reshape(image.GetDirection(), (3, 3))).ravel().tolist())
    lowest = float(SimpleITK.GetArrayViewFromImage(image).min())
    return SimpleITK.Resample(result, image, defaultPixelValue=lowest) if resample else result


def by_limn(bench: Bench, fixed: SimpleITK.Image, moving: SimpleITK.Image) -> Answer:
    files = [bench.work / "fixed.nii", bench.work / "moving.nii"]
    for image, file in zip((fixed, moving), files, strict=True):
        SimpleITK.WriteImage(image, str(file))
    said = json.loads(output_of(bench.program("TimeRegistration"), *files))
    return Answer(np.reshape([*said["matrix"], 0, 0, 0, 1], (4, 4)) if "matrix" in said else None, said["seconds"])


def by_simpleitk(_: Bench, fixed: SimpleITK.Image, moving: SimpleITK.Image) -> Answer:
    began = time.perf_counter()
    geometry = SimpleITK.CenteredTransformInitializerFilter.GEOMETRY
    transform = SimpleITK.Euler3DTransform(
        SimpleITK.CenteredTransformInitializer(fixed, moving, SimpleITK.Euler3DTransform(), geometry)
    )
    method = SimpleITK.ImageRegistrationMethod()
    method.SetMetricAsMattesMutualInformation(32)
    method.SetMetricSamplingStrategy(method.RANDOM)
    levels = {4: 1200, 2: 8000, 1: 25000}
    shares = [min(1, samples * shrink**3 / fixed.GetNumberOfPixels()) for shrink, samples in levels.items()]
    method.SetMetricSamplingPercentagePerLevel(shares, 1)
    method.SetShrinkFactorsPerLevel(list(levels))
    method.SetSmoothingSigmasPerLevel([4, 2, 0])
    method.MetricUseFixedImageGradientFilterOff()
    method.MetricUseMovingImageGradientFilterOff()
    method.SetInterpolator(SimpleITK.sitkLinear)
    method.SetOptimizerAsRegularStepGradientDescent(4, 0.05, 200, gradientMagnitudeTolerance=1e-8)
    method.SetOptimizerScalesFromPhysicalShift()
    method.SetInitialTransform(transform)
    try:
        method.Execute(fixed, moving)
    except RuntimeError:
        return Answer(None, time.perf_counter() - began)
    seconds = time.perf_counter() - began
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([np.reshape(transform.GetMatrix(), (3, 3)), transform.TransformPoint((0, 0, 0))])
    return Answer(matrix, seconds)


def try_pair(bench: Bench, patient: str, pair: tuple[str, str], tries: int) -> tuple[list[list[Outcome]], list[object]]:
    """Each program's outcomes, and how many millimetres its answer for the unmoved pair is from the headers'."""
    files = [bench.data(f"sarcoma/{patient}/{name}_image.nii.gz") for name in pair]
    fixed, moving = (SimpleITK.ReadImage(str(file), SimpleITK.sitkFloat32) for file in files)
    random = np.random.default_rng(list(f"{patient}{pair}".encode()))
    smaller = min(fixed, moving, key=lambda image: image.GetNumberOfPixels() * float(np.prod(image.GetSpacing())))
    points, centre = points_of(smaller, random.uniform(size=(500, 3))), points_of(moving, np.full((1, 3), 0.5))[:3, 0]
    voxel_mm = max(*fixed.GetSpacing(), *moving.GetSpacing())

    def apart(a: np.ndarray | None, b: np.ndarray | None) -> float | None:
        return None if a is None or b is None else float(np.sqrt((((a - b) @ points) ** 2).sum(axis=0).mean()))

    programs = (by_limn, by_simpleitk)
    unmoved = [program(bench, fixed, moving).matrix for program in programs]
    truths = unmoved if pair.count("MR_T1") == 1 else [np.eye(4)] * 2
    outcomes: list[list[Outcome]] = [[], []]
    for number in range(tries):
        move = random_move(random, centre)
        scan = moved(moving, move, resample=number % 2 == 1)
        for program, truth, own in zip(programs, truths, outcomes, strict=True):
            answer = program(bench, fixed, scan)
            # Where the unmoved pair failed, an answer is held against the headers.
            error = apart(answer.matrix, move if truth is None else move @ truth)
            own.append(Outcome(None if error is None else error / voxel_mm, answer.seconds))
    return outcomes, [apart(answer, np.eye(4)) for answer in unmoved]


def counts(outcomes: list[Outcome]) -> tuple[int, int, int]:
    """Right, wrong without a word, and reported as failed."""
    errors = [outcome.voxels for outcome in outcomes if outcome.voxels is not None]
    right = sum(error <= 1 for error in errors)
    return right, len(errors) - right, len(outcomes) - len(errors)


def median_seconds(outcomes: list[Outcome]) -> float:
    return statistics.median(outcome.seconds for outcome in outcomes)


def run(bench: Bench) -> Iterator[Figure]:
    SimpleITK.ProcessObject.SetGlobalDefaultNumberOfThreads(bench.threads)
    for name, pairs, tries in (("Between scans", BETWEEN, 18), ("A scan and itself", ITSELF, 4)):
        ours: list[Outcome] = []
        theirs: list[Outcome] = []
        rows = []
        for patient in ("STS_001", "STS_002"):
            for pair in pairs:
                outcomes, unmoved_mm = try_pair(bench, patient, pair, 2 if bench.quick else tries)
                ours += outcomes[0]
                theirs += outcomes[1]
                for program, own, mm in zip(("Limn", "SimpleITK"), outcomes, unmoved_mm, strict=True):
                    worst = max((outcome.voxels for outcome in own if outcome.voxels is not None), default=None)
                    rows.append(
                        [f"{patient} {' to '.join(pair)}", program, *counts(own), worst, mm, median_seconds(own)]
                    )
        print_table(["pair", "program", "right", "wrong", "failed", "worst, voxels", "unmoved, mm", "s"], rows)
        (right, wrong, _), (their_right, their_wrong, _) = (100 * np.array(counts(o)) / len(o) for o in (ours, theirs))
        yield Figure(f"{name}: within one voxel, % of {len(ours)}", right, Target(">=", 95), their_right)
        yield Figure(f"{name}: wrong and not reported, %", wrong, None, their_wrong, lower_is_better=True)
        seconds = [statistics.mean(outcome.seconds for outcome in own) for own in (ours, theirs)]
        yield Figure(f"{name}: mean s", seconds[0], Target(">=", 1, "ratio"), seconds[1], lower_is_better=True)
    bench.remove(bench.work / "fixed.nii", bench.work / "moving.nii")
