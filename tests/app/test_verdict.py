"""Why an epoch was slow, and runs that share a machine.

An injected delay is many times the work that it is added to, so it stands out however busy the machine is.
"""

import json
import os
import signal
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from itertools import islice, pairwise

import pytest
from support import ONE_THREAD, Balls

CORES = sorted(os.sched_getaffinity(0))
ONE_STEP = ("--seconds", 0.1)
FOR_EVER = ("--epochs", 100000)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return Balls.dataset(tmp_path_factory.mktemp("balls"), count=1)


@contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def start(limn, dataset, tmp_path):
    """Starts a run that logs to its standard output, and that sees only the other runs of its test."""

    def start(*options, delay="", under=(), name="model", runtime=tmp_path / "runtime"):
        program = limn.slowed(delay)
        env = program.env | {"LIMN_RUNTIME_DIR": str(runtime)}
        command = [*under, program.path, "train", dataset, "--out", tmp_path / f"{name}.safetensors", *options]
        command += ["--validation", 0, "--cache-dir", tmp_path / "cache", "--log", "/dev/stdout"]
        return running(*command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    return start


def on_cores(count):
    return ("taskset", "--cpu-list", ",".join(map(str, CORES[:count])))


def epochs_of(run):
    return (json.loads(line) for line in run.stdout if line.startswith("{"))


def only_epoch(started):
    """Its stages must add up, and its verdict must have been printed."""
    with started as run:
        (epoch,) = epochs_of(run)
        said = run.stderr.read()
        assert run.wait() == 0, said
    assert sum(epoch["stages"].values()) == pytest.approx(epoch["seconds"], rel=1e-3)
    assert f"Epoch 1: {epoch['verdict']}\n" in said
    return epoch


def work_of(epoch, name):
    return next(work for work in epoch["work"] if work["name"] == name)


@pytest.mark.parametrize(
    ("delay", "stage", "work", "verdict"),
    [
        ("load", "wait", "read cases", "reading cases;"),
        ("augment", "augment", "resample and warp", 'on augmentation, where "resample and warp" took longest;'),
        ("clicks", "clicks", "stamp guidance", 'simulating clicks, where "stamp guidance" took longest;'),
    ],
)
def test_a_delay_shows_in_its_own_place(start, delay, stage, work, verdict):
    epoch = only_epoch(start(*ONE_STEP, *ONE_THREAD, delay=f"{delay}=1000"))
    assert (work_of(epoch, work)["stage"], work_of(epoch, work)["where"]) == (stage, "CPU")
    assert epoch["stages"][stage] >= work_of(epoch, work)["seconds"] * 0.99 > 1.9  # It is met at least twice.
    share, rest = epoch["verdict"].split("% of this epoch was spent ")
    assert rest.startswith(verdict)
    assert int(share) == pytest.approx(100 * epoch["stages"][stage] / epoch["seconds"], abs=2)
    assert epoch["cache"]["hit_rate"] == 1


def test_a_slow_disk_shows_both_the_wait_and_the_reading(start):
    epoch = only_epoch(start("--epochs", 1, "--cache-rate", 0, *ONE_THREAD, delay="load=500"))
    assert "waiting for the disk: the cache holds 0 of 1 case;" in epoch["verdict"]
    reading = work_of(epoch, "read from disk")
    assert reading["where"] == "loader threads"
    assert reading["seconds"] > epoch["stages"]["wait"] > epoch["seconds"] / 2  # Several boxes are read at once.
    assert (epoch["cache"]["disk"]["cases"], epoch["cache"]["hit_rate"]) == (1, 0)


def test_a_busy_process_is_named(start):
    with running(*on_cores(1), sys.executable, "-c", "while True: pass"):
        epoch = only_epoch(start("--epochs", 1, "--device", "cpu", under=on_cores(1)))
    cpu = epoch["cpu"]
    assert (cpu["cores"], cpu["threads"], cpu["other_runs"]) == (1, 1, 0)
    assert cpu["own"] + cpu["others"] == pytest.approx(1, abs=0.2)
    assert epoch["verdict"].startswith(f"Other work is using {cpu['others']:.1f} of your 1 core;")


def test_the_trace_holds_every_stage(start, tmp_path):
    epoch = only_epoch(start("--epochs", 1, "--cache-rate", 0, "--trace", tmp_path / "trace.json", *ONE_THREAD))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert {event["ph"] for event in events} == {"M", "X"}
    lanes = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    seconds = Counter()
    for lane, name in lanes.items():
        spans = [event for event in events if event["ph"] == "X" and event["tid"] == lane]
        assert all(0 <= one["ts"] <= one["ts"] + one["dur"] <= after["ts"] for one, after in pairwise(spans))
        for span in spans:
            seconds[span["cat"] if name == "CPU" else span["name"]] += span["dur"] / 1e6
    expected = epoch["stages"] | {"read from disk": work_of(epoch, "read from disk")["seconds"]}
    assert {name: seconds[name] for name in expected} == pytest.approx(expected, abs=1e-3)
    assert set(seconds) <= set(expected)


def test_a_run_trains_though_it_cannot_tell_the_others(start):
    assert only_epoch(start(*ONE_STEP, *ONE_THREAD, runtime="/proc/limn"))["steps"] == 1


def test_a_stalled_read_is_reported_with_its_stage_and_case(start):
    with start(*FOR_EVER, *ONE_THREAD, delay="load=600000") as run:
        warning = next(line for line in run.stderr if "stuck" in line)
    assert 'in "wait", at the case "c0"' in warning


@pytest.mark.skipif(len(CORES) < 2, reason="there are no cores to split")
class TestTwoRuns:
    @pytest.fixture
    def beside_another(self, start):
        """The other run sleeps in its first read, so only its claim can take a core away."""

        @contextmanager
        def both(*options, other_under=()):
            common = (*FOR_EVER, "--device", "cpu")
            with start(*common, under=(*other_under, *on_cores(2)), name="other", delay="load=600000") as other:
                assert "Slowed down.\n" in other.stderr
                with start(*common, *options, under=on_cores(2)) as run:
                    yield epochs_of(run), other

        return both

    @staticmethod
    def has_all_cores(epoch):
        """All but one that another program keeps busy, as a test that runs beside this one may."""
        cpu = epoch["cpu"]
        return cpu["other_runs"] == 0 and (cpu["threads"] == 2 or cpu["others"] > 0.3)

    @pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGSTOP])
    def test_a_run_takes_its_cores_back(self, beside_another, ending):
        with beside_another() as (epochs, other):
            shared = next(epochs)
            assert (shared["cpu"]["threads"], shared["cpu"]["other_runs"]) == (1, 1)
            assert shared["cpu"]["own"] < 1.2
            assert shared["verdict"].startswith("Another Limn run is sharing your 2 cores")
            other.send_signal(ending)
            assert any(map(self.has_all_cores, islice(epochs, 30)))

    def test_a_repeatable_run_keeps_its_threads(self, beside_another):
        with beside_another("--seed", 1) as (epochs, _):
            cpu = next(epochs)["cpu"]
        assert (cpu["threads"], cpu["other_runs"]) == (2, 1)

    def test_a_run_in_the_background_takes_no_cores_away(self, beside_another):
        with beside_another(other_under=("nice", "-n", 19)) as (epochs, _):
            assert any(map(self.has_all_cores, islice(epochs, 5)))
