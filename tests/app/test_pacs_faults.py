"""`limn pacs` against archives that are slow, broken or hostile."""

import json
import os
import signal
import socket
import stat
import subprocess

import numpy as np
import pytest
from archives import DimseMock, Peer, WebMock, is_listening
from dicoms import Volume, item, noise, series, write
from orthanc import free_ports

pytestmark = pytest.mark.filterwarnings("ignore:Invalid value for VR UI")
PIXELS = noise()


def slices(**attributes):
    return series(PIXELS, SeriesInstanceUID="1.2.3.4.1", **attributes)


class Pull:
    """Of a mock's one series, into a study and with a cache of its own."""

    def __init__(self, limn, folder):
        self.limn, self.folder, self.study = limn, folder, folder / "deep/down/study"
        self.env = {"XDG_CACHE_HOME": str(folder / "deep/down/cache")}

    def words(self, mock):
        return ["pacs", "pull", mock.address, "--series", "1.2.3.4.1", "--into", str(self.study)]

    def succeeds(self, mock, *options):
        said = self.limn(*self.words(mock), *options, env=self.env).stderr
        (case,) = self.study.glob("*.nii.gz")
        assert np.array_equal(Volume.read(case).values, PIXELS)
        assert self.staged() == []
        return said

    def fails(self, mock, *options):
        said = self.limn(*self.words(mock), *options, env=self.env, status=1).stderr
        assert not self.study.exists() and "Nobodyknows" not in said
        return said

    def staged(self):
        return list(self.folder.rglob("*.dcm"))


@pytest.fixture
def pull(limn, tmp_path):
    return Pull(limn, tmp_path)


@pytest.fixture
def web():
    with WebMock(slices()) as started:
        yield started


@pytest.fixture
def dimse():
    with DimseMock(slices()) as started:
        yield started


@pytest.fixture(params=["dimse", "web"])
def mock(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize(("fault", "message"), [("drop", "the connection was lost"), ("stall", "silent for 2 s")])
def test_a_broken_transfer_adds_nothing_and_resumes(pull, mock, fault, message):
    mock.fault, mock.fault_after = fault, 4
    assert message in pull.fails(mock, "--timeout", 2)
    assert len(pull.staged()) == 4
    assert stat.S_IMODE((pull.folder / "deep/down/cache/limn/pulls").stat().st_mode) == 0o700
    mock.fault = None
    pull.succeeds(mock)
    assert sorted(mock.sent) == sorted(one.SOPInstanceUID for one in mock.slices)


def test_ctrl_c_ends_a_pull_that_no_second_pull_may_join(limn, pull, mock):
    mock.fault, mock.fault_after = "stall", 3
    command, default = [limn.path, *pull.words(mock)], lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, env=limn.env | pull.env, preexec_fn=default) as process:  # noqa: PLW1509
        try:
            assert mock.stalled.wait(60)
            assert "is being filled from this archive already" in pull.fails(mock)
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT and not pull.study.exists()
    mock.fault = None
    pull.succeeds(mock)
    assert len(mock.sent) == 6


@pytest.mark.parametrize(("counts", "lists"), [(True, None), (False, None), (True, 2)])
def test_half_a_series_is_no_case_though_the_archive_reports_success(pull, mock, counts, lists):
    mock.counts, mock.lists, mock.withheld = counts, lists, mock.slices[-1:]
    assert "5 of its 6 files arrived" in pull.fails(mock)
    mock.withheld = []
    pull.succeeds(mock)


def test_a_damaged_file_does_not_count(pull, web):
    web.damaged = web.slices[:1]
    assert "5 of its 6 files arrived" in pull.fails(web)


def test_an_abandoned_pull_is_deleted_after_a_week(pull, web):
    web.withheld = web.slices[:1]
    pull.fails(web)
    (abandoned,) = (pull.folder / "deep/down/cache/limn/pulls").iterdir()
    os.utime(abandoned, (0, 0))
    web.withheld, pull.study = [], pull.folder / "another"
    pull.succeeds(web)
    assert not abandoned.exists()


def test_hostile_names_stay_out_of_paths_and_strangers_out_of_the_study(pull, mock):
    mock.slices = slices(SOPInstanceUID=lambda index: "../" * index + "escaped")
    mock.extra = series(PIXELS, PatientID="someone-else")[:2]
    assert "2 file(s) were damaged or had not been asked for" in pull.succeeds(mock)
    assert list(pull.folder.rglob("*escaped*")) == []


def test_what_an_archive_lists_is_only_text(limn, mock):
    mock.matches = [item(StudyInstanceUID="1.2.3.4", PatientName="A\x1b[2J\nB"), item(StudyInstanceUID="../../admin")]
    done = limn("pacs", "find", mock.address)
    assert done.stdout.startswith("A [2J B\n") and "admin" not in done.stdout
    assert "1 match(es) have no valid UID" in done.stderr


def test_one_id_of_two_patients_is_not_pulled(limn, dimse, tmp_path):
    dimse.matches = [item(StudyInstanceUID=f"1.{n}", PatientID="7", PatientBirthDate=f"197{n}0101") for n in (1, 2)]
    said = limn("pacs", "pull", dimse.address, "--patient", 7, "--into", tmp_path, status=1).stderr
    assert "several patients with that ID" in said and dimse.sent == []


def test_the_port_of_a_move_is_open_only_to_the_archive_and_only_meanwhile(pull, dimse):
    (dimse.move_port,), answers = free_ports(1), []

    def call(title, source):
        with socket.create_connection(("127.0.0.1", dimse.move_port), source_address=(source, 0)) as connection:
            return Peer(connection).call(title, dimse.slices[0].SOPClassUID)

    def probe():
        answers.extend([call("LIMN", "127.0.0.2"), call("OTHER", "127.0.0.1")])
        answers.append(is_listening(dimse.move_port, "127.0.0.2"))

    dimse.before_move, dimse.extra = probe, series(PIXELS, PatientID="someone-else")[:1]
    said = pull.succeeds(dimse, "--move", dimse.move_port)
    assert answers == [False, False, False]
    assert "A call from 127.0.0.2 was turned away" in said and "another AE title" in said
    assert "1 file(s) were damaged or had not been asked for" in said
    assert not is_listening(dimse.move_port)


def test_dimse_statuses(limn, pull, dimse, tmp_path):
    dimse.statuses = {dimse.GET: 0xA702}
    assert "status A702" in pull.fails(dimse)
    dimse.statuses = {dimse.GET: 0xB000, dimse.FIND: 0xFE00}
    said = pull.succeeds(dimse)
    assert "warning B000" in said and "has more than these 1 matches" in said
    dimse.statuses, dimse.matches = {dimse.FIND: 0xA700}, []
    assert "refused the search (status A700, out of resources)" in limn("pacs", "find", dimse.address, status=1).stderr

    files = list(write(tmp_path / "files", slices()[:2]).iterdir())
    dimse.statuses = {dimse.STORE: 0xB006}
    assert "it discarded some attributes" in limn("pacs", "send", dimse.address, *files).stderr
    assert len(dimse.stored) == 2
    dimse.statuses = {dimse.STORE: 0xA700}
    assert "did not store IM" in limn("pacs", "send", dimse.address, *files, status=1).stderr


def receipt(sequence, **fields):
    return json.dumps(item(**{sequence: [item(**fields)]}).to_json_dict()).encode()


@pytest.mark.parametrize(
    ("answer", "status", "message"),
    [
        ((202, receipt("ReferencedSOPSequence", WarningReason=0xB000)), 0, "it changed some attributes"),
        ((202, receipt("FailedSOPSequence", FailureReason=0xA700)), 1, "out of resources"),
        ((200, b"<html>Log in</html>"), 1, "did not confirm"),
        ((503,), 1, "it is busy"),
    ],
)
def test_stow_receipts(limn, web, tmp_path, answer, status, message):
    (file,) = write(tmp_path, slices()[:1]).iterdir()
    web.answer = answer
    assert message in limn("pacs", "send", web.address, file, status=status).stderr
    assert file.read_bytes() in web.stored[0] and b"filename" not in web.stored[0]


def test_nothing_is_sent_if_any_file_is_not_dicom(limn, web, tmp_path):
    (file,) = write(tmp_path, slices()[:1]).iterdir()
    assert "is not a DICOM file" in limn("pacs", "send", web.address, file, __file__, status=1).stderr
    assert web.stored == []


@pytest.mark.parametrize(
    ("announces", "ignores_offset", "count"), [(True, False, 7), (False, False, 7), (True, True, 3)]
)
def test_pages_are_followed(limn, web, announces, ignores_offset, count):
    web.matches = [item(StudyInstanceUID=f"1.2.{n}") for n in range(7)]
    web.page, web.announces_more, web.ignores_offset = 3, announces, ignores_offset
    done = limn("pacs", "find", web.address, "--json")
    assert [one["uid"] for one in json.loads(done.stdout)["examinations"]] == [f"1.2.{n}" for n in range(count)]
    assert ("has more than these 3 matches" in done.stderr) == ignores_offset


def test_what_the_user_types_stays_one_value(limn, web):
    limn("pacs", "find", web.address, "--name", "Mü", "--patient", "7&limit=1#")
    assert "00100010=M%C3%BC*&00100020=7%26limit%3D1%23&" in web.requests[0][0]


def test_only_the_named_archive_is_contacted(limn, pull, web):
    with WebMock([]) as other:
        pull.env |= dict.fromkeys(["http_proxy", "all_proxy", "ALL_PROXY"], other.address)
        pull.env |= {"no_proxy": "", "NO_PROXY": ""}
        pull.succeeds(web)
        web.answer = (307, b"", {"Location": other.address + "/studies"})
        assert "redirects to another address" in limn("pacs", "find", web.address, status=1).stderr
        assert other.requests == []


def test_credentials_go_to_the_archive_and_nowhere_else(limn, web):
    env = {"LIMN_PACS_TOKEN": "open-sesame"}
    web.answer = (500, b"Bearer open-sesame", {"Warning": "299 mock: open-sesame has expired"})
    assert "sesame" not in limn("pacs", "echo", web.address, env=env, status=1).stderr
    assert web.requests.pop()[1]["Authorization"] == "Bearer open-sesame"
    web.answer = (200, b"[]", {"Warning": "299 mock: Fuzzy matching is not supported"})
    assert "Fuzzy matching" in limn("pacs", "echo", web.address, env=env).stderr
    web.requests.clear()

    for address in (web.address.replace("//", "//me:open-sesame@"), web.address + "?token=open-sesame"):
        said = limn("pacs", "echo", address, status=2).stderr
        assert "must not hold" in said and "sesame" not in said
    # The mock's own address, in a spelling that Limn does not know to be this machine's.
    assert "unencrypted" in limn("pacs", "echo", web.address.replace("127.0.0.1", "127.1"), env=env, status=2).stderr
    assert web.requests == []


@pytest.mark.parametrize("address", ["dicom://A@127.0.0.1:{}", "dicoms://A@127.0.0.1:{}", "http://127.0.0.1:{}"])
def test_an_archive_that_is_silent_or_gone(limn, address):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        echo = ["pacs", "echo", address.format(server.getsockname()[1]), "--timeout", 1]
        assert "cannot be reached" in limn(*echo, status=1).stderr
        server.listen()
        assert "silent for 1 s" in limn(*echo, status=1).stderr


def test_wrong_usage(limn, web):
    assert "dicom://AET@host:port" in limn("pacs", "echo", f"127.0.0.1:{web.port}", status=2).stderr
    assert "A date is written" in limn("pacs", "find", web.address, "--date", "31.1.2024", status=2).stderr
    assert "Say what to pull" in limn("pacs", "pull", web.address, "--into", "study", status=2).stderr
    assert web.requests == []
