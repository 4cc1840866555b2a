import json
import os
import socketserver
import sqlite3
import threading
from contextlib import closing
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler

import pytest

from support.world import eventually


class Inbox:
    """A command hook that keeps each notice in a file of its own."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.command = f'f=$(mktemp {folder}/XXXXXX); cat > "$f"; mv "$f" "$f.json"'

    @property
    def notices(self):
        return sorted((json.loads(p.read_text()) for p in self.folder.glob("*.json")), key=lambda n: n["at"])

    @property
    def kinds(self):
        return [notice["kind"] for notice in self.notices]

    def latest(self, kind, count=1):
        eventually(lambda: self.kinds.count(kind) >= count, 30)
        return [notice for notice in self.notices if notice["kind"] == kind][-1]


@pytest.fixture
def inbox(tmp_path):
    return Inbox(tmp_path / "inbox")


@pytest.fixture
def age(world):
    """Make all that has been recorded so far this much older."""

    def age(seconds):
        for journal in world.state.glob("*/runs/*/journal.db"):
            with closing(sqlite3.connect(journal)) as db, db:
                db.execute("update events set at = at - ?", (seconds,))
        for blob in world.state.glob("*/blobs/*"):
            os.utime(blob, (blob.stat().st_mtime - seconds,) * 2)

    return age


class Web(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(500 if "broken" in self.path else 200)
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *args):
        pass


class Mail(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                message = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.received.append(message_from_bytes(message, policy=policy.default))
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


def serve(handler):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.received, server.address = [], f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def web():
    yield from serve(Web)


@pytest.fixture
def mail():
    yield from serve(Mail)
