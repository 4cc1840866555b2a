"""The routes. A page is also a stream of itself: server-sent events carry the sections that changed."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from towpath.model.errors import BadInput, Problem, Refused, TowpathError
from towpath.web import commands, pages
from towpath.web.gate import Gate, has_token
from towpath.web.render import draw, framed
from towpath.web.shelf import Shelf

GLANCE_SECONDS = 0.5
IDLE_SHARE = 8
"""A stream rests this many times as long as its page took to draw."""
QUIET_SECONDS = 15
LARGEST_ORDER = 1 << 20
CUT = "<section"
NO_TOKEN = Refused("no_token", "The dashboard needs its token.", fix="On the machine: towpath serve --link")

PAGES: dict[str, Callable[..., str]] = {
    "/": pages.home,
    "/runs/{run}": pages.overview,
    "/runs/{run}/plan": pages.plan,
    "/runs/{run}/activity": pages.activity,
    "/runs/{run}/report": pages.report,
    "/runs/{run}/tasks/{name}": pages.task,
    "/runs/{run}/turns/{number:int}": pages.turn,
    "/runs/{run}/outputs/{blob}": pages.output,
}


def application(shelf: Shelf, url: str | None, is_closing: Callable[[], bool]) -> Starlette:
    def showing(page: Callable[..., str]) -> Callable[[Request], Awaitable[Response]]:
        async def show(request: Request) -> Response:
            def drawn() -> tuple[str, int]:
                try:
                    return page(shelf, **request.path_params), 200
                except TowpathError as error:
                    return draw("problem", problem=error.problem), 404
                except OSError as error:
                    return draw("problem", problem=_of_the_machine(error)), 500

            if not has_token(request):
                return HTMLResponse(framed(""), 401)
            if request.headers.get("accept") == "text/event-stream":
                events = _changes(lambda: drawn()[0], lambda: has_token(request) and not is_closing())
                return StreamingResponse(events, media_type="text/event-stream")
            content, status = drawn()
            return HTMLResponse(framed(content), status)

        return show

    routes = [
        Route("/runs/{run}", _command, methods=["POST"]),
        *(Route(path, showing(page)) for path, page in PAGES.items()),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
    ]
    return Starlette(routes=routes, middleware=[Middleware(Gate, url)])


async def _changes(drawn: Callable[[], str], is_wanted: Callable[[], bool]) -> AsyncIterator[str]:
    """Each event lists the page's sections, with null for one that is as it was."""
    before: dict[int, str] = {}
    sent_at = 0.0
    while is_wanted():
        began, now = time.monotonic(), dict(enumerate(drawn().split(CUT)))
        rest = IDLE_SHARE * (time.monotonic() - began)
        if now != before or began - sent_at > QUIET_SECONDS:
            changed = [None if before.get(number) == part else part for number, part in now.items()]
            yield f"data: {json.dumps(changed)}\n\n"
            before, sent_at = now, began
        await asyncio.sleep(max(GLANCE_SECONDS, rest))


async def _command(request: Request) -> Response:
    if not has_token(request):
        return _refusal(NO_TOKEN.problem, 401)
    try:
        said = await run_in_threadpool(commands.obey, request.path_params["run"], await _order(request))
    except TowpathError as error:
        return _refusal(error.problem, 400 if isinstance(error, BadInput) else 409)
    except OSError as error:
        return _refusal(_of_the_machine(error), 500)
    return JSONResponse({"version": 1, "said": said})


async def _order(request: Request) -> commands.Order:
    body, fix = b"", "Send it as the dashboard does."
    async for chunk in request.stream():
        if len(body := body + chunk) > LARGEST_ORDER:
            raise BadInput("bad_usage", f"A request may have {LARGEST_ORDER:,} bytes.", fix=fix)
    try:
        return msgspec.json.decode(body, type=commands.Order)
    except ValueError as error:
        raise BadInput("bad_usage", f"The request cannot be read: {error}.", fix=fix) from error


def _of_the_machine(error: OSError) -> Problem:
    return Refused("system_error", str(error), fix="Mend that, and try again.").problem


def _refusal(problem: Problem, status: int) -> Response:
    return JSONResponse({"version": 1, "error": msgspec.to_builtins(problem)}, status)
