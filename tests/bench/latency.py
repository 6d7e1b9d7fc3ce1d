"""Time and memory of clicks on a noisy 512 x 512 x 300 CT, against one forward pass of DeepEdit.

The scan is the 3 mm CT enlarged, with noise of the spectrum and strength measured in a scanner's CT. The simulated user
makes ten clicks each on the liver, the spleen and the right kidney, in a new `limn script`. Every click counts, the
first too, from writing the request to reading the reply. The peer's time is its network's alone, warm, without the
reading and resizing that MONAI Label adds. The same clicks are then made with the mouse in the real window.
"""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from tests.bench.harness.bench import Bench, fastest, output_of
from tests.bench.harness.noise import with_scanner_noise
from tests.bench.harness.report import Figure, Target, print_table
from tests.bench.harness.scans import abdomen_labels, enlarged_abdomen
from tests.bench.harness.script import Script, peak_gigabytes
from tests.bench.harness.user import Click, correct, dice
from tests.peers import stock_deepedit

MEMORY = Target("<", 1.5)


def in_window(bench: Bench, image: Path, clicks: Sequence[Click]) -> Iterator[Figure]:
    if not any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY")):
        print("There is no display, so the window was not measured.\n")
        return
    plan = bench.work / "clicks.txt"
    plan.write_text("".join(f"{c.value} {' '.join(map(str, c.voxel))} {int(c.include)}\n" for c in clicks))
    command = [bench.program("WindowClicks"), image, plan, bench.threads, *([bench.model] if bench.model else [])]
    times, status = output_of(*command).split("\n", 1)
    milliseconds = [float(word) for word in times.split()]
    yield Figure("Window, click to pixels, median, ms", np.median(milliseconds))
    yield Figure("Window, click to pixels, p95, ms", np.percentile(milliseconds, 95))
    yield Figure("Window, peak memory, GB", peak_gigabytes(status), MEMORY)


def run(bench: Bench, *, window: bool = True) -> Iterator[Figure]:
    case = with_scanner_noise(bench, enlarged_abdomen(bench))
    organs, count = (["kidney_right"], 3) if bench.quick else (["liver", "spleen", "kidney_right"], 10)
    labels = {name: abdomen_labels(bench)[name] for name in organs}
    truth, spacing, scores, rows = case.truth(), case.spacing(), [], []
    with Script(bench, bench.model) as script:
        script.open(case.image, labels)
        mask = np.zeros_like(truth)
        for name, value in labels.items():
            mask = deque(correct(truth, mask, [value], spacing, script.click, count), maxlen=1).pop()
            times = [round(milliseconds) for click, milliseconds in script.clicks if click.value == value]
            scores.append(dice(truth, mask, [value]))
            rows.append([name, scores[-1], " ".join(f"{time:4}" for time in times)])
        memory = script.peak_gigabytes()
    print_table(["organ", "final Dice", "each click, ms"], rows)

    clicks, milliseconds = zip(*script.clicks, strict=True)
    peer = 1000 * fastest(stock_deepedit.forward_pass(32 if bench.quick else 128), repeats=2)
    p95 = np.percentile(milliseconds, 95)
    yield Figure("Click to mask, median, ms", np.median(milliseconds), peer=peer, lower_is_better=True)
    yield Figure("Click to mask, p95, ms", p95, Target(">=", 50, "ratio"), peer, lower_is_better=True)
    # A quick answer counts only if it is the organ, so this has the starter's target for ten clicks.
    yield Figure("Mean final Dice of the timed organs", np.mean(scores), Target(">=", 0.85))
    yield Figure("Peak memory, GB", memory, MEMORY)
    if window:
        yield from in_window(bench, case.image, clicks)
