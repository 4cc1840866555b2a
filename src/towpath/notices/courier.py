"""Send each notice once, as a job that outlives us, and record how it went when that is known."""

import asyncio
import json
import shutil
import time
from collections.abc import Awaitable
from contextlib import suppress
from typing import TypeVar

from msgspec import to_builtins
from msgspec.structs import replace

from towpath.engine.ledger import Ledger
from towpath.engine.project import Project
from towpath.engine.run import abandon
from towpath.model.errors import TowpathError
from towpath.model.events import NoticeSent
from towpath.model.secrets import masked
from towpath.notices.address import link_to
from towpath.notices.channels import SECONDS, channels
from towpath.notices.due import Notice, due
from towpath.process import Exit, Process, Spec
from towpath.views import one_line

T = TypeVar("T")

ROUND_SECONDS = 0.5
FOLDER = "notices"


async def alongside(ledger: Ledger, driving: Awaitable[T]) -> T:
    """Keep the owner informed for as long as a driver is up."""

    async def rounds() -> None:
        while _is_wanted(ledger):
            await _round(ledger)
            await asyncio.sleep(ROUND_SECONDS)

    posting = asyncio.ensure_future(rounds())
    try:
        return await driving
    finally:
        await abandon(posting)


def post(ledger: Ledger) -> None:
    """Send what is due, unless a driver will. A driver calls this too, once it has let go of the run."""
    if _is_wanted(ledger) and not ledger.is_driven:
        ledger.refresh()
        asyncio.run(_round(ledger))


def failures(project: Project) -> list[str]:
    """A run's last notices end after it does, so the next run records and tells how they went."""
    told = []
    for folder in project.run_directory("").glob(f"*/{FOLDER}"):
        with suppress(TowpathError, OSError):
            if any(folder.iterdir()) and not (ledger := Ledger(project, folder.parent.name)).is_driven:
                failed = (sent for sent in asyncio.run(_collect(ledger)) if sent.error)
                told += [f"The notice {sent.key} of run {ledger.id} failed: {sent.error}" for sent in failed]
    return told


def _is_wanted(ledger: Ledger) -> bool:
    settings = ledger.state.config.notices
    return bool(settings.command or settings.urls or settings.telegram)


async def _round(ledger: Ledger) -> None:
    """Trouble here, such as a full disk, is no reason to stop a run: the notice stays due."""
    with suppress(TowpathError, OSError):
        if _unsent(ledger):
            with ledger.exclusive():
                for job, spec, notice in _unsent(ledger):
                    _send(ledger, job, spec, notice)
        await _collect(ledger)


def _unsent(ledger: Ledger) -> list[tuple[Process, Spec, Notice]]:
    state, specs = ledger.state, channels(ledger.state.config.notices, ledger.repo.root, ledger.directory)
    return [
        (job, spec, notice)
        for notice in due(state, time.time())
        for channel, spec in specs.items()
        if (key := f"{notice.key}.{channel}") not in state.notified
        and not (job := Process(ledger.directory / FOLDER / key)).started
    ]


def _send(ledger: Ledger, job: Process, spec: Spec, notice: Notice) -> None:
    envelope = {"version": 1, "run": ledger.id, "repository": str(ledger.repo.root), "at": time.time()}
    envelope["link"] = link_to(ledger.id, notice.decision["id"] if notice.decision else None)
    job.directory.mkdir(parents=True, exist_ok=True)
    letter = job.directory / "notice.json"
    letter.write_text(json.dumps(envelope | to_builtins(notice)) + "\n")
    job.start(replace(spec, stdin=str(letter)))


async def _collect(ledger: Ledger) -> list[NoticeSent]:
    """A job's folder stands for its notice until the journal does."""
    recorded = []
    for job in map(Process, sorted((ledger.directory / FOLDER).glob("*"))):
        if job.started and not job.alive:
            ended = await job.wait()
            with ledger.exclusive() as state:
                if job.directory.name not in state.notified:
                    recorded.append(NoticeSent(job.directory.name, _error(job, ended)))
                    ledger.record(recorded[-1])
            shutil.rmtree(job.directory, ignore_errors=True)
    return recorded


def _error(job: Process, ended: Exit) -> str | None:
    if ended.ended == "timeout":
        return f"it took more than {SECONDS} s."
    if ended.ended != "exited":
        return "it was cut short, and may not have arrived."
    if not ended.status:
        return None
    last_words = job.stdout.read_text(errors="replace").strip().rpartition("\n")[2]
    return one_line(f"exit {ended.status}. {masked(last_words)}")
