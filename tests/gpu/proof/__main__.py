"""Builds, checks and times the GPU path, and writes DIR/report.json and DIR/log.txt as it goes."""

import argparse
import contextlib
import importlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import traceback
import zipfile
from pathlib import Path

from tests.gpu.proof.build import build_folder, query_card
from tests.gpu.proof.pack import PACK
from tests.gpu.proof.run import Figures, Run, StageFailed, StageSkipped

# Each stage's module, and its limit in seconds on a card with 16 cores. Fewer cores get longer.
STAGES = {
    "build": ("build", 240),
    "checks": ("stages", 120),
    "training": ("stages", 150),
    "clicks": ("stages", 60),
    "sharing": ("stages", 80),
    "ranks": ("stages", 40),
    "nnunet": ("stages", 150),
    "peer": ("peer", 120),
}
FAILED, SKIPPED = 1, 77


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/gpu/prove", description=__doc__)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--rehearse", action="store_true", help="use a stand-in for the card, and small sizes")
    parser.add_argument("--stages", nargs="+", choices=STAGES, help="run only these, and keep the others' last results")
    parser.add_argument("--seconds", type=float, help="end within this time (590 on a card)")
    parser.add_argument("--programs", type=Path, metavar="DIR", help="use the programs that are built there")
    parser.add_argument("--work", type=Path, metavar="DIR", help="for cases and models (build/gpu-proof/work)")
    parser.add_argument("--preset", help=argparse.SUPPRESS)
    parser.add_argument("--one", help=argparse.SUPPRESS)
    return parser.parse_args()


def run_here(run: Run, name: str) -> int:
    sys.path.append(str(run.work / "wheels"))
    try:
        getattr(importlib.import_module(f"tests.gpu.proof.{STAGES[name][0]}"), name)(run)
    except (StageFailed, StageSkipped) as ending:
        run.record(name, cause=str(ending))
        return FAILED if isinstance(ending, StageFailed) else SKIPPED
    except Exception as fault:
        traceback.print_exc()
        run.record(name, cause=repr(fault))
        return FAILED
    return 0


def run_apart(run: Run, name: str, limit: float, log: Path) -> Figures:
    (run.work / f"{name}.json").unlink(missing_ok=True)
    began = time.monotonic()
    with log.open("a") as output:
        print(f"\n=== {name}", file=output, flush=True)
        command = [sys.executable, "-u", "-m", "tests.gpu.proof", *sys.argv[1:], "--one", name]
        with subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True) as stage:
            try:
                status = stage.wait(limit)
                cause = f"It ended with status {status}."
            except subprocess.TimeoutExpired:
                status, cause = FAILED, f"It was stopped at its limit of {limit:.0f} s."
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(stage.pid, signal.SIGKILL)
    result = {0: "passed", SKIPPED: "skipped"}.get(status, "failed")
    ending = {"result": result, "seconds": round(time.monotonic() - began, 1)} | ({"cause": cause} if status else {})
    return ending | run.figures(name)


def main() -> int:
    options = parse()
    build = build_folder(options.preset)
    run = Run(options.rehearse, options.preset, build, options.programs, options.work or build / "work")
    if options.one:
        return run_here(run, options.one)

    card = None if run.rehearse else query_card("name")
    device = "stand-in" if run.rehearse else card
    kept = run.work / "report.json"
    earlier = json.loads(kept.read_text()) if options.stages and kept.exists() else {}
    if not earlier or earlier["device"] != device:
        for leftover in ("hearts", "necks", "large-ct"):
            shutil.rmtree(run.work / leftover, ignore_errors=True)
        for file in (*run.work.glob("*.json"), *run.work.glob("*.safetensors*")):
            file.unlink()
        waiting = {"result": "skipped", "seconds": 0, "cause": "It has not been run."}
        earlier = {"stages": [{"name": name, **waiting} for name in STAGES]}
    stages = {stage["name"]: stage for stage in earlier["stages"]}
    for folder in (run.work, options.out):
        folder.mkdir(parents=True, exist_ok=True)
    for wheel in PACK.glob("wheels/*.whl"):
        zipfile.ZipFile(wheel).extractall(run.work / "wheels")
    log = options.out / "log.txt"
    log.write_text("")

    def save() -> None:
        about = {"device": device, "rehearsal": run.rehearse, "driver": card and query_card("driver_version")}
        text = json.dumps(about | {"stages": list(stages.values())}, indent=1) + "\n"
        for file in (kept, options.out / "report.json"):
            file.with_suffix(".new").write_text(text)
            file.with_suffix(".new").replace(file)

    save()
    end = time.monotonic() + (options.seconds or (590 if card else float("inf")))
    slower = max(1, 16 / len(os.sched_getaffinity(0)))
    chosen = [name for name in STAGES if name in (options.stages or STAGES)]
    for name in chosen:
        limit = min(STAGES[name][1] * slower, end - time.monotonic())
        if name != "build" and not device:
            ending = {"result": "skipped", "seconds": 0, "cause": "There is no GPU. --rehearse needs none."}
        elif limit <= 0:
            ending = {"result": "skipped", "seconds": 0, "cause": f"No time was left. Run again with --stages {name}."}
        else:
            ending = run_apart(run, name, limit, log)
        stages[name] = {"name": name, **ending}
        save()
        print(f"{name:<9}{ending['result']:<8}{ending['seconds']:>6.0f} s  {ending.get('cause', '')}", flush=True)
    proved = [stages[name]["result"] == "passed" for name in chosen if name != "build" or not run.programs]
    return 0 if all(proved) else FAILED


if __name__ == "__main__":
    sys.exit(main())
