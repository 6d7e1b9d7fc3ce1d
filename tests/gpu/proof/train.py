"""Trains the starter model by its built-in recipe, on the anatomies that tests/gpu/pack has packed."""

import argparse
import json
import lzma
import sys
import tempfile
from pathlib import Path

from tests.gpu.proof.build import build, build_folder
from tests.gpu.proof.pack import ANATOMIES
from tests.gpu.proof.run import Figures, Run, StageFailed, StageSkipped, require


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/gpu/train", description=__doc__)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the model, checkpoint and log")
    parser.add_argument("--seconds", type=float, required=True, help="of training, after the build")
    parser.add_argument("--epochs", type=int, help="fit the schedule to these, and only stop after the seconds")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--init", type=Path, metavar="MODEL", help="start from its weights, and not from random ones")
    start.add_argument("--resume", type=Path, metavar="CHECKPOINT", help="carry on from it")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cuda", help="cuda, cuda:N or cpu")
    parser.add_argument("--anatomies", type=Path, default=ANATOMIES, metavar="FILE", help="in place of the pack's")
    parser.add_argument("--programs", type=Path, metavar="DIR", help="use the programs that are built there")
    parser.add_argument("--preset", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not 0.1 <= options.seconds <= 1e8 or options.seed < 0 or (options.epochs is not None and options.epochs < 1):
        parser.error("--seconds takes 0.1 to 1e8, --epochs 1 or more, and --seed 0 or more.")
    return options


def train(options: argparse.Namespace, work: Path) -> None:
    model = options.out / "starter.safetensors"
    checkpoint = Path(f"{model}.checkpoint")
    for file in filter(None, (options.init, options.resume)):
        require(file.is_file(), f"{file} does not exist.")
    if not options.resume or options.resume.resolve() != checkpoint.resolve():
        for file in (model, checkpoint):
            require(not file.exists(), f"{file} would be overwritten. Resume that training, or name another folder.")
    try:
        (work / "anatomies").write_bytes(lzma.decompress(options.anatomies.read_bytes()))
    except (OSError, lzma.LZMAError) as fault:
        raise StageFailed(f"{options.anatomies} cannot be read: {fault}. tests/gpu/pack makes it.") from fault

    run = Run(False, options.preset, build_folder(options.preset), options.programs, work)
    if not run.programs:
        build(run, "limn-gpu-stage")
    given = {name: getattr(options, name) for name in ("seconds", "epochs", "init", "resume", "seed", "device")}
    settings = {name: value for name, value in given.items() if value is not None}
    options.out.mkdir(parents=True, exist_ok=True)

    def log(figures: Figures) -> bool:
        with (options.out / "log.jsonl").open("a") as file:
            print(json.dumps(figures), file=file)
        return False

    run.limn("starter", log, anatomies=work / "anatomies", out=model, **settings)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        try:
            train(parse(), Path(folder))
        except (StageFailed, StageSkipped) as ending:
            sys.exit(str(ending))
