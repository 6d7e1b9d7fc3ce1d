"""`limn train` as SLURM starts, signals and requeues it."""

import json
import signal
import socket
import subprocess

import pytest
from support import ONE_THREAD, Balls


def command_for(limn, folder, *options):
    words = ["train", Balls.dataset(folder / "balls"), "--out", folder / "m.safetensors", "--resume", *options]
    return [limn.path, *map(str, words), *ONE_THREAD, "--log", "/dev/stdout"]


@pytest.mark.parametrize("warning", [signal.SIGUSR1, signal.SIGTERM])
def test_one_command_survives_being_requeued(limn, tmp_path, warning):
    epochs = []
    command = command_for(limn, tmp_path, "--epochs", 1000)
    for _ in range(2):
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=limn.env) as job:
            epochs.append(json.loads(job.stdout.readline())["epoch"])
            job.send_signal(warning)
            job.communicate()
        assert (tmp_path / "m.safetensors.checkpoint").exists()
    assert epochs[0] == 1 < epochs[1]


def test_ranks_come_from_sruns_variables(limn, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    step = {"SLURM_NTASKS": "2", "SLURM_STEP_NUM_TASKS": "2", "SLURM_JOB_ID": "7", "MASTER_PORT": str(port)}
    command = command_for(limn, tmp_path, "--epochs", 1)
    ranks = [
        subprocess.Popen(command, stdout=subprocess.PIPE, env=limn.env | step | {"SLURM_PROCID": rank}) for rank in "01"
    ]
    first, second = (rank.communicate(timeout=300)[0] for rank in ranks)
    assert [rank.returncode for rank in ranks] == [0, 0] and b"{" not in second
    assert next(json.loads(line) for line in first.splitlines() if line.startswith(b"{"))["stages"]["sync"] > 0


def test_a_batch_script_alone_waits_for_no_other_rank(limn, tmp_path):
    batch = {"SLURM_NTASKS": "4", "SLURM_PROCID": "0", "ENVIRONMENT": "BATCH", "MASTER_ADDR": "127.0.0.1"}
    assert "ranks" not in limn(*command_for(limn, tmp_path, "--epochs", 1)[1:], env=batch).stderr
