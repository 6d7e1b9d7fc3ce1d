"""`limn pacs` against a real Orthanc, by DIMSE and DICOMweb, with and without TLS."""

import dataclasses
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from archives import TlsRelay, is_listening
from dicoms import Volume, noise, pydicom, series, uid, write
from orthanc import running
from support import session

CT, MR, EARLIER, OTHER = (noise((6, 38, 33), seed=seed) for seed in range(4))
SECRET = "open-sesame"
WAYS = pytest.mark.parametrize("way", ["get", "move", "web"])
PROTOCOLS = pytest.mark.parametrize("way", ["get", "web"])


def start(limn, folder, **settings):
    prefix = Path(os.environ.get("LIMN_ORTHANC", "missing"))
    if not (prefix / "ready").exists():
        pytest.skip("LIMN_ORTHANC does not name an unpacked Orthanc; ./run test sets it where there is apt-get")
    return running(prefix, Path(limn.path).parent.parent, folder, **settings)


def reach(orthanc, way):
    return {"get": [orthanc.dimse], "move": [orthanc.dimse, "--move", orthanc.move_port], "web": [orthanc.web]}[way]


def volumes_in(study):
    return sorted(Volume.read(file).values.astype(np.int16).tobytes() for file in study.rglob("*.nii.gz"))


def same(*arrays):
    return sorted(array.tobytes() for array in arrays)


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scans")
    write(folder / "ct", series(CT, SeriesInstanceUID="1.2.3.4.1", SeriesDescription="Thigh"))
    compressed = series(MR, modality="MR", SeriesInstanceUID="1.2.3.4.2", SeriesNumber=2)
    for one in compressed:
        one.compress(uid.JPEG2000Lossless, generate_instance_uid=False)
    write(folder / "mr", compressed)
    report = {"SOPClassUID": uid.BasicTextSRStorage, "Modality": "SR", "SeriesNumber": 3}
    write(folder / "report", series(CT[:1], SeriesInstanceUID="1.2.3.4.3", **report))
    write(folder / "earlier", series(EARLIER, StudyInstanceUID="1.2.3.3", StudyDate="20230505"))
    other = {"SpecificCharacterSet": "ISO_IR 100", "PatientName": "Müller^Test", "PatientID": "ID-0815"}
    write(folder / "other", series(OTHER, StudyInstanceUID="1.2.9", **other))
    return folder


@pytest.fixture(scope="module")
def orthanc(limn, scans, tmp_path_factory):
    with start(limn, tmp_path_factory.mktemp("orthanc")) as started:
        started.load(scans)
        yield started


def test_orthanc_listens_on_loopback_alone(orthanc):
    assert is_listening(orthanc.http_port)
    assert not is_listening(orthanc.http_port, "127.0.0.2") and not is_listening(orthanc.dicom_port, "127.0.0.2")


@PROTOCOLS
def test_finds_by_name_id_and_date(limn, orthanc, way):
    def find(*options):
        return json.loads(limn("pacs", "find", *reach(orthanc, way), "--json", *options).stdout)["examinations"]

    assert "answers" in limn("pacs", "echo", *reach(orthanc, way)).stdout
    newer, older = find("--name", "Nobodyknows, Z")
    assert (newer["uid"], newer["date"], older["date"]) == ("1.2.3.4", "2024-01-31", "2023-05-05")
    assert newer["series"][0] == {
        "uid": "1.2.3.4.1",
        "number": 1,
        "modality": "CT",
        "description": "Thigh",
        "instances": 6,
    }
    assert [one["uid"] for one in find("--patient", "id-0815", "--date", "..2023-12-31")] == ["1.2.3.3"]
    # Debian's Orthanc does not decode a URL's query.
    assert [one["patient_name"] for one in find("--name", "M*ller*" if way == "web" else "Mü")] == ["Müller Test"]
    nothing = limn("pacs", "find", *reach(orthanc, way), "--name", "Absent")
    assert nothing.stdout == "" and "No examination matches" in nothing.stderr


@WAYS
def test_pulls_a_series_and_then_its_patient(limn, orthanc, way, tmp_path):
    pull = ["pacs", "pull", *reach(orthanc, way), "--into", tmp_path / "study"]
    first = limn(*pull, "--series", "1.2.3.4.1")
    assert volumes_in(tmp_path / "study") == same(CT)
    whole = limn(*pull, "--patient", "id-0815")
    assert volumes_in(tmp_path / "study") == same(CT, MR, EARLIER)
    assert first.stdout.strip() in whole.stdout.splitlines()
    assert "warning" not in whole.stderr and "id-0815" not in whole.stderr
    assert list(Path(limn.env["HOME"], ".cache/limn/pulls").iterdir()) == []
    assert not is_listening(orthanc.move_port)


@WAYS
def test_resumes_with_the_instances_that_are_missing(limn, orthanc, way, tmp_path):
    """A study that cannot take the series leaves it staged. Some files are then lost, and one is emptied."""
    env = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    pull = ["pacs", "pull", *reach(orthanc, way), "--series", "1.2.3.4.1", "--into", tmp_path / "in/study"]
    (tmp_path / "in").write_text("A file is in the way.")
    limn(*pull, env=env, status=1)
    (tmp_path / "in").unlink()
    lost, emptied, kept, *_ = (tmp_path / "cache").rglob("*.dcm")
    lost.unlink()
    emptied.write_bytes(b"")
    marked = pydicom.dcmread(kept)
    marked.PixelData = bytes(len(marked.PixelData))
    marked.save_as(kept)

    limn(*pull, env=env)
    expected = CT.copy()
    expected[marked.InstanceNumber - 1] = 0  # It was not fetched again.
    assert volumes_in(tmp_path / "in/study") == same(expected)


@pytest.mark.parametrize(("way", "name", "modality"), [("get", "a.rtstruct.dcm", "RTSTRUCT"), ("web", "a.dcm", "SEG")])
def test_sends_outlines_back_into_their_examination(limn, orthanc, way, name, modality, tmp_path):
    archive = reach(orthanc, way)[0]
    limn("pacs", "pull", archive, "--examination", "1.2.9", "--into", tmp_path / "study")
    scan = next(file for file in (tmp_path / "study").glob("*.nii.gz"))
    image = nib.load(scan)
    nib.save(nib.Nifti1Image((image.get_fdata() > 1500).astype(np.uint8), image.affine), tmp_path / "mask.nii")
    limn("convert", tmp_path / "mask.nii", tmp_path / name, "--like", scan)

    def stored():
        query = {"Level": "Instance", "Query": {"StudyInstanceUID": "1.2.9", "Modality": modality}}
        return json.loads(orthanc.rest("POST", "/tools/find", json.dumps(query).encode()))

    shown = limn("pacs", "send", archive, tmp_path / name, "--dry-run").stdout
    assert "Müller Test, ID ID-0815" in shown and f"1 {modality}" in shown and archive in shown
    assert stored() == []
    assert limn("pacs", "send", archive, tmp_path / name, stdin=subprocess.DEVNULL).stdout.startswith(shown)
    (instance,) = stored()
    assert pydicom.dcmread(io.BytesIO(orthanc.rest("GET", f"/instances/{instance}/file"))) == pydicom.dcmread(
        tmp_path / name
    )
    limn("pacs", "pull", archive, "--examination", "1.2.9", "--into", tmp_path / "again")
    with session(limn) as do:
        assert "came with this series" in str(do("open", study=str(tmp_path / "again"))["notices"])


def test_names_what_the_archive_refuses(limn, orthanc, tmp_path):
    def refusal(*arguments):
        return limn("pacs", *arguments, status=1).stderr

    pull = ["--series", "1.2.3.4.1", "--into", tmp_path / "study"]
    assert "not its AE title" in refusal("echo", orthanc.dimse.replace("ORTHANC", "OTHER"))
    assert "check the path" in refusal("echo", orthanc.web + "s")
    assert "has no series 1.2.77" in refusal("pull", orthanc.dimse, "--series", "1.2.77", "--into", tmp_path / "study")
    assert "has no patient" in refusal("pull", orthanc.web, "--patient", "id-*", "--into", tmp_path / "study")
    assert "cannot listen on port" in refusal("pull", orthanc.dimse, "--move", orthanc.http_port, *pull)
    assert not (tmp_path / "study").exists()


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """An authority, and the certificates that it signed for the archive at 127.0.0.1 and for Limn."""
    folder = tmp_path_factory.mktemp("keys")
    signed = "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    for name, more in {"ca": "", "stranger": "", "archive": signed, "limn": signed}.items():
        options = f"req -x509 -newkey rsa:2048 -noenc -subj /CN={name} -keyout {name}.key -out {name}.pem {more}"
        openssl = Path(sys.executable).with_name("openssl")
        subprocess.run([openssl, *options.split()], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def secure(limn, keys, tmp_path_factory):
    settings = {
        "DicomTlsEnabled": True,
        "DicomTlsCertificate": str(keys / "archive.pem"),
        "DicomTlsPrivateKey": str(keys / "archive.key"),
        "DicomTlsTrustedCertificates": str(keys / "ca.pem"),
        "AuthenticationEnabled": True,
        "RegisteredUsers": {"reader": SECRET},
    }
    # The HTTPS of Debian's Orthanc crashes at the first connection, so a relay stands in front, as in most hospitals.
    with start(limn, tmp_path_factory.mktemp("secure"), **settings) as plain, TlsRelay(plain.http_port, keys) as relay:
        yield dataclasses.replace(plain, http_port=relay.port)


def over_tls(orthanc, way, host="127.0.0.1"):
    address, *options = reach(orthanc, way)
    return [address.replace("://", "s://").replace("127.0.0.1", host), *options]


@WAYS
def test_sends_and_pulls_over_tls(limn, secure, keys, scans, way, tmp_path):
    env = {"LIMN_PACS_USER": "reader", "LIMN_PACS_PASSWORD": SECRET, "HOME": str(tmp_path / "home")}
    own = ["--ca", keys / "ca.pem", "--cert", keys / "limn.pem", "--key", keys / "limn.key"]
    folder, pixels, number = {"get": ("ct", CT, 1), "move": ("ct", CT, 1), "web": ("mr", MR, 2)}[way]
    sent = limn("pacs", "send", over_tls(secure, way)[0], *(scans / folder).iterdir(), *own, env=env)
    pull = ["--series", f"1.2.3.4.{number}", "--into", tmp_path / "study"]
    pulled = limn("pacs", "pull", *over_tls(secure, way), *pull, *own, env=env)
    assert volumes_in(tmp_path / "study") == same(pixels)
    assert SECRET not in sent.stdout + sent.stderr + pulled.stdout + pulled.stderr
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()]


@PROTOCOLS
def test_verifies_who_signed_a_certificate_and_whom_it_is_for(limn, secure, keys, way):
    own = ["--cert", keys / "limn.pem", "--key", keys / "limn.key"]
    for host, trusted in [
        ("127.0.0.1", []),
        ("127.0.0.1", ["--ca", keys / "stranger.pem"]),
        ("localhost", ["--ca", keys / "ca.pem"]),
    ]:
        said = limn("pacs", "echo", *over_tls(secure, way, host), *own, *trusted, status=1).stderr
        assert "its certificate cannot be verified" in said


def test_says_what_a_secure_archive_wants(limn, secure, keys):
    def refusal(*arguments, **env):
        return limn("pacs", "echo", *arguments, env=env, status=1).stderr

    trusted = ["--ca", keys / "ca.pem"]
    assert "whether it needs TLS" in refusal(secure.dimse)
    assert "a certificate of Limn's own" in refusal(*over_tls(secure, "get"), *trusted)
    trusted += ["--cert", keys / "limn.pem", "--key", keys / "limn.key"]
    assert "needs a user and a password" in refusal(*over_tls(secure, "web"), *trusted)
    said = refusal(*over_tls(secure, "web"), *trusted, LIMN_PACS_USER="reader", LIMN_PACS_PASSWORD="guess")
    assert "did not accept the credentials" in said and "guess" not in said
