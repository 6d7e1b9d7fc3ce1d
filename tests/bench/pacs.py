"""Pulling a CT of 600 slices from Orthanc on loopback, beside DCMTK's getscu.

Both are timed from the start of the command to its end, in turn, and the best of three counts. getscu writes the files
and stops. Limn also finds the series, checks that it is whole, and writes it into a study as a compressed volume.
getscu runs as it comes, and also at its best: with Nagle's algorithm off, large packets and no decoding.
"""

import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

import pydicom

from tests.app.orthanc import running
from tests.bench.dicom import write_series
from tests.bench.harness.bench import Bench, BenchError, output_of
from tests.bench.harness.report import Figure, Target


def run(bench: Bench) -> Iterator[Figure]:
    prefix, getscu = Path(os.environ.get("LIMN_ORTHANC", "missing")), os.environ.get("LIMN_GETSCU")
    if not getscu or not (prefix / "ready").exists():
        raise BenchError("LIMN_ORTHANC and LIMN_GETSCU must name Orthanc's folder and getscu, as ./run bench has them.")
    count = 20 if bench.quick else 600
    slices, work = write_series(bench, count), bench.work / "pacs"
    for file in slices.iterdir():  # The real scan's UIDs were emptied.
        one = pydicom.dcmread(file)
        one.update({"StudyInstanceUID": "1.2", "SOPClassUID": pydicom.uid.CTImageStorage})
        one.save_as(file, enforce_file_format=True)
    out = work / "out"
    shutil.rmtree(work, ignore_errors=True)

    def seconds(command: list[object], files: int) -> float:
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        began = time.perf_counter()
        output_of("env", f"XDG_CACHE_HOME={work}", *command)
        taken = time.perf_counter() - began
        if len([file for file in out.iterdir() if file.suffix != ".json"]) != files:
            raise BenchError(f"{command} did not write {files} file(s).")
        return taken

    with running(prefix, bench.limn.parent.parent, work / "orthanc") as orthanc:
        orthanc.load(slices)
        keys = ["QueryRetrieveLevel=SERIES", "StudyInstanceUID=1.2", "SeriesInstanceUID=1.2.3"]
        get: list[object] = [getscu, "-S", "-aet", "LIMN", "-aec", "ORTHANC", "-od", out]
        get += ["127.0.0.1", orthanc.dicom_port, *(word for key in keys for word in ("-k", key))]
        pull: list[object] = [bench.limn, "pacs", "pull", "--series", "1.2.3", "--into", out]
        commands = {
            "getscu": (get, count),
            "tuned": (["TCP_NODELAY=1", *get, "--max-pdu", 131072, "--bit-preserving"], count),
            "C-GET": ([*pull, orthanc.dimse], 1),
            "C-MOVE": ([*pull, orthanc.dimse, "--move", orthanc.move_port], 1),
            "WADO-RS": ([*pull, orthanc.web], 1),
        }
        rounds = [{name: seconds(*one) for name, one in commands.items()} for _ in range(1 if bench.quick else 3)]
    best = {name: min(times[name] for times in rounds) for name in commands}

    target = Target(">=", 1 / 1.2, "ratio")
    yield Figure(f"{count} slices by C-GET, s", best["C-GET"], target, best["getscu"], lower_is_better=True)
    yield Figure("The same, beside getscu at its best, s", best["C-GET"], None, best["tuned"], lower_is_better=True)
    for way in ("C-MOVE", "WADO-RS"):
        yield Figure(f"By {way}, s", best[way])
    for folder in (slices, work):
        shutil.rmtree(folder)
