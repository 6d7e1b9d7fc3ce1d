"""Two minutes of background learning on 8 submitted hippocampi: its Dice, what it costs clicks, and corrupted cases.

Clicks go to the starter model, two a second, on a case of the same study. The idle ones
come before and after the learning, with the same pauses. Proposals are scored on 40 other cases. Then 16
cases are submitted with the back half of "Posterior" left out, and learning goes on for another minute.
"""

import time
from collections.abc import Iterator

import numpy as np

from tests.bench.harness.bench import Bench
from tests.bench.harness.report import Figure, Target
from tests.bench.harness.scans import Case
from tests.bench.harness.script import Script
from tests.bench.harness.splits import HIPPOCAMPI
from tests.bench.harness.study import Study


def corrupted(case: Case) -> np.ndarray:
    truth = case.truth()
    posterior = truth == HIPPOCAMPI.labels["Posterior"]
    truth[posterior & (np.indices(truth.shape)[1] < np.median(np.nonzero(posterior)[1]))] = 0
    return truth


def run(bench: Bench) -> Iterator[Figure]:
    seconds, cases = 8 if bench.quick else 120, HIPPOCAMPI.training_cases(bench)
    study = Study(bench, HIPPOCAMPI, cases[:8])
    with Script(bench, None) as script:
        clicks = study.click_figures(script, busy_seconds=seconds, idle_seconds=seconds / 3)
        learned = study.proposal_dice(script)
    yield Figure(f"Dice of proposals after {seconds} s", learned, Target(">=", 0.78))
    yield from clicks

    for case in cases[8:24]:
        study.add(case, corrupted(case))
    with Script(bench, None) as script:
        study.open(script)
        script.do("learn")
        time.sleep(seconds / 2)
        print(f"The newest version: {script.do('learn', on=False)['versions'][-1]['reason']}\n")
        yield Figure("Dice after corrupted cases", study.proposal_dice(script), Target(">=", -0.01, "lead"), learned)
