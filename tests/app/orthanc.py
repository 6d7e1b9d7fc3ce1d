"""A real Orthanc with its DICOMweb plug-in, on loopback.

By hand, to try the window: python tests/app/orthanc.py build/cpu [FOLDER of DICOM files...]
"""

import contextlib
import http.client
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@dataclass
class Orthanc:
    dicom_port: int
    http_port: int
    move_port: int
    """Where it looks for the AE title LIMN."""

    @property
    def dimse(self) -> str:
        return f"dicom://ORTHANC@127.0.0.1:{self.dicom_port}"

    @property
    def web(self) -> str:
        return f"http://127.0.0.1:{self.http_port}/dicom-web"

    def rest(self, method: str, path: str, body: bytes | None = None) -> bytes:
        """Its own interface, which Limn never uses."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.http_port, timeout=60)) as connection:
            connection.request(method, path, body)
            reply = connection.getresponse()
            assert reply.status == 200, reply.read()
            return reply.read()

    def load(self, folder: Path) -> None:
        for file in sorted(folder.rglob("*")):
            if file.is_file() and file.name != "DICOMDIR":
                self.rest("POST", "/instances", file.read_bytes())


@contextlib.contextmanager
def running(prefix: Path, build: Path, folder: Path, **settings: Any) -> Iterator[Orthanc]:
    """`prefix` is where packaging/scripts/orthanc.sh unpacked it, and `folder` takes its database."""
    orthanc = Orthanc(*free_ports(3))
    usual = {
        "StorageDirectory": str(folder),
        "IndexDirectory": str(folder),
        "Plugins": [str(next(prefix.glob("usr/lib/**/libOrthancDicomWeb.so*")))],
        "HttpPort": orthanc.http_port,
        "DicomPort": orthanc.dicom_port,
        "DicomAet": "ORTHANC",
        "DicomCheckCalledAet": True,
        "DicomModalities": {"limn": ["LIMN", "127.0.0.1", orthanc.move_port]},
        "DefaultEncoding": "Utf8",
        "SyncStorageArea": False,
    }
    if settings.get("DicomTlsEnabled"):
        limn = {"AET": "LIMN", "Host": "127.0.0.1", "Port": orthanc.move_port, "UseDicomTls": True}
        usual["DicomModalities"] = {"limn": limn}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "orthanc.json").write_text(json.dumps(usual | settings))
    loopback = build / "tests/libBindToLoopback.so"
    assert loopback.exists(), "Build the target BindToLoopback."
    env = {
        "LD_LIBRARY_PATH": ":".join(map(str, [prefix / "usr/lib", *prefix.glob("usr/lib/*-linux-gnu")])),
        "LD_PRELOAD": str(loopback),
        "TCP_NODELAY": "1",
    }
    for dictionary in prefix.glob("usr/share/libdcmtk*/dicom.dic"):  # None if the system has its own DCMTK.
        env["DCMDICTPATH"] = str(dictionary)
    command = [prefix / "usr/sbin/Orthanc", folder / "orthanc.json"]
    # It must go on ignoring SIGPIPE, as Python does: some tests hang up on it.
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, errors="replace", restore_signals=False) as process:
        assert process.stderr
        rest_of_log = threading.Thread(target=process.stderr.read)
        try:
            said = ""
            while "Orthanc has started" not in said:
                line = process.stderr.readline()
                assert line, said
                said += line
            rest_of_log.start()
            yield orthanc
        finally:
            process.kill()
            if rest_of_log.ident:
                rest_of_log.join()


def main() -> None:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    prefix = Path(os.environ.get("LIMN_ORTHANC") or cache / "limn/envs/orthanc")
    with tempfile.TemporaryDirectory() as folder, running(prefix, Path(sys.argv[1]).resolve(), Path(folder)) as orthanc:
        for files in sys.argv[2:]:
            orthanc.load(Path(files))
        print(f"{orthanc.dimse}\n{orthanc.web}\nC-MOVE goes to port {orthanc.move_port}. Enter ends it.", flush=True)
        sys.stdin.readline()


if __name__ == "__main__":
    main()
