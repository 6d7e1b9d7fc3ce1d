"""Dice after 40 s and 120 s of training against tuned MONAI DeepEdit after 120 s, and where a step's time goes.

Both are given the first 160 cases, of which Limn holds a tenth out, and are scored on the last 40, without clicks and
after ten of the simulated user. By default Limn starts from the starter model's layers, so it is also run with --fresh,
from random weights as the peer is. Limn's seconds are those of the whole command; the peer's leave out its start and
its caching. The peer has no exclude click, so it is told the true label of each clicked voxel. --long adds Limn after
600 s and, where Limn computes in bfloat16, the peer in that precision too.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tests.bench.harness.bench import Bench, fastest
from tests.bench.harness.network import training_flops
from tests.bench.harness.report import Figure, Target, print_table
from tests.bench.harness.scans import Case, read_voxels
from tests.bench.harness.script import Script
from tests.bench.harness.splits import HIPPOCAMPI
from tests.bench.harness.training import Training, train
from tests.bench.harness.user import Click, correct, dice
from tests.peers import onednn
from tests.peers.tuned_deepedit import TunedDeepEdit

LABELS, VALUES = HIPPOCAMPI.labels, HIPPOCAMPI.values
CLICKS = 10
FEEDING = ("wait", "transfer", "augment", "clicks")
NETWORK = ("forward", "backward")
BETWEEN_STEPS = ("validate", "save")


def score_limn(bench: Bench, model: Path) -> np.ndarray:
    """Mean Dice without clicks, and with them."""
    scores = []
    with Script(bench, model) as script:
        for case in HIPPOCAMPI.scoring_cases(bench):
            script.open(case.image, LABELS)
            script.do("propose")
            truth, proposal = case.truth(), script.mask()
            *_, corrected = correct(truth, proposal, VALUES, case.spacing(), script.click, CLICKS)
            scores.append([dice(truth, mask, VALUES) for mask in (proposal, corrected)])
    return np.mean(scores, axis=0)


def score_peer_on(peer: TunedDeepEdit, case: Case) -> list[float]:
    image, truth, clicks = read_voxels(case.image), case.truth(), []

    def answer(click: Click) -> np.ndarray:
        clicks.append((truth[click.voxel], click.voxel))
        return peer.segment(image, clicks)

    proposal = peer.segment(image)
    *_, corrected = correct(truth, proposal, VALUES, case.spacing(), answer, CLICKS)
    return [dice(truth, mask, VALUES) for mask in (proposal, corrected)]


def train_peer(bench: Bench, seconds: int, *, bfloat16: bool) -> tuple[int, np.ndarray]:
    """The samples that it saw, and its scores."""
    peer = TunedDeepEdit(LABELS, bfloat16=bfloat16)
    peer.train([(case.image, case.label) for case in HIPPOCAMPI.training_cases(bench)], seconds)
    return peer.samples, np.mean([score_peer_on(peer, case) for case in HIPPOCAMPI.scoring_cases(bench)], axis=0)


def onednn_gigaflops(bench: Bench) -> float:
    """Of its best shape, at its quickest."""
    passes = (onednn.training_pass(channels, side, bench.precision) for channels, side in onednn.SHAPES)
    return max(flops / fastest(work, 2 if bench.quick else 20) for work, flops in passes) / 1e9


def step_figures(bench: Bench, training: Training) -> Iterator[Figure]:
    epochs = training.epochs[1:] or training.epochs  # The first also reads the files.
    seconds: dict[str, float] = {
        stage: sum(epoch["stages"][stage] for epoch in epochs)
        for stage in epochs[0]["stages"]
        if stage not in BETWEEN_STEPS
    }
    steps, samples = (sum(epoch[count] for epoch in epochs) for count in ("steps", "samples"))
    total = sum(seconds.values())
    rows = [[stage, 1000 * spent / steps, 100 * spent / total] for stage, spent in seconds.items()]
    print_table(["stage", "ms a step", "%"], rows)
    feeding = 100 * sum(seconds[stage] for stage in FEEDING) / total
    yield Figure("Sampling, augmentation and clicks, % of a step", feeding, Target("<", 10))

    # Clicks are drawn from the masks of earlier steps, so each sample has one pass. The stages' time includes the loss.
    flops = samples * training_flops(bench.json("model", "info", training.model))
    gigaflops = flops / sum(seconds[stage] for stage in NETWORK) / 1e9
    name = f"Network against oneDNN, {bench.precision}, GFLOP/s"
    yield Figure(name, gigaflops, Target(">=", 0.7, "ratio"), onednn_gigaflops(bench))


def run(bench: Bench) -> Iterator[Figure]:
    short, full = (3, 6) if bench.quick else (40, 120)
    runs = [(short, False), (full, False), (short, True), (full, True), *[(600, False)] * bench.long]
    dataset = HIPPOCAMPI.training_set(bench)
    trainings = {(seconds, fresh): train(bench, dataset, seconds, fresh=fresh) for seconds, fresh in runs}
    steps = list(step_figures(bench, trainings[full, False]))
    ours = {key: score_limn(bench, training.model) for key, training in trainings.items()}
    rows = [
        [
            f"Limn, {seconds} s{', fresh' * fresh}",
            run.wall_seconds,
            sum(epoch["samples"] for epoch in run.epochs),
            *ours[seconds, fresh],
        ]
        for (seconds, fresh), run in trainings.items()
    ]
    samples, theirs = train_peer(bench, full, bfloat16=False)
    rows.append([f"MONAI, {full} s", None, samples, *theirs])
    if bench.long and bench.precision == "bfloat16":
        samples, scores = train_peer(bench, full, bfloat16=True)
        rows.append([f"MONAI in bfloat16, {full} s", None, samples, *scores])
    print_table(["training", "wall seconds", "samples", "Dice", f"after {CLICKS} clicks"], rows)

    for fresh, start in ((False, ""), (True, ", fresh")):
        yield Figure(
            f"Dice, {short} s against {full} s{start}", ours[short, fresh][0], Target(">=", 0, "lead"), theirs[0]
        )
        yield Figure(f"Dice, {full} s each{start}", ours[full, fresh][0], Target(">=", 0.02, "lead"), theirs[0])
    yield Figure("The peer's Dice, which is lower on a busy machine", theirs[0], Target(">=", 0.83))
    alone, clicked = ours[full, False]
    yield Figure(f"Dice, {full} s", alone, Target(">=", 0.845))
    yield Figure(f"Dice after {CLICKS} clicks, {full} s each", clicked, peer=theirs[1])
    yield Figure(f"Dice that {CLICKS} clicks add, {full} s", clicked - alone, Target(">=", 0.02))
    if bench.long:
        yield Figure("Dice, 600 s", ours[600, False][0])
    yield from steps
