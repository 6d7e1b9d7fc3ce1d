"""The background trainer learns on the CPU when it cannot have the GPU that it was started for."""

import json
import subprocess

import pytest
from support import Balls


@pytest.mark.parametrize(("avoids_gpu", "cause"), [(False, "Cannot use cuda:99"), (True, "failed on the GPU")])
def test_learning_goes_on_without_the_gpu(limn, tmp_path, avoids_gpu, cause):
    dataset = Balls.dataset(tmp_path / "balls")
    image, label = (min((dataset / part).iterdir()) for part in ("imagesTr", "labelsTr"))
    order = {
        "order": "start",
        "labels": [{"name": name, "value": value, "colour": [0, 0, 0]} for name, value in Balls.labels().items()],
        "cases": [{"id": "c", "image": str(image), "label": str(label), "validation": False, "absentIfEmpty": []}],
        "versionFolder": str(tmp_path),
        "firstVersion": 1,
        "startFrom": "",
        "promoted": [],
        "memoryRetries": 0,
        "avoidsGpu": avoids_gpu,
    }
    command = [limn.path, "trainer", "--device", "cuda:99", "--threads", "1"]
    with subprocess.Popen(command, env=limn.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as trainer:
        print(json.dumps(order), file=trainer.stdin, flush=True)
        news = (item for item in map(json.loads, trainer.stdout) if item["event"] not in {"heartbeat", "plan"})
        warning, epoch = next(news), next(news)
        trainer.kill()
    assert warning["message"].startswith("Learning uses the CPU") and cause in warning["message"]
    assert epoch["event"] == "epoch" and epoch["steps"] > 0
