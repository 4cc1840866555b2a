"""The dashboard's command."""

import os
import re
import sys
from importlib.util import find_spec

import click

from towpath.cli.output import json_option, progress, show
from towpath.model.errors import BadInput, Refused

PORT = 8697
URL = re.compile(
    r"(?:(https://[a-z0-9.-]+)(?::443)?|(http://[a-z0-9.-]+)(?::80)?|(https?://[a-z0-9.-]+:\d+))/?"
)
"""A browser leaves the usual port out of `Host` and `Origin`."""


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=PORT, help=f"On loopback. By default, {PORT}.")
@click.option("--url", metavar="URL", help="Where a proxy of yours offers it, as to your phone.")
@click.option("--link", is_flag=True, help="Only print the link that signs in to the one that is up.")
@click.option("--new-token", is_flag=True, help="Only replace the token, which signs every browser out.")
@click.option("--set-pin", is_flag=True, help="Only set or unlock the PIN for reserved decisions.")
@json_option
def serve(port: int, url: str | None, link: bool, new_token: bool, set_pin: bool) -> None:
    """Show every run on this machine in a browser, live."""
    from towpath.notices.address import address
    from towpath.web import keys, shelf

    if any(folder.name == os.environ.get("TOWPATH_RUN") for folder in shelf.folders()):
        message = "A run's own agents and checks cannot open the dashboard."
        raise Refused("own_agent", message, fix="Put a `question` in your result.")
    if set_pin:
        keys.set_pin(_typed_pin())
        show(lambda: {"pin": True}, lambda: ["The PIN is set."])
    elif new_token:
        keys.new_token()
        show(dict, lambda: ["Every browser is signed out. To sign in again: towpath serve --link"])
    elif link:
        if not (base := address()):
            raise Refused("dashboard_down", "The dashboard is not up.", fix="towpath serve")
        signing_in = f"{base}/?token={keys.token()}"
        show(lambda: {"url": signing_in}, lambda: [signing_in])
    else:
        _serve(port, url and _origin(url))


def _serve(port: int, url: str | None) -> None:
    if not (find_spec("starlette") and find_spec("uvicorn")):
        fix = "`pipx inject towpath starlette uvicorn`, or `pip install` them in its virtual environment."
        raise Refused("web_missing", "Towpath was installed without its web extra.", fix=fix)
    from towpath.web import keys, server

    def ready(local: str) -> None:
        token = keys.token()
        links = [f"{base}/?token={token}" for base in (local, url) if base]
        lines = ["The dashboard is up, until Ctrl-C. Whoever has this link can steer your runs:", "", *links]
        lines += ["", "To answer reserved decisions there: towpath serve --set-pin"] * (not keys.has_pin())
        show(lambda: {"url": links[-1], "address": local, "token": token}, lambda: lines)

    try:
        server.serve(port, url, ready, progress)
    except KeyboardInterrupt:
        progress("The dashboard has stopped. The runs go on.")


def _origin(url: str) -> str:
    if found := URL.fullmatch(url.strip().lower()):
        return next(filter(None, found.groups()))
    message = "--url takes a scheme and a host, with a port if it needs one, and no path."
    raise BadInput("bad_usage", message, fix="towpath serve --url https://HOST")


def _typed_pin() -> str:
    if sys.stdin is None or not sys.stdin.isatty():
        return sys.stdin.readline(1000).removeprefix("\ufeff") if sys.stdin else ""
    pin: str = click.prompt("New PIN", hide_input=True, confirmation_prompt=True, err=True)
    return pin
