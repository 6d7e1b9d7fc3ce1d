"""Runs benchmarks. Each file NAME.py of this folder is one: it has a docstring, and a `run` that yields figures.

A name is shown with hyphens for the file's underscores, and accepted with either.
"""

import argparse
import ast
import importlib
import os
import random
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path

from tests.bench.harness.bench import Bench, BenchError
from tests.bench.harness.report import print_figures
from tests.bench.harness.selection import PARTS, SETS, Selection


def hyphenated(name: str) -> str:
    return name.replace("_", "-")


def some_of(choices: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if unknown := [word for word in text.split(",") if word not in choices]:
            raise argparse.ArgumentTypeError(f"there is no '{unknown[0]}'. Choose from {', '.join(choices)}")
        return text.split(",")

    return parse


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be 1 or more")
    return int(text)


def discover() -> dict[str, str]:
    """Each benchmark's summary, by name. The files are not imported, since their peers take seconds to load."""
    files = sorted(Path(__file__).parent.glob("[!_]*.py"))
    docstrings = {file.stem: ast.get_docstring(ast.parse(file.read_text())) or "" for file in files}
    return {hyphenated(stem): docstring.split("\n")[0] for stem, docstring in docstrings.items()}


def parse_arguments(summaries: dict[str, str]) -> argparse.Namespace:
    listing = "\n".join(f"  {name:<14}{summary}" for name, summary in summaries.items())
    parser = argparse.ArgumentParser(
        prog="./run bench",
        description="Measures Limn beside its peers, on the CPU. Leave the machine otherwise idle.",
        epilog=f"benchmarks:\n{listing}\n\nLIMN_DATA names the folder of real scans, and LIMN the program.\n"
        "Exit status: 0 if no target was missed, 1 if one was or a benchmark failed, 2 for wrong usage.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "names", nargs="*", type=hyphenated, metavar="NAME", help="the benchmarks to run (default: all)"
    )
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--quick", action="store_true", help="only check that they run: no target is judged")
    length.add_argument("--long", action="store_true", help="add the slow figures, such as ten minutes of training")
    parser.add_argument("--threads", type=int, metavar="N", help="for Limn and its peers (default: the usable cores)")
    parser.add_argument("--work", type=Path, metavar="DIR", help="for models and made scans (default: in build/)")
    parser.add_argument("--model", type=Path, help="in place of the starter model, or of one that would be trained")
    parser.add_argument("--baseline", type=Path, metavar="LIMN", help="release 0.1, to score beside this build")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="of the soak (default: a new one)")
    part = parser.add_argument_group("a part of tenth-case")
    part.add_argument("--only", type=some_of(PARTS), default=PARTS, metavar="A,B", help=f"of {', '.join(PARTS)}")
    part.add_argument("--sets", type=some_of(SETS), default=SETS, metavar="A,B", help=f"of {', '.join(SETS)}")
    part.add_argument("--seconds", type=positive, metavar="S", help="to train for, in place of 120")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in summaries]:
        parser.error(f"there is no benchmark {unknown[0]}. Choose from {', '.join(summaries)}")
    if not os.access(os.environ.get("LIMN", ""), os.X_OK):
        parser.error("LIMN must name the limn program")
    if arguments.baseline and not (arguments.baseline.is_file() and os.access(arguments.baseline, os.X_OK)):
        parser.error(f"--baseline must name a limn program, and {arguments.baseline} is none")
    return arguments


def main() -> int:
    summaries = discover()
    arguments = parse_arguments(summaries)
    limn = Path(os.environ["LIMN"]).resolve()
    work = (arguments.work or limn.parent.parent / "bench-work").resolve()
    bench = Bench(
        limn,
        work,
        arguments.threads,
        arguments.model,
        quick=arguments.quick,
        long=arguments.long,
        seed=arguments.seed,
        baseline=arguments.baseline and arguments.baseline.resolve(),
        selection=Selection(arguments.only, arguments.sets, arguments.seconds),
    )
    print(bench.describe_machine())

    passed = True
    for name in arguments.names or summaries:
        print(f"\n== {name}: {summaries[name]}\n", flush=True)
        try:
            figures = list(importlib.import_module(f"tests.bench.{name.replace('-', '_')}").run(bench))
            passed &= print_figures(figures, judged=not bench.quick)
        except BenchError as error:
            print(f"{name} failed: {error}", file=sys.stderr)
            passed = False
        except Exception:  # The other benchmarks are still worth having.
            traceback.print_exc()
            passed = False
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
