"""Whether 200 kills at random moments lose an acknowledged edit, or leave a broken file.

`limn script --interactive` gets SIGKILL within 120 ms of a stream of dabs, undos and submits. Two of the four labels
overlap, so a case's label file changes between NIfTI and .seg.nrrd. Every label file must then be readable,
and after a restart every draft and label must equal what NumPy makes of the acknowledged
requests, with or without the one that was cut short. A label is owed if a submit had its reply, but no file yet.
Then four readers work in one study at once, each in a process that is killed and started again by itself.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from tests.app.kills import kill_readers, kill_repeatedly
from tests.bench.harness.bench import Bench
from tests.bench.harness.report import Figure, Target, print_table


def run(bench: Bench) -> Iterator[Figure]:
    kills = 4 if bench.quick else 200
    for name, kill in (("one reader", kill_repeatedly), ("four readers", kill_readers)):
        with tempfile.TemporaryDirectory(dir=bench.work) as folder:
            counts = kill([str(bench.limn), "script", "--interactive", *bench.compute], Path(folder), kills)
        print_table([f"{name}: kills by request, and totals", "count"], sorted(counts.items()))
        yield Figure(f"Of {kills} kills of {name}, those that lost or broke something", counts["lost"], Target("<=", 0))
