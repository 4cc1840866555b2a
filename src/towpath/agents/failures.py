"""Sorting the errors that a program reports. What a model says never comes here."""

import re

from towpath.model.turns import Failure, FailureKind

STATUSES: dict[int, FailureKind] = {
    401: "login",
    402: "limit",
    403: "login",
    408: "server",
    413: "overflow",
    429: "limit",
    **dict.fromkeys(range(500, 600), "server"),
}
STATUS = re.compile(r'(?:\bstatus:?|"code":) ?(\d{3})\b')
PHRASES: dict[FailureKind, str] = {
    "overflow": r"context (window|length)|too long|input token count|ContextOverflow",
    "limit": r"(usage|rate|hour|weekly).?limit|too many requests|quota|credit balance|out of credits",
    "login": r"unauthorized|authenticat|api.?key|log(ged)? ?in\b|sign in|refresh token|ProviderAuth"
    r"|missing environment variable",
    "server": r"high demand|overloaded|at capacity|server error|unavailable|gateway|disconnected|connect"
    r"|timed out|fetch failed|error sending request",
}


def classify(message: str, status: int | None = None) -> Failure:
    message = message[:2000]
    if status is None and (found := STATUS.search(message)):
        status = int(found[1])
    by_phrase = (kind for kind, pattern in PHRASES.items() if re.search(pattern, message, re.IGNORECASE))
    return Failure(STATUSES.get(status or 0) or next(by_phrase, "crash"), message)
