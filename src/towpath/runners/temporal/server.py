"""The Temporal server, as both ends see it."""

import hashlib
import logging
import re
import zlib
from contextlib import suppress
from datetime import timedelta
from typing import Any, TypeVar

import msgspec
from temporalio.client import ActivityHandle, Client
from temporalio.common import ActivityIDConflictPolicy, ActivityIDReusePolicy, RetryPolicy
from temporalio.envconfig import ClientConfig
from temporalio.exceptions import ActivityAlreadyStartedError
from temporalio.runtime import Runtime, TelemetryConfig

from towpath import __version__
from towpath.git import Repository
from towpath.guards.destination import Destination
from towpath.model import encode
from towpath.model.errors import BadInput, Refused
from towpath.model.workers import RunnerSettings
from towpath.runners.temporal.messages import JOB, KEPT_DAYS, NOTE, Note

T = TypeVar("T")

SILENCE = timedelta(seconds=5)
"""After this long without a heartbeat, the server gives a job up."""
CALL = timedelta(seconds=10)
PIECE = 480_000
"""Temporal refuses a payload of 2 MB, and warns of one of 512 kB."""


class Server:
    def __init__(self, settings: RunnerSettings, repo: Repository) -> None:
        self.options = _options(settings)
        self.address = self.options["target_host"]
        self.namespace = self.options.setdefault("namespace", "default")
        self.queue = settings.queue or _default_queue(repo, settings.remote or "")
        self.client: Client

    async def connect(self, **options: Any) -> None:
        logging.getLogger("temporalio").addHandler(logging.NullHandler())
        quiet = Runtime(telemetry=TelemetryConfig(logging=None), worker_heartbeat_interval=None)
        try:
            self.client = await Client.connect(**self.options, **options, runtime=quiet)
        except (RuntimeError, ValueError) as error:
            raise self.unusable(error) from None

    def unusable(self, error: BaseException) -> Refused:
        said = " ".join(str(error).split())[:400]
        message = f"Temporal at {self.address} (namespace {self.namespace}) cannot be used: {said}"
        fix = "Start it, or mend [runner] in towpath.toml or the TEMPORAL_ variables; then try again."
        return Refused("temporal_unusable", message, fix=fix)

    def queue_for(self, agent: str | None) -> str:
        """None is for checks. Another version's workers could misread a job, so they never see one."""
        return f"{self.queue}/{__version__}/{f'agent/{agent}' if agent else 'checks'}"

    def queue_of(self, worker: str) -> str:
        return f"{self.queue}/worker/{worker}"

    async def start_job(self, id: str, queue: str, order: bytes, *, again: bool) -> ActivityHandle[bytes]:
        """Or attach to it. Temporal never retries it, but `again` starts anew one that failed."""
        reuse = ActivityIDReusePolicy
        return await self._start(
            JOB,
            order,
            id=id,
            task_queue=queue,
            start_to_close_timeout=timedelta(days=365),
            heartbeat_timeout=SILENCE,
            retry_policy=RetryPolicy(maximum_attempts=1),
            id_reuse_policy=reuse.ALLOW_DUPLICATE_FAILED_ONLY if again else reuse.REJECT_DUPLICATE,
        )

    async def tell(self, worker: str, note: Note) -> None:
        """It waits on the server for a worker that is away."""
        await self._start(
            NOTE,
            await self.pack(note),
            id=f"{note.job}/{note.token or note.kind}",
            task_queue=self.queue_of(worker),
            start_to_close_timeout=SILENCE,
            schedule_to_close_timeout=timedelta(days=KEPT_DAYS),
        )

    async def pack(self, value: object) -> bytes:
        """What is too large for one payload is left in pieces, as the inputs of activities that never run."""
        whole = zlib.compress(encode(value), 1)
        if len(whole) <= PIECE:
            return msgspec.msgpack.encode(whole)
        name = hashlib.sha256(whole).hexdigest()
        pieces = {f"piece/{name}/{start}": start for start in range(0, len(whole), PIECE)}
        for id, start in pieces.items():
            await self._start(
                "towpath.piece",
                whole[start : start + PIECE],
                id=id,
                task_queue=f"{self.queue}/pieces",
                schedule_to_close_timeout=timedelta(seconds=1),
            )
        return msgspec.msgpack.encode(list(pieces))

    async def unpack(self, packed: bytes, kind: type[T]) -> T:
        whole = msgspec.msgpack.decode(packed)
        if isinstance(whole, list):
            whole = b"".join([await self._piece(id) for id in whole])
        return msgspec.msgpack.decode(zlib.decompress(whole), type=kind)

    async def _piece(self, id: str) -> bytes:
        found = await self.client.get_activity_handle(id).describe(include_input=True, rpc_timeout=CALL)
        return b"".join(await found.input() or ())

    async def _start(self, activity: str, input: bytes, *, id: str, **options: Any) -> ActivityHandle[bytes]:
        attach = ActivityIDConflictPolicy.USE_EXISTING
        with suppress(ActivityAlreadyStartedError):
            await self.client.start_activity(
                activity, input, id=id, id_conflict_policy=attach, rpc_timeout=CALL, **options
            )
        return self.client.get_activity_handle(id)


def _options(settings: RunnerSettings) -> dict[str, Any]:
    """TLS and keys differ by machine, so they come from where Temporal's own tools find them."""
    try:
        options: dict[str, Any] = dict(ClientConfig.load_client_connect_config())
    except (RuntimeError, OSError, ValueError) as error:
        fix = "Mend the TEMPORAL_ variables, or the profile that `temporal config get` shows."
        raise BadInput("bad_config", f"Temporal's settings cannot be read: {error}", fix=fix) from None
    written = {"target_host": settings.address, "namespace": settings.namespace}
    options |= {name: value for name, value in written.items() if value}
    if "target_host" not in options:
        fix = 'Set address = "HOST:7233" under [runner] in towpath.toml, or TEMPORAL_ADDRESS.'
        raise BadInput("bad_config", "Nothing says where the Temporal server is.", fix=fix)
    return options


def _default_queue(repo: Repository, remote: str) -> str:
    """So that projects which share a server do not get each other's jobs."""
    url = Destination(repo, remote).urls[0].rstrip("/").removesuffix(".git").rstrip("/")
    return f"towpath-{re.split('[/:]', url)[-1]}"
