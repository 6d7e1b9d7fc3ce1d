"""An imported DeepEdit DynUNet on the real CT, against MONAI's pipeline with the same weights.

The weights are random, so much of the scan lies near the decision and agreement is harder than for a trained model.
Each side is timed from reading the scan to writing the label, with its model loaded: the quicker of two runs after one.
"""

from collections.abc import Iterator

import numpy as np
import torch

from tests.bench.harness.bench import Bench, fastest
from tests.bench.harness.report import Figure, Target
from tests.bench.harness.scans import abdomen, read_voxels
from tests.bench.harness.script import Script
from tests.peers import stock_deepedit


def run(bench: Bench) -> Iterator[Figure]:
    torch.manual_seed(0)
    network, image, repeats = stock_deepedit.random_network(), abdomen(bench).image, 1 if bench.quick else 2
    checkpoint, model = bench.work / "deepedit.pt", bench.work / "deepedit.safetensors"
    ours, theirs = bench.work / "deepedit-limn.nii.gz", bench.work / "deepedit-monai.nii.gz"
    bench.remove(model, ours)
    torch.save(network.state_dict(), checkpoint)
    bench.run("model", "import", checkpoint, "--out", model, "--labels", "spleen=1,background=0")

    with Script(bench, model) as script:

        def segment() -> None:
            script.open(image, {"spleen": 1})
            script.do("propose")
            script.do("save", path=ours)

        seconds, peak = fastest(segment, repeats), script.peak_gigabytes()
    peer_seconds = fastest(lambda: stock_deepedit.segment(network, image, theirs), repeats)

    found, expected = read_voxels(ours), read_voxels(theirs)
    yield Figure(
        "Voxels that MONAI gives the rarer class, %", 100 * min(expected.mean(), 1 - expected.mean()), Target(">=", 2)
    )
    yield Figure("Voxels that agree, %", 100 * float(np.mean(found == expected)), Target(">=", 99.9))
    yield Figure("Voxels that differ", int(np.count_nonzero(found != expected)))
    yield Figure("From file to file, s", seconds, Target(">=", 2, "ratio"), peer_seconds, lower_is_better=True)
    yield Figure("Peak memory, GB", peak)
