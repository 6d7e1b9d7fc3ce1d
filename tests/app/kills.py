"""Kills `limn script` at random moments, and checks what is left. A benchmark uses it too."""

import gzip
import json
import re
import subprocess
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np

SHAPE, CASES = (64, 64, 48), 3
Request = dict[str, Any]


LABELS, OVERLAPPING = ("1", "2", "3", "4"), ("3", "4")


def read(file: Path, value_of: Callable[[str], int] = int) -> np.ndarray:
    """A bit for each label's value, from a label map or from a .seg.nrrd as Limn writes it."""
    if not file.name.endswith(".seg.nrrd"):
        return (1 << np.asarray(nib.load(file, mmap=False).dataobj).astype(np.uint8)) & ~np.uint8(1)
    head, data = file.read_bytes().split(b"\n\n", 1)
    fields = dict(line.split(":=", 1) for line in head.decode().splitlines() if ":=" in line)
    shape = [int(length) for length in re.findall(r"sizes: (.*)", head.decode())[0].split()[-3:]]
    layers = np.frombuffer(gzip.decompress(data), np.uint8).reshape((-1, *shape), order="F")
    bits = np.zeros(shape, np.uint8)
    for key in [key.removesuffix("Name") for key in fields if key.endswith("_Name")]:
        inside = layers[int(fields[key + "Layer"])] == int(fields[key + "LabelValue"])
        bits[inside] |= 1 << value_of(fields[key + "Name"])
    return bits


class Record:
    """What a study must hold after some requests, worked out without Limn."""

    def __init__(self) -> None:
        self.case = "c0"
        self.strokes: dict[str, list[Request]] = {f"c{number}": [] for number in range(CASES)}
        self.submitted: dict[str, list[Request]] = {}
        self.can_redo = frozenset[str]()

    def after(self, request: Request) -> "Record":
        other = Record()
        other.case, other.strokes, other.submitted = self.case, dict(self.strokes), dict(self.submitted)
        strokes, other.can_redo = self.strokes[self.case], self.can_redo
        if request["do"] == "submit":
            other.submitted[self.case] = strokes
        elif request["do"] == "undo" and strokes:
            other.strokes[self.case], other.can_redo = strokes[:-1], self.can_redo | {self.case}
        elif request["do"] == "paint" and self.is_a_step(request):
            other.strokes[self.case], other.can_redo = [*strokes, request], self.can_redo - {self.case}
        return other

    def is_a_step(self, dab: Request) -> bool:
        """One that changes nothing is left out of the history, if it would cost steps that can be redone."""
        strokes = self.strokes[self.case]
        return self.case not in self.can_redo or not np.array_equal(painted([*strokes, dab]), painted(strokes))

    def matches(self, drafts: Mapping[str, np.ndarray], labels: Mapping[str, np.ndarray]) -> bool:
        pairs = ((self.strokes, drafts), (self.submitted, labels))
        return labels.keys() == self.submitted.keys() and all(
            np.array_equal(painted(strokes), found[case]) for wanted, found in pairs for case, strokes in wanted.items()
        )


def painted(strokes: Sequence[Request]) -> np.ndarray:
    mask = np.zeros(SHAPE, np.uint8)
    for stroke in strokes:
        offsets = [axis - at for axis, at in zip(np.indices(SHAPE, sparse=True), stroke["voxel"], strict=True)]
        ball = sum(offset**2 for offset in offsets) <= stroke["radius_mm"] ** 2
        if stroke["label"] not in OVERLAPPING:
            mask[ball] &= sum(1 << int(label) for label in OVERLAPPING)
        mask[ball] |= 1 << int(stroke["label"])
    return mask


def some_requests(random: np.random.Generator) -> Iterator[Request]:
    while True:
        chance = random.random()
        if chance < 0.15:
            yield {"do": "submit", "next": bool(chance < 0.1)}
        elif chance < 0.3:
            yield {"do": "undo"}
        else:
            voxel, label = random.integers(SHAPE).tolist(), str(random.choice(LABELS))
            yield {"do": "paint", "label": label, "voxel": voxel, "radius_mm": int(random.integers(2, 12))}


class Victim:
    def __init__(self, command: Sequence[str], env: Mapping[str, str] | None) -> None:
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0, env=env
        )

    def ask(self, request: Request) -> Any:
        """None if it died first."""
        assert self.process.stdin and self.process.stdout
        with suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps(request, default=str).encode() + b"\n")
        line = self.process.stdout.readline()
        reply = json.loads(line) if line.endswith(b"\n") else None
        assert reply is None or reply["ok"], reply
        return reply

    def end(self) -> None:
        self.process.kill()
        self.process.communicate()

    def look(self, study: Path) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        drafts = {}
        for case in Record().strokes:
            reply = self.ask({"do": "open", "study": study, "case": case, "labels": {n: int(n) for n in LABELS}})
            assert "notices" not in reply, reply
            self.ask({"do": "save", "path": study.parent / "draft.seg.nrrd", "force": True})
            drafts[case] = read(study.parent / "draft.seg.nrrd")
        labels = {file.name.split(".")[0]: read(file) for file in study.glob("labels/final/*")}
        assert len(labels) == len(list(study.glob("labels/final/*")))
        return drafts, labels


def kill_repeatedly(
    command: Sequence[str], folder: Path, kills: int, env: Mapping[str, str] | None = None
) -> Counter[str]:
    """Counts the kills by the request that they cut short, and the `acknowledged` requests and `lost` rounds."""
    random, counts, victim = np.random.default_rng(0), Counter[str](), Victim(command, env)
    requests, fitting = some_requests(random), list[Record]()
    try:
        for number in range(kills):
            if number % 10 == 0 or len(fitting) != 1:  # Where both fit, the history is not known.
                study = folder / f"study{number}"
                study.mkdir()
                record = Record()
                for case in record.strokes:
                    nib.save(nib.Nifti1Image(np.zeros(SHAPE, np.int16), np.eye(4)), study / f"{case}.nii.gz")
                victim.look(study)
                for label in OVERLAPPING:
                    victim.ask({"do": "describe_label", "label": label, "overlaps": True})
            record.case = victim.ask({"do": "open", "study": study})["case"]
            threading.Timer(random.uniform(0, 0.12), victim.process.kill).start()
            answered = []  # Worked out afterwards, so that the kill finds Limn busy.
            while reply := victim.ask(request := next(requests)):
                answered.append((request, reply))
            victim.end()
            for done, reply in answered:
                record = record.after(done)
                record.case = reply.get("case", record.case)
            counts["acknowledged"] += len(answered)
            counts[request["do"]] += 1
            for file in study.glob("labels/final/c*"):
                assert read(file).shape == SHAPE
            counts["labels owed"] += sum(not any(study.glob(f"labels/final/{case}.*")) for case in record.submitted)

            victim = Victim(command, env)
            found = victim.look(study)
            # The request that got no reply may or may not have been carried out.
            fitting = [one for one in (record, record.after(request)) if one.matches(*found)]
            counts["lost"] += not fitting
            record = fitting[0] if fitting else record
    finally:
        victim.end()
    return counts


class Reader:
    """One of several, who paints and submits. What they have submitted is read from the history."""

    def __init__(self, command: Sequence[str], study: Path, seed: int, env: Mapping[str, str] | None) -> None:
        self.name, self.study, self.random = f"reader{seed}", study, np.random.default_rng(seed)
        self.command, self.env, self.counts = [*command, "--reader", self.name], env, Counter[str]()

    def draft(self, victim: Victim) -> np.ndarray:
        file = self.study.parent / f"{self.name}.seg.nrrd"
        victim.ask({"do": "save", "path": file, "force": True})
        return read(file)

    def look(self, victim: Victim) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        drafts, labels = {}, {}
        for case in Record().strokes:
            victim.ask({"do": "open", "study": self.study, "case": case, "labels": {n: int(n) for n in LABELS}})
            for label in OVERLAPPING:
                victim.ask({"do": "describe_label", "label": label, "overlaps": True})
            drafts[case] = self.draft(victim)
            if any(event["reader"] == self.name for event in victim.ask({"do": "history"})["history"]):
                changed = victim.ask({"do": "take", "reader": self.name})["changed"]
                labels[case] = self.draft(victim)
                if changed:
                    victim.ask({"do": "undo"})
        return drafts, labels

    def work(self, kills: int) -> Counter[str]:
        requests = (request for request in some_requests(self.random) if request["do"] != "undo")
        possible = [Record()]
        for number in range(kills + 1):
            victim = Victim(self.command, self.env)
            try:
                found = self.look(victim)
                record = next((one for one in possible if one.matches(*found)), None)
                self.counts["lost"] += record is None
                if record is None or number == kills:
                    break
                record.case = victim.ask({"do": "open", "study": self.study, "case": f"c{number % CASES}"})["case"]
                threading.Timer(self.random.uniform(0, 0.2), victim.process.kill).start()
                answered = []
                while reply := victim.ask(request := next(requests)):
                    answered.append((request, reply))
                for done, reply in answered:
                    record = record.after(done)
                    record.case = reply.get("case", record.case)
                self.counts.update({"acknowledged": len(answered), request["do"]: 1})
                possible = [record, record.after(request)]
            finally:
                victim.end()
        return self.counts


def kill_readers(
    command: Sequence[str], folder: Path, kills: int, env: Mapping[str, str] | None = None
) -> Counter[str]:
    """The same, with four readers at once in each study. A case that several have read must have no final label."""
    counts, each = Counter[str](), 10
    for number, first in enumerate(range(0, kills // 4, each)):
        study = folder / f"readers{number}"
        study.mkdir()
        for value, case in enumerate(Record().strokes):
            nib.save(nib.Nifti1Image(np.full(SHAPE, value, np.int16), np.eye(4)), study / f"{case}.nii.gz")
        with ThreadPoolExecutor(4) as pool:
            readers = [Reader(command, study, 4 * number + seed, env) for seed in range(4)]
            counts = sum(pool.map(Reader.work, readers, [min(each, kills // 4 - first)] * 4), counts)
        victim = Victim(command, env)
        try:
            victim.ask({"do": "open", "study": study})
            for listed in victim.ask({"do": "cases"})["cases"]:
                counts["lost"] += listed["readings"] > 1 and any(study.glob(f"labels/final/{listed['id']}.*"))
        finally:
            victim.end()
    return counts
