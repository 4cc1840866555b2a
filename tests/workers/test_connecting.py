"""TLS and keys, and what is refused before anything is paid."""

import asyncio
import socket
import ssl
import threading
from contextlib import suppress

import pytest
import trustme
from hpack.huffman import HuffmanEncoder
from hpack.huffman_constants import REQUEST_CODES, REQUEST_CODES_LENGTH

from support.keys import noise
from support.long import only_long
from support.night import LONG, WORK, code
from support.world import task

KEY = noise(30)


class Gate:
    """TLS before a server that has none. It wants a client's certificate, and keeps what each sends."""

    def __init__(self, temporal, folder):
        authority, self.heard, self.port = trustme.CA(), [], temporal.port
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("temporal.invalid").configure_cert(context)
        authority.configure_trust(context)
        context.verify_mode = ssl.CERT_REQUIRED
        context.set_alpn_protocols(["h2"])
        client, self.env = (
            authority.issue_cert("client.invalid"),
            {"TEMPORAL_TLS_SERVER_NAME": "temporal.invalid"},
        )
        for name, pem in {
            "SERVER_CA_CERT": authority.cert_pem,
            "CLIENT_CERT": client.cert_chain_pems[0],
            "CLIENT_KEY": client.private_key_pem,
        }.items():
            pem.write_to_path(folder / name)
            self.env[f"TEMPORAL_TLS_{name}_PATH"] = str(folder / name)
        self.loop = asyncio.new_event_loop()
        self.server = self.loop.run_until_complete(
            asyncio.start_server(self._relay, "127.0.0.1", ssl=context)
        )
        self.address = f"127.0.0.1:{self.server.sockets[0].getsockname()[1]}"
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

    async def _relay(self, reader, writer):
        async def copy(source, sink, kept):
            with suppress(OSError):
                while data := await source.read(1 << 16):
                    kept += data
                    sink.write(data)
            sink.close()

        answers, requests = await asyncio.open_connection("127.0.0.1", self.port)
        self.heard.append(sent := bytearray())
        await asyncio.gather(copy(reader, requests, sent), copy(answers, writer, bytearray()))


@pytest.fixture
def gate(temporal, tmp_path):
    gate = Gate(temporal, tmp_path)
    yield gate
    gate.loop.call_soon_threadsafe(gate.server.close)


@only_long
def test_both_ends_use_tls_and_a_key_that_no_job_sees(world, cluster, gate):
    cluster.project(runner={"address": gate.address})
    world.env["TEMPORAL_API_KEY"] = KEY
    assert code(world.build(task("a"))) == (3, "temporal_unusable")  # It does not trust the certificate.
    assert not gate.heard
    world.env |= gate.env
    cluster.worker().start()
    private = gate.env["TEMPORAL_TLS_CLIENT_KEY_PATH"]
    world.script("coder", f"if env | grep TEMPORAL_ || grep PRIVATE {private}; then exit 1; fi", WORK)

    done = world.resume()

    assert done.states == {"a": "landed"}, done
    header = HuffmanEncoder(REQUEST_CODES, REQUEST_CODES_LENGTH).encode(f"Bearer {KEY}".encode())
    assert len(gate.heard) >= 2
    assert all(header in sent for sent in gate.heard)
    assert not any(KEY.encode() in path.read_bytes() for path in world.state.rglob("*") if path.is_file())


def test_a_server_that_is_not_there_is_refused(world, cluster):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        cluster.project(runner={"address": f"127.0.0.1:{deaf.getsockname()[1]}"})
        assert code(world.build(task("a"))) == (3, "temporal_unusable")
        assert code(world.towpath("worker", "--json")) == (3, "temporal_unusable")


@pytest.mark.parametrize(
    ("files", "runner", "refusal"),
    [
        (None, {"remote": "elsewhere"}, (2, "bad_config")),
        *[(None, {"namespace": "none"}, (3, "temporal_unusable"))] * LONG,
        ({".gitattributes": "*.bin filter=lfs\n"}, {}, (3, "lfs_on_workers")),
    ],
)
def test_what_cannot_work_is_refused_before_any_turn(world, cluster, files, runner, refusal):
    cluster.project(files, runner)

    assert (code(world.build(task("a"))), world.turns) == (refusal, [])
