"""Who may come in. There is no cookie: a browser would send one to every port, an agent's server too."""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from towpath.web import keys

LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
"""On any port, since a tunnel may choose its own."""
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self'; "
    "style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Gate:
    """Turns away a request that was meant for another host, or that another site made."""

    def __init__(self, app: ASGIApp, url: str | None) -> None:
        self.app, self.url = app, url

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        fault = self._fault(Headers(scope=scope))
        await (PlainTextResponse(fault, 403) if fault else self.app)(scope, receive, send_guarded)

    def _fault(self, headers: Headers) -> str | None:
        host = headers.get("host", "").lower()
        is_local = LOOPBACK.fullmatch(host)
        if not is_local and not (self.url and self.url.partition("://")[2] == host):
            return "The dashboard does not go by this name. To give it one: towpath serve --url URL"
        if headers.get("origin") not in (None, self.url, f"http://{host}" if is_local else None):
            return "Another site may not call the dashboard."
        return None


def has_token(request: Request) -> bool:
    """In a link, it only reads."""
    given = request.headers.get("authorization", "").removeprefix("Bearer ")
    if not given and request.method != "POST":
        given = request.query_params.get("token", "")
    return secrets.compare_digest(given.encode(), keys.token().encode())
