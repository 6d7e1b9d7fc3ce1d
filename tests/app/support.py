"""Generated scans, and a client of `limn script`."""

import json
import subprocess
import time
from contextlib import contextmanager

import nibabel as nib
import numpy as np

ONE_THREAD = ("--device", "cpu", "--threads", "1")


def save(path, values, affine):
    path.parent.mkdir(parents=True, exist_ok=True)
    nib.save(nib.Nifti1Image(values, affine), path)
    return str(path)


def load(path, affine):
    volume = nib.load(path)
    assert np.allclose(volume.affine, affine, atol=1e-4)
    return np.asarray(volume.dataobj).copy()


def dice(a, b):
    return 2 * np.count_nonzero(a & b) / (np.count_nonzero(a) + np.count_nonzero(b))


def ellipsoid(shape, spacing, centre, radii_mm):
    axes = zip(np.indices(shape, sparse=True), centre, spacing, np.broadcast_to(radii_mm, 3), strict=True)
    return sum(((index - at) * step / radius) ** 2 for index, at, step, radius in axes) <= 1


class Balls:
    """Tiny scans of a bright and a dark ball, which a model learns in an epoch or two."""

    SHAPE, SPACING = (16, 18, 15), (1.0, 1.0, 1.25)
    AFFINE = np.array([[0, -1, 0, 10], [1, 0, 0, -20], [0, 0, -1.25, 30], [0, 0, 0, 1]])
    BRIGHT, DARK = 5, 300

    @classmethod
    def labels(cls):
        return {"bright": cls.BRIGHT, "dark": cls.DARK}

    @classmethod
    def case(cls, seed):
        random = np.random.default_rng(seed)
        truth = np.zeros(cls.SHAPE, np.uint16)
        for value, j in zip(random.permutation([cls.BRIGHT, cls.DARK]), (4, 13), strict=True):
            truth[ellipsoid(cls.SHAPE, cls.SPACING, (random.uniform(4, 11), j, random.uniform(4, 10)), 4)] = value
        image = np.select([truth == cls.BRIGHT, truth == cls.DARK], [500, 100], 300) + random.normal(0, 15, cls.SHAPE)
        return image.astype(np.float32), truth

    @classmethod
    def dataset(cls, folder, count=4, labels=None):
        """In the Decathlon's layout."""
        training = [{"image": f"./imagesTr/c{seed}.nii", "label": f"./labelsTr/c{seed}.nii"} for seed in range(count)]
        for seed, files in enumerate(training):
            for file, values in zip(files.values(), cls.case(seed), strict=True):
                save(folder / file, values, cls.AFFINE)
        names = {"0": "background"} | {str(value): name for name, value in (labels or cls.labels()).items()}
        (folder / "dataset.json").write_text(json.dumps({"labels": names, "training": training}))
        return folder

    @classmethod
    def study(cls, folder, count, unlabelled=0, name="c{}", drawn=lambda seed, value: True):
        """With `count` cases submitted."""
        for seed in range(count + unlabelled):
            image, truth = cls.case(seed)
            save(folder / f"{name.format(seed)}.nii", image, cls.AFFINE)
            if seed < count:
                truth[~np.isin(truth, [value for value in cls.labels().values() if drawn(seed, value)])] = 0
                save(folder / f"labels/final/{name.format(seed)}.nii", truth, cls.AFFINE)
        return folder


class Session:
    def __init__(self, process):
        self.process = process
        self.image = None

    def send(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())

    def __call__(self, do, ok=True, **fields):
        reply = self.send(json.dumps({"do": do, **fields}).encode())
        assert ok is None or reply["ok"] is ok, reply
        if ok and do == "open":
            self.image = fields.get("image")
        return reply

    def status_once(self, awaited, condition=lambda _: True):
        """Waits for `awaited` to happen, again and again until the condition holds."""
        deadline = time.monotonic() + 300
        while not condition(status := self("wait", seconds=max(0, deadline - time.monotonic()), **{"for": awaited})):
            pass
        return status

    def mask(self, folder):
        """The open image's mask, saved and read back. It must lie where the image does."""
        self("save", path=str(folder / "saved.nii"), force=True)
        return load(folder / "saved.nii", nib.load(self.image).affine)


@contextmanager
def session(limn, *options, **popen):
    command = [limn.path, "script", *ONE_THREAD, *map(str, options)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=limn.env, **popen) as process:
        yield Session(process)
