"""The decisions of ./run, with stand-ins for nvidia-smi, conda, micromamba's releases and the build tools."""

import hashlib
import os
import re
import select
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SYSTEM_TOOLS = (
    "awk bash cat chmod cksum cmp cp dirname env flock grep mkdir mv nproc readlink realpath rm sed sha256sum timeout "
    "uname"
)  # Never curl: only Mirror adds it, together with an address on loopback.

# Makes an environment whose cmake, ninja and ctest are the stand-ins below.
CONDA = """
echo "${0##*/} $* cuda=${CONDA_OVERRIDE_CUDA-}" >>"$HOME/calls"
echo "conda chatter"
mkdir -p "$4/bin" && cp "$HOME"/tools/* "$4/bin"
[[ ! -e $HOME/offline ]]
"""
CMAKE = """
echo "cmake $*" >>"$HOME/calls"
env >"$HOME/build-environment"
: >"$2/build/$4/build.ninja"
echo "CMAKE_COMPILE_WARNING_AS_ERROR:UNINITIALIZED=${*: -1}" | sed s/=-D.*=/=/ >"$2/build/$4/CMakeCache.txt"
"""
NINJA = """
echo "ninja chatter"
cat >/dev/null
if [[ -e $HOME/warning ]] && grep -q =ON "$2/CMakeCache.txt"; then
    echo "cc1plus: all warnings being treated as errors" && exit 1
fi
mkdir -p "$2/bin" && cp "$HOME/limn" "$2/bin"
[[ ! -e $HOME/broken ]]
"""
CTEST = """
mkdir -p "$2/Testing/Temporary" && cd "$2/Testing/Temporary"
printf 'PASS   : A::b()\\nSKIP   : A::c() no scans\\nSKIPPED [1] d.py:3: no scans\\n' >LastTest.log
exit "${CTEST_STATUS:-0}"
"""
PYTHON = 'printf "%s\\n" "$@"'
LIMN = 'printf "%s\\n" "$PWD" "$@"; cat; exit "${LIMN_STATUS:-0}"'
MICROMAMBA = f'#!/usr/bin/env bash\necho "${{MAMBA_ROOT_PREFIX-}}" >"$HOME/root-prefix"{CONDA}'.encode()


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/usr/bin/env bash\n{body}\n")
    path.chmod(0o755)


class Checkout:
    """A copy of the scripts, on a machine that has only the tools that a test gives it."""

    def __init__(self, folder):
        self.home, self.root, self.bin = folder / "home", folder / "my checkout", folder / "bin"
        self.environments = self.home / ".cache/limn/envs"
        self.env = {"HOME": str(self.home), "PATH": str(self.bin)}
        for name in ("packaging", "cmake"):
            shutil.copytree(ROOT / name, self.root / name)
        for name in ("run", "CMakePresets.json"):
            shutil.copy(ROOT / name, self.root)
        for name, body in {"cmake": CMAKE, "ninja": NINJA, "ctest": CTEST, "python": PYTHON}.items():
            write_script(self.home / "tools" / name, body)
        write_script(self.home / "limn", LIMN)
        write_script(self.bin / "micromamba", CONDA)
        for tool in SYSTEM_TOOLS.split():
            (self.bin / tool).symlink_to(shutil.which(tool, path=os.defpath))

    def run(self, *arguments, status=0, stdin="", **variables):
        (self.home / "calls").write_text("")
        env = self.env | variables
        command = [self.root / "run", *arguments]
        done = subprocess.run(
            command, cwd=self.home, env=env, input=stdin, capture_output=True, text=True, timeout=60, check=False
        )
        assert done.returncode == status, done.stderr
        return done

    def calls(self, tool="micromamba"):
        return [line.split()[1:] for line in (self.home / "calls").read_text().splitlines() if line.startswith(tool)]

    def require(self, package):
        with (self.root / "packaging/common.yml").open("a") as file:
            file.write(f"  - {package}\n")


class Mirror(ThreadingHTTPServer):
    """Takes the checkout's conda away, and serves a stand-in whose checksum the checkout's script then pins."""

    def __init__(self, checkout, curl):
        super().__init__(("127.0.0.1", 0), Download)
        self.status, self.body, self.length, self.downloads = 200, MICROMAMBA, None, 0
        self.may_answer = threading.Event()
        self.may_answer.set()
        self.folder = checkout.home / ".cache/limn/micromamba"
        checkout.env["LIMN_MICROMAMBA_MIRROR"] = f"http://127.0.0.1:{self.server_port}/releases/"
        (checkout.bin / "micromamba").unlink()
        (checkout.bin / "curl").symlink_to(curl)
        script = checkout.root / "packaging/scripts/environment.sh"
        digest = hashlib.sha256(MICROMAMBA).hexdigest()
        script.write_text(re.sub(r"(?<=micromamba_sha256=)[0-9a-f]{64}\b", digest, script.read_text()))

    def kept(self):
        return [file for file in self.folder.glob("*/*") if file.suffix != ".lock"]


class Download(BaseHTTPRequestHandler):
    def do_GET(self):
        mirror = self.server
        if self.path != "/asset":  # As on GitHub, a release's address redirects to the file.
            self.send_response(302 if re.fullmatch(r"/releases/[\d.]+-\d+/micromamba-linux-64", self.path) else 404)
            self.send_header("Location", "/asset")
            self.end_headers()
            return
        mirror.downloads += 1
        mirror.may_answer.wait(60)
        self.send_response(mirror.status)
        self.send_header("Content-Length", str(mirror.length or len(mirror.body)))
        self.end_headers()
        self.wfile.write(mirror.body)


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


@pytest.fixture
def mirror(checkout):
    with Mirror(checkout, shutil.which("curl") or pytest.skip("curl is not installed")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.may_answer.set()
        server.shutdown()


@pytest.mark.parametrize(
    ("nvidia_smi", "flavour", "reason"),
    [
        (None, "cpu", "no NVIDIA driver"),
        ("echo 'NVIDIA-SMI has failed'; exit 9", "cpu", "no usable GPU"),
        ("echo 'No devices were found'", "cpu", "no usable GPU"),
        ("echo '580.65.06, [N/A]'", "cpu", "no usable GPU"),
        ("echo '520.61.05, 8.6'", "cpu", "driver 520 is too old"),
        ("echo '535.104.05, 3.7'", "cpu", "older than compute capability 5.0"),
        ("echo '525.60.13, 8.6'", "cuda12", "driver 525"),
        ("echo '575.57.08, 9.0'", "cuda12", "driver 575"),
        ("echo '580.65.06, 7.0'", "cuda12", "capability 7.0"),
        ("echo '580.65.06, 9.0'; echo '580.65.06, 6.1'", "cuda12", "capability 6.1"),
        ("echo '580.65.06, 7.5'", "cuda", "driver 580"),
        ("echo '590.44.01, 12.0'", "cuda", "driver 590"),
    ],
)
def test_the_driver_and_cards_choose_the_flavour(checkout, nvidia_smi, flavour, reason):
    if nvidia_smi:
        write_script(checkout.bin / "nvidia-smi", nvidia_smi)
    assert reason in checkout.run("build").stderr
    assert (checkout.root / "build" / flavour / "bin/limn").exists()
    (call,) = checkout.calls()
    torch, cuda = {"cpu": ("cpu_", ""), "cuda": ("cuda13", "13.2"), "cuda12": ("cuda129", "12.9")}[flavour]
    assert any(word.startswith("libtorch=") and torch in word for word in call)
    assert call[-1] == f"cuda={cuda}"
    assert "--override-channels --channel conda-forge" in " ".join(call)


def test_a_variable_forces_the_flavour(checkout):
    write_script(checkout.bin / "nvidia-smi", "echo '580.65.06, 9.0'")
    checkout.run("build", LIMN_FLAVOUR="cpu", XDG_CACHE_HOME=str(checkout.home / "elsewhere"))
    assert (checkout.home / "elsewhere/limn/envs/cpu/bin").is_dir()
    assert "cpu, cuda or cuda12" in checkout.run("build", LIMN_FLAVOUR="../gpu", status=1).stderr


def test_without_conda_it_downloads_micromamba_once(checkout, mirror):
    assert checkout.run().stdout.splitlines()[1:] == ["demo"]
    assert checkout.calls()[0][0] == "create"
    assert [file.read_bytes() for file in mirror.kept()] == [MICROMAMBA]

    (checkout.bin / "curl").unlink()
    checkout.require("fmt=11")
    checkout.run("build")
    assert checkout.calls()[0][0] == "install" and mirror.downloads == 1


@pytest.mark.parametrize("chosen", ["", "my packages"])
def test_its_packages_go_to_the_cache_folder_unless_the_user_has_chosen(checkout, mirror, chosen):
    checkout.run("build", **({"MAMBA_ROOT_PREFIX": str(checkout.home / chosen)} if chosen else {}))
    assert (checkout.home / "root-prefix").read_text() == f"{checkout.home / (chosen or '.cache/limn/mamba')}\n"


def test_the_users_own_micromamba_is_preferred_and_keeps_its_packages(checkout, mirror):
    (checkout.bin / "micromamba").write_bytes(MICROMAMBA)
    (checkout.bin / "micromamba").chmod(0o755)
    checkout.run("build")
    assert mirror.downloads == 0 and (checkout.home / "root-prefix").read_text() == "\n"


@pytest.mark.parametrize(
    ("status", "body", "length", "message"),
    [
        pytest.param(404, b"Not found", None, "failed", id="missing"),
        pytest.param(200, MICROMAMBA[:-9], len(MICROMAMBA), "cut short", id="connection lost"),
        pytest.param(200, MICROMAMBA[:-9], None, "wrong checksum", id="truncated on the mirror"),
        pytest.param(200, MICROMAMBA + b"true\n", None, "wrong checksum", id="altered"),
        pytest.param(200, b"", None, "wrong checksum", id="empty"),
    ],
)
def test_a_bad_download_is_neither_run_nor_kept(checkout, mirror, status, body, length, message):
    mirror.status, mirror.body, mirror.length = status, body, length
    assert message in checkout.run(status=1).stderr
    assert mirror.kept() == checkout.calls() == []
    assert not checkout.environments.exists() and not (checkout.root / "build").exists()

    mirror.status, mirror.body, mirror.length = 200, MICROMAMBA, None
    checkout.run("build")


def test_a_damaged_micromamba_is_downloaded_again(checkout, mirror):
    checkout.run("build")
    (kept,) = mirror.kept()
    kept.write_bytes(MICROMAMBA[:-9])
    checkout.require("fmt=11")
    checkout.run("build")
    assert kept.read_bytes() == MICROMAMBA


def test_runs_at_the_same_time_share_one_download(checkout, mirror):
    # Each run's first lock is micromamba's. The mirror answers only when all three have asked for it.
    flock, arrivals = (checkout.bin / "flock").resolve(), checkout.home / "arrivals"
    (checkout.bin / "flock").unlink()
    write_script(checkout.bin / "flock", f'echo >>"$HOME/arrivals"; exec "{flock}" "$@"')
    os.mkfifo(arrivals)
    mirror.may_answer.clear()
    with arrivals.open("r+b", buffering=0) as pipe, ThreadPoolExecutor(3) as pool:
        runs = [pool.submit(checkout.run, "build", LIMN_FLAVOUR=flavour) for flavour in ("cpu", "cuda", "cuda12")]
        arrived = all(select.select([pipe], [], [], 30)[0] and pipe.read(1) for _ in runs)
        mirror.may_answer.set()
        for run in runs:
            run.result()
    assert arrived and mirror.downloads == 1 and len(mirror.kept()) == 1


def test_without_conda_or_curl_it_says_what_to_install(checkout, mirror):
    (checkout.bin / "curl").unlink()
    assert "Install curl" in checkout.run(status=1).stderr
    assert mirror.kept() == [] and not (checkout.root / "build").exists()


@pytest.mark.parametrize("tool", ["mamba", "conda"])
def test_any_conda_will_do(checkout, tool):
    (checkout.bin / "micromamba").rename(checkout.bin / tool)
    checkout.run("build")
    assert checkout.calls(tool)[0][0] == "create"


def test_finds_a_conda_that_is_only_a_shell_function(checkout):
    (checkout.bin / "micromamba").rename(checkout.home / "conda")
    checkout.run("build", CONDA_EXE=str(checkout.home / "conda"))
    assert checkout.calls("conda")[0][0] == "create"


def test_the_environment_is_reused_until_its_packages_change(checkout):
    checkout.run("build")
    checkout.run("build")
    assert checkout.calls() == checkout.calls("cmake") == []

    checkout.require("fmt=11 # A comment.")
    checkout.run("build")
    (call,) = checkout.calls()
    assert call[0] == "install" and "fmt=11" in call and "#" not in call
    assert "--fresh" in checkout.calls("cmake")[0]


def test_an_unfinished_environment_is_made_again(checkout):
    (checkout.home / "offline").touch()
    assert "could not be created" in checkout.run("build", status=1).stderr
    (checkout.environments / "cpu/half-written").touch()
    (checkout.home / "offline").unlink()
    checkout.run("build")
    assert checkout.calls()[0][0] == "create"
    assert not (checkout.environments / "cpu/half-written").exists()


def test_a_failed_update_keeps_the_environment(checkout):
    checkout.run("build")
    checkout.require("fmt=11")
    (checkout.home / "offline").touch()
    for _ in range(2):
        assert "could not be updated" in checkout.run("build", status=1).stderr
        assert checkout.calls()[0][0] == "install"


def test_limn_gets_the_folder_arguments_input_and_output(checkout):
    done = checkout.run("limn", "info", "my scans/*.nii", stdin="request\n", LIMN_STATUS="3", status=3)
    assert done.stdout.splitlines() == [str(checkout.home), "info", "my scans/*.nii", "request"]
    assert "conda chatter" in done.stderr and "ninja chatter" in done.stderr


def test_no_arguments_open_the_demo(checkout):
    assert checkout.run().stdout.splitlines()[1:] == ["demo"]


def test_the_users_toolchain_stays_out_of_the_build(checkout):
    checkout.run("build", LIBRARY_PATH="/leak", CUDA_HOME="/leak", CXXFLAGS="-I/leak", PATH=f"{checkout.bin}:/leak")
    assert "/leak" not in (checkout.home / "build-environment").read_text()


def test_a_warning_stops_the_tests_but_not_a_user(checkout):
    (checkout.home / "warning").touch()
    assert checkout.run("limn", "doctor").stdout.endswith("doctor\n")
    assert "The build failed" in checkout.run("test", DISPLAY=":0", status=1).stderr


def test_a_failed_build_runs_nothing(checkout):
    (checkout.home / "broken").touch()
    assert checkout.run("limn", "doctor", status=1).stdout == ""


def test_skips_are_listed_and_failures_are_passed_on(checkout):
    listed = checkout.run("test", DISPLAY=":0", CTEST_STATUS="8", status=8).stdout
    assert "A::c() no scans" in listed and "d.py:3: no scans" in listed and "A::b" not in listed


@pytest.mark.parametrize("option", [["--prefix", "my apps"], ["--prefix=my apps"], ["--prefix=~/my apps"]])
def test_install_takes_its_prefix_from_where_it_is_called(checkout, option):
    assert checkout.run("install", *option).stdout.splitlines()[-1] == str(checkout.home / "my apps")


@pytest.mark.parametrize(
    "arguments", [["tset"], ["build", "--fast"], ["install"], ["install", "--prefix="], ["package", "out"]]
)
def test_wrong_usage_sets_up_nothing(checkout, arguments):
    assert "Usage" in checkout.run(*arguments, status=2).stderr
    assert not checkout.environments.exists()
