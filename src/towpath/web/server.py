"""Hold the port, and serve until told to stop."""

import asyncio
import socket
from collections.abc import Callable
from functools import cache

import uvicorn

from towpath.model.errors import Refused
from towpath.notices.address import announced
from towpath.web import telegram
from towpath.web.app import application
from towpath.web.render import compile_ahead
from towpath.web.shelf import Shelf


def serve(port: int, url: str | None, ready: Callable[[str], None], say: Callable[[str], None]) -> None:
    """`ready` is given the address on loopback. `say` is told of each trouble once."""
    with announced() as announcement, _listening(port) as listener:
        local, shelf = f"http://127.0.0.1:{listener.getsockname()[1]}", Shelf()
        app = application(shelf, url, lambda: server.should_exit)
        config = uvicorn.Config(
            app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=3
        )
        server: uvicorn.Server = uvicorn.Server(config)

        async def both() -> None:
            attending = asyncio.create_task(telegram.attend(shelf, cache(say)))
            await server.serve([listener])
            attending.cancel()

        compile_ahead()
        announcement.write_text(url or local)
        ready(local)
        asyncio.run(both())


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        message = f"Port {port} is in use, or is not yours to take."
        raise Refused("port_unusable", message, fix="towpath serve --port 0") from error
