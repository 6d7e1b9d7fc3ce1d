"""Two ranks under torchrun for 60 s on the hippocampi: Dice, and the traffic and the wait of a step.

Traffic is what the loopback interface counted, both directions together, so nothing else should be using it.
The wait is the `sync` stage on rank 0: what is left of the exchange after the backward pass, and the other's lag.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tests.bench.harness.bench import Bench, output_of
from tests.bench.harness.report import Figure, Target
from tests.bench.harness.script import Script
from tests.bench.harness.splits import HIPPOCAMPI
from tests.bench.harness.user import dice


def loopback_bytes() -> int:
    return int(Path("/sys/class/net/lo/statistics/tx_bytes").read_text())


def run(bench: Bench) -> Iterator[Figure]:
    dataset = HIPPOCAMPI.training_set(bench).write(bench.work / "hippocampi")
    model, log = bench.work / "ranks.safetensors", bench.work / "ranks.log"
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--no-python",
        "--nproc-per-node",
        2,
        "--master-addr",
        "127.0.0.1",
    ]
    options = ["--seconds", 6 if bench.quick else 60, "--device", "cpu", "--threads", max(1, bench.threads // 2)]
    bench.remove(model, log)
    before = loopback_bytes()
    with tempfile.TemporaryDirectory(dir=bench.work) as cache:
        output_of(*torchrun, bench.limn, "train", dataset, "--out", model, "--log", log, "--cache-dir", cache, *options)
    sent = loopback_bytes() - before

    scores = []
    with Script(bench, model) as script:
        for case in HIPPOCAMPI.scoring_cases(bench):
            script.open(case.image, HIPPOCAMPI.labels)
            script.do("propose")
            scores.append(dice(case.truth(), script.mask(), HIPPOCAMPI.values))
    yield Figure("Dice", sum(scores) / len(scores), Target(">=", 0.82))

    epochs = [json.loads(line) for line in log.read_text().splitlines()]
    yield Figure("Samples", sum(epoch["samples"] for epoch in epochs))
    yield Figure("The gradient, MB", 4 * bench.json("model", "info", model)["parameters"] / 1e6)
    yield Figure("Sent by each rank in a step, MB", sent / 2 / sum(epoch["steps"] for epoch in epochs) / 1e6)
    later = epochs[1:] or epochs  # The first also reads the files.
    steps = sum(epoch["steps"] for epoch in later)
    yield Figure("A step, ms", 1000 * sum(epoch["seconds"] - epoch["stages"]["validate"] for epoch in later) / steps)
    yield Figure("Of which sync, ms", 1000 * sum(epoch["stages"]["sync"] for epoch in later) / steps)
