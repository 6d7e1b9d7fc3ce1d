"""Training in several processes, and what happens when one of them fails."""

import json
import os
import re
import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import ONE_THREAD, Balls


@pytest.fixture(scope="module")
def quick(limn, tmp_path_factory):
    """The study recipe with short epochs."""
    file = tmp_path_factory.mktemp("recipe") / "quick.json"
    file.write_text(json.dumps(json.loads(limn("recipe", "study").stdout) | {"epoch_steps": 4}))
    return ("--recipe", file, *ONE_THREAD)


@pytest.mark.parametrize("cases", [6, 2])
def test_each_held_out_case_counts_once(limn, quick, trained, tmp_path, cases):
    dataset = Balls.dataset(tmp_path / "balls", cases)
    for index in range(cases):  # Other images than the model has learned from, so that they may be held out.
        with (dataset / f"imagesTr/c{index}.nii").open("r+b") as image:
            image.seek(-4, os.SEEK_END)
            image.write(bytes(4))
    options = ("--init", trained, "--lr", 1e-9, "--epochs", 1, "--validation", 0.5, *quick)
    said = {
        ranks: limn("train", dataset, "--out", tmp_path / str(ranks), "--ranks", ranks, *options).stderr
        for ranks in (1, 2)
    }
    counts = re.search(r"\d+ cases to learn from and [1-9] to validate on", said[1])[0]
    assert "in 2 ranks" in said[2] and counts in said[2]
    alone, shared = (json.loads(limn("model", "info", tmp_path / str(ranks), "--json").stdout) for ranks in (1, 2))
    assert shared["dice"] == pytest.approx(alone["dice"], abs=1e-6) and shared["trained_on"] == alone["trained_on"]


@contextmanager
def running(limn, folder, *options):
    """Two ranks that have written a checkpoint, and the second one's process number."""
    command = [limn.path, "train", Balls.dataset(folder / "balls"), "--out", folder / "model", "--ranks", 2, *options]
    command += ["--log", "/dev/stdout"]
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=limn.env
    ) as first:
        try:
            assert any(line.startswith("{") for line in first.stdout), first.stderr.read()
            assert (folder / "model.checkpoint").exists()
            yield first, int(subprocess.check_output(["pgrep", "-P", str(first.pid)]))
        finally:
            first.kill()


@pytest.mark.parametrize(("blow", "said"), [(signal.SIGKILL, "was killed"), (signal.SIGSTOP, "stopped answering")])
def test_a_lost_rank_is_named_and_the_run_resumes(limn, quick, tmp_path, blow, said):
    with running(limn, tmp_path, "--epochs", 10**6, "--rank-timeout", 3, *quick) as (first, second):
        os.kill(second, blow)
        message = first.communicate(timeout=60)[1]
        assert first.returncode == 1 and f"Rank 1 (process {second}" in message and said in message
    options = ("--out", tmp_path / "model", "--ranks", 2, "--resume", "--epochs", 3, "--log", tmp_path / "log", *quick)
    limn("train", tmp_path / "balls", *options)
    assert [json.loads(line)["epoch"] for line in (tmp_path / "log").read_text().splitlines()] == [2, 3]


def test_local_ranks_listen_on_loopback_only_and_stop_together(limn, quick, tmp_path):
    with running(limn, tmp_path, "--epochs", 10**6, *quick) as (first, second):
        own = {
            os.path.basename(os.path.realpath(link))
            for pid in (first.pid, second)
            for link in Path(f"/proc/{pid}/fd").iterdir()
        }
        rows = [row.split() for table in Path("/proc/net").glob("tcp*") for row in table.read_text().splitlines()[1:]]
        listening = [row[1].split(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in own]
        assert listening and set(listening) == {"0100007F"}
        os.kill(second, signal.SIGTERM)
        assert "It was stopped" in first.communicate(timeout=60)[0] and not Path(f"/proc/{second}").exists()


@pytest.mark.parametrize(
    "end", [("--seconds", 4), ("--epochs", 10**6, "--patience", 1, "--val-interval", 1, "--lr", 1e-9)]
)
def test_ranks_end_together_though_one_has_only_a_faulty_case(limn, quick, tmp_path, end):
    dataset = Balls.dataset(tmp_path / "balls", 3)
    for index in range(3):
        (dataset / f"labelsTr/c{index}.nii").write_bytes(
            b"" if index == 1 else (dataset / f"labelsTr/c{index}.nii").read_bytes()
        )
    done = limn(
        "train", dataset, "--out", tmp_path / "model", "--ranks", 2, "--validation", 0.34, *end, *quick, timeout=120
    )
    assert "c1 is left out" in done.stderr and "Saved" in done.stdout


@pytest.mark.parametrize(
    ("delay", "options", "said"),
    [
        ("load=600000", (), "stuck"),
        ("", ("--lr", 0.5), "Rank 1 has other options"),
        ("", ("--patience", 1), "Rank 1 has other options"),
    ],
    ids=["stuck", "unlike rate", "unlike patience"],
)
def test_a_rank_that_cannot_take_part_is_named(limn, quick, tmp_path, delay, options, said):
    with socket.create_server(("127.0.0.1", 0)) as free:
        place = {
            "MASTER_ADDR": "127.0.0.1",
            "MASTER_PORT": str(free.getsockname()[1]),
            "WORLD_SIZE": "2",
            "LOCAL_WORLD_SIZE": "2",
        }
    common = ("train", Balls.dataset(tmp_path / "balls"), "--out", tmp_path / "model", "--rank-timeout", 1.5, *quick)
    other = limn.slowed(delay)
    environment = other.env | place | {"RANK": "1"}
    with subprocess.Popen(
        [other.path, *map(str, common + options)], stderr=subprocess.DEVNULL, env=environment
    ) as second:
        message = limn(*common, env=place | {"RANK": "0"}, status=1, timeout=120).stderr
        assert "Rank 1" in message and said in message and second.wait(60) == 1
