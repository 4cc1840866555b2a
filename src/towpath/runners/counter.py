"""One turn's mailbox, from the driver's side."""

import asyncio
import fcntl
import json
import shlex
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from towpath.agents.files import UNREADABLE, open_regular
from towpath.model.config import McpServer
from towpath.model.errors import TowpathError
from towpath.model.jobs import ToolAnswer, ToolCall, ToolSpec
from towpath.runners import Desk
from towpath.wire.mailbox import LONGEST_CALL, TOO_LONG, Mailbox, put, refusal
from towpath.workspaces.disk import remove

GLANCE_SECONDS = 0.4
MOST_CALLS = 2000
TOO_MANY = refusal("too_many_calls", f"A turn may make {MOST_CALLS:,} calls.", "Finish without the tools.")


class Counter:
    def __init__(self, path: Path, tools: Sequence[ToolSpec], work: Callable[[], Awaitable[str]]) -> None:
        """`work` gives a commit of the workspace as it is."""
        self.mailbox, self.tools, self.work = Mailbox(path), tools, work
        self.command = path / "towpath-tool"
        self._client = (sys.executable, "-I", "-m", "towpath.wire", str(path))
        self._answered = 0

    @property
    def server(self) -> McpServer:
        return McpServer((*self._client, "--mcp"))

    def furnish(self) -> None:
        if self.mailbox.catalogue.exists():  # An earlier driver did.
            return
        for folder in (self.mailbox.calls, self.mailbox.answers):
            folder.mkdir(parents=True, exist_ok=True)
        script = f'#!/bin/sh\nexec {shlex.join(self._client)} "$@"\n'
        self.command.write_text(script, errors="surrogateescape")
        self.command.chmod(0o700)
        listed = [{"name": t.name, "description": t.description, "inputSchema": t.schema} for t in self.tools]
        put(self.mailbox.catalogue, msgspec.json.encode(listed))

    @asynccontextmanager
    async def serving(self, desk: Desk) -> AsyncIterator[None]:
        """Around the whole of a turn. At its end, the calls that it left are carried out."""
        over = asyncio.Event()
        answering = asyncio.ensure_future(self._serve(desk, over))
        try:
            await asyncio.sleep(0)  # It takes the lock before anyone can call.
            yield
            over.set()
            await answering
        finally:
            answering.cancel()

    async def _serve(self, desk: Desk, over: asyncio.Event) -> None:
        self._answered = len(list(self.mailbox.answers.iterdir()))
        with self.mailbox.catalogue.open("r+b") as lock:
            while True:
                with suppress(BlockingIOError):  # A caller is looking.
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                was_over = over.is_set()
                for path in self._waiting():
                    answer = await self._answer(path, desk, over)
                    with suppress(OSError):  # Nothing in a mailbox may cost the turn its work.
                        put(self.mailbox.answers / path.name, json.dumps(answer).encode())
                        remove(path)
                    await asyncio.sleep(0)
                if was_over:
                    return
                with suppress(TimeoutError):
                    await asyncio.wait_for(over.wait(), GLANCE_SECONDS)

    def _waiting(self) -> list[Path]:
        with suppress(OSError):
            calls = (path for path in self.mailbox.calls.iterdir() if path.suffix == ".json")
            return sorted(path for path in calls if path.name.isascii() and len(path.name) < 100)
        return []

    async def _answer(self, path: Path, desk: Desk, over: asyncio.Event) -> ToolAnswer:
        self._answered += 1
        if self._answered > MOST_CALLS:
            return TOO_MANY
        try:
            with open_regular(path) as file:
                content = file.read(LONGEST_CALL + 1)
            if len(content) > LONGEST_CALL:
                return TOO_LONG
            call = msgspec.json.decode(content, type=ToolCall)
        except UNREADABLE as error:
            return refusal("bad_call", f"The call cannot be read: {error}.", "Give one JSON object.")
        if not any(tool.name == call.tool and tool.sees_work for tool in self.tools):
            return await desk(replace(call, commit=None))
        if over.is_set():
            return refusal("not_your_turn", "The turn is over.", "Ask in the next one.")
        try:
            commit = await self.work()
        except (TowpathError, OSError) as error:
            return refusal("files_unsteady", f"Your files could not be read: {error}", "Call it again.")
        return await desk(replace(call, commit=commit))
