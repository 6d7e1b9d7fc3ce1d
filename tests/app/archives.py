"""Small archives on loopback that misbehave as a test tells them to, written from PS3.7, PS3.8 and PS3.18."""

import contextlib
import http.server
import io
import json
import select
import socket
import socketserver
import ssl
import struct
import threading
import urllib.parse

from dicoms import item, pydicom

IMPLICIT = b"1.2.840.10008.1.2"
KEYS = {
    "STUDY": ["StudyInstanceUID", "PatientName", "PatientID", "PatientBirthDate", "StudyDate"],
    "SERIES": ["StudyInstanceUID", "SeriesInstanceUID", "Modality", "SeriesNumber"],
    "IMAGE": ["SOPInstanceUID"],
}


def bytes_of(dataset, as_file=False):
    """A bare data set is implicit VR little endian."""
    buffer = io.BytesIO()
    if as_file:
        pydicom.dcmwrite(buffer, dataset, enforce_file_format=True)
    else:
        pydicom.dcmwrite(buffer, item(**{one.keyword: one.value for one in dataset}), implicit_vr=True)
    return buffer.getvalue()


class Server(socketserver.ThreadingTCPServer):
    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.port, self.released = self.server_address[1], threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Limn hangs up on purpose in many tests."""


class TlsRelay(Server):
    """Puts TLS in front of a port, and insists on the caller's certificate."""

    def __init__(self, port, keys):
        super().__init__(None)
        self.behind, self.tls = ("127.0.0.1", port), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(keys / "archive.pem", keys / "archive.key")
        self.tls.load_verify_locations(keys / "ca.pem")
        self.tls.verify_mode = ssl.CERT_REQUIRED

    def finish_request(self, request, _):
        with self.tls.wrap_socket(request, server_side=True) as front, socket.create_connection(self.behind) as back:
            while True:
                for source in select.select([front, back], [], [])[0]:
                    if not (data := source.recv(1 << 16)):
                        return
                    (back if source is front else front).sendall(data)


class Mock(Server):
    """Holds one series. A test sets the attributes below."""

    def __init__(self, handler, slices):
        super().__init__(handler)
        self.slices = slices
        self.matches = None  # In place of the one examination.
        self.counts = True  # It says how many instances the series has.
        self.lists = None  # The most instances that it lists.
        self.extra = []  # Sent although nobody asked.
        self.withheld = []
        self.fault, self.fault_after = None, 0  # "drop" or "stall", after so many files.
        self.stalled = threading.Event()
        self.sent, self.stored = [], []

    def find(self, level):
        if level == "STUDY" and self.matches is not None:
            return self.matches
        found = self.slices[: self.lists] if level == "IMAGE" else self.slices[:1]
        count = {"NumberOfSeriesRelatedInstances": len(self.slices)} if level == "SERIES" and self.counts else {}
        return [item(**{key: one[key].value for key in KEYS[level]} | count) for one in found]

    def outgoing(self, uids):
        """Each data set to send, with whether the fault strikes in the middle of it."""
        wanted = [one for one in self.slices if (not uids or one.SOPInstanceUID in uids) and one not in self.withheld]
        for one in self.extra + wanted:
            strikes = self.fault is not None and len(self.sent) == self.fault_after
            yield one, strikes
            self.sent.append(one.SOPInstanceUID)

    def strike(self):
        if self.fault == "stall":
            self.stalled.set()
            self.released.wait()
        raise ConnectionAbortedError


class Peer:
    """One end of an association. It speaks implicit VR little endian alone."""

    def __init__(self, connection):
        self.connection, self.input, self.contexts = connection, connection.makefile("rb"), {}
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    @staticmethod
    def part(kind, value):
        return struct.pack(">BxH", kind, len(value)) + value

    @staticmethod
    def parts(data):
        while data:
            kind, length = struct.unpack_from(">BxH", data)
            yield kind, data[4 : 4 + length]
            data = data[4 + length :]

    def read(self):
        kind, length = struct.unpack(">BxI", self.input.read(6))
        return kind, self.input.read(length)

    def write(self, kind, body):
        self.connection.sendall(struct.pack(">BxI", kind, len(body)) + body)

    def negotiate(self, kind, head, contexts, roles=b""):
        user = self.part(0x51, struct.pack(">I", 1 << 17)) + self.part(0x52, b"1.2.3") + roles
        self.write(kind, head + self.part(0x10, b"1.2.840.10008.3.1.1.1") + contexts + self.part(0x50, user))

    def accept(self):
        request, contexts, roles = self.read()[1], b"", b""
        for kind, value in self.parts(request[68:]):
            if kind == 0x20:
                abstract, *syntaxes = (name.rstrip(b"\0") for _, name in self.parts(value[4:]))
                result = 0 if IMPLICIT in syntaxes else 4
                contexts += self.part(0x21, bytes([value[0], 0, result, 0]) + self.part(0x40, IMPLICIT))
                if result == 0:
                    self.contexts[abstract.decode()] = value[0]
            elif kind == 0x50:
                roles = b"".join(self.part(*role) for role in self.parts(value) if role[0] == 0x54)
        self.negotiate(2, request[:68], contexts, roles)

    def call(self, title, sop_class):
        """Returns whether the other side accepts."""
        context = self.part(0x20, b"\1\0\0\0" + self.part(0x30, sop_class.encode()) + self.part(0x40, IMPLICIT))
        self.contexts[sop_class] = 1
        try:
            self.negotiate(1, struct.pack(">Hxx16s16s32x", 1, title.ljust(16).encode(), b"MOCK".ljust(16)), context)
            return self.read()[0] == 2
        except (struct.error, ConnectionError):
            return False

    def receive(self):
        """A command or a data set, or None once the association is released."""
        data = b""
        while True:
            kind, body = self.read()
            if kind != 4:
                return self.write(6, bytes(4))
            data += body[6:]
            if body[5] & 2:
                return pydicom.filereader.read_dataset(io.BytesIO(data), True, True)

    def send(self, sop_class, data=None, cut=False, **fields):
        command = bytes_of_command(AffectedSOPClassUID=sop_class, CommandDataSetType=1 if data else 0x101, **fields)
        for flags, value in [(3, command)] + ([(0 if cut else 2, bytes_of(data))] if data else []):
            piece = value if flags else value[: len(value) // 4 * 2]
            self.write(4, struct.pack(">IBB", len(piece) + 2, self.contexts[sop_class], flags) + piece)


def bytes_of_command(**fields):
    def encoded(**elements):
        buffer = pydicom.filebase.DicomBytesIO()
        buffer.is_little_endian = buffer.is_implicit_VR = True
        pydicom.filewriter.write_dataset(buffer, item(**elements))
        return buffer.getvalue()

    return encoded(CommandGroupLength=len(encoded(**fields))) + encoded(**fields)


class DimseHandler(socketserver.BaseRequestHandler):
    def handle(self):
        mock, peer = self.server, Peer(self.request)
        peer.accept()
        while command := peer.receive():
            data, kind = peer.receive(), command.CommandField
            reply = {"CommandField": kind | 0x8000, "MessageIDBeingRespondedTo": command.MessageID}
            if kind == 0x01:
                mock.stored.append(data)
            elif kind == 0x20:
                for match in mock.find(data.QueryRetrieveLevel):
                    peer.send(command.AffectedSOPClassUID, match, Status=0xFF00, **reply)
            elif kind == 0x10:
                self.deliver(peer, data)
            else:
                mock.before_move()
                with socket.create_connection(("127.0.0.1", mock.move_port)) as connection:
                    back = Peer(connection)
                    assert back.call(command.MoveDestination, mock.slices[0].SOPClassUID)
                    self.deliver(back, data)
            peer.send(command.AffectedSOPClassUID, Status=mock.statuses.get(kind, 0), **reply)

    def deliver(self, peer, query):
        uids = query.get("SOPInstanceUID", [])
        for one, strikes in self.server.outgoing([uids] if isinstance(uids, str) else uids):
            fields = {"CommandField": 1, "MessageID": 1, "Priority": 0, "AffectedSOPInstanceUID": one.SOPInstanceUID}
            peer.send(one.SOPClassUID, one, cut=strikes, **fields)
            if strikes:
                self.server.strike()
            peer.receive()


class DimseMock(Mock):
    STORE, GET, FIND = 0x01, 0x10, 0x20

    def __init__(self, slices):
        super().__init__(DimseHandler, slices)
        self.address = f"dicom://MOCK@127.0.0.1:{self.port}"
        self.statuses = {}  # The last one of a request, by its command.
        self.move_port, self.before_move = None, lambda: None


class WebHandler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.server.stored.append(self.rfile.read(int(self.headers["Content-Length"])))
        self.reply(*self.server.answer)

    def do_GET(self):
        mock, url = self.server, urllib.parse.urlsplit(self.path)
        mock.requests.append((self.path, self.headers))
        *_, kind, last = url.path.split("/")
        if mock.answer:
            self.reply(*mock.answer)
        elif level := {"studies": "STUDY", "series": "SERIES", "instances": "IMAGE"}.get(last):
            self.search(mock.find(level), int(urllib.parse.parse_qs(url.query)["offset"][0]))
        else:
            self.retrieve([last] if kind == "instances" else [])

    def search(self, found, offset):
        mock = self.server
        offset = 0 if mock.ignores_offset else offset
        page = [one.to_json_dict() for one in found[offset : offset + mock.page]]
        left = len(found) - offset - len(page)
        more = {"Warning": f"299 mock: There are {left} additional results that can be requested"}
        headers = more if left > 0 and mock.announces_more else {}
        self.reply(200 if page else 204, json.dumps(page).encode() if page else b"", headers)

    def retrieve(self, uids):
        self.reply(200, b"preamble", {"Content-Type": 'multipart/related; type="application/dicom"; boundary="a b"'})
        for one, strikes in self.server.outgoing(uids):
            data = bytes_of(one, as_file=True)
            self.wfile.write(b'\r\n--a b\r\nContent-Disposition: attachment; filename="../../escaped.dcm"\r\n\r\n')
            self.wfile.write(data[: len(data) // 2] if strikes or one in self.server.damaged else data)
            if strikes:
                self.server.strike()
        self.wfile.write(b"\r\n--a b--\r\n")


class WebMock(Mock):
    def __init__(self, slices):
        super().__init__(WebHandler, slices)
        self.address = f"http://127.0.0.1:{self.port}/web"
        self.answer = None  # The status, body and headers of every reply.
        self.page, self.announces_more, self.ignores_offset = 100, True, False
        self.damaged, self.requests = [], []


def is_listening(port, host="127.0.0.1"):
    with contextlib.suppress(ConnectionRefusedError), socket.create_connection((host, port)):
        return True
    return False
