"""One request at a time, through `gh api`. A list is read to its last page, or not at all."""

import os
import re
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec

from towpath.git.program import without_repository
from towpath.model.errors import Refused

T = TypeVar("T")

DEADLINE_SECONDS = 60
MOST_PAGES = 100
QUIET = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}
DECORATING = ("CLICOLOR_FORCE", "GH_FORCE_TTY")
RESPONSE = re.compile(rb"HTTP/\S+ (\d{3})(.*?)\r?\n\r?\n(.*)", re.DOTALL)
NEXT_PAGE = re.compile(r'(?im)^link:.*<[^>?]*\?([^>]*)>; rel="next"')
NOT_LOGGED_IN = 4


class GitHubError(Refused):
    """There is no answer to rely on. `status` is 0 if none came at all."""

    def __init__(self, code: str, message: str, *, fix: str, status: int = 0) -> None:
        super().__init__(code, message, fix=fix)
        self.status = status

    @property
    def is_passing(self) -> bool:
        """Whether the same request may work later, with nothing mended."""
        return self.problem.code in ("github_unavailable", "github_limited")


@dataclass(frozen=True)
class Api:
    host: str
    on_call: Callable[[str], object] = str
    """Told of each request before it is made."""

    def get(self, path: str, shape: type[T]) -> T:
        return _shaped(path, self.request("GET", path)[1], shape)

    def send(self, method: str, path: str, fields: Mapping[str, Any], shape: type[T]) -> T:
        return _shaped(path, self.request(method, path, fields)[1], shape)

    def pages(self, path: str, shape: type[T], within: str | None = None) -> list[T]:
        """`within` names the list, where a page is an object."""
        place, _, query = path.partition("?")
        query = f"{query}&per_page=100".lstrip("&")
        items: list[T] = []
        for _page in range(MOST_PAGES):
            headers, body = self.request("GET", f"{place}?{query}")
            if within:
                body = bytes(_shaped(path, body, dict[str, msgspec.Raw]).get(within, b""))
            items += (_shaped(path, bytes(item), shape) for item in _shaped(path, body, list[msgspec.Raw]))
            if not (following := NEXT_PAGE.search(headers)):
                return items
            query = following[1]
        raise incomplete(f"{place} has more than {MOST_PAGES} pages.")

    def request(self, method: str, path: str, fields: Mapping[str, Any] | None = None) -> tuple[str, bytes]:
        """The headers and body of a success."""
        call = f"{method} {self.host}/{path}"
        self.on_call(call)
        done = self._gh(call, "--method", method, path, body=msgspec.json.encode(fields) if fields else b"")
        response = RESPONSE.match(done.stdout)
        status, headers = (int(response[1]), response[2].decode(errors="replace")) if response else (0, "")
        if response and done.returncode == 0:
            return headers, response[3]
        said = done.stderr.decode(errors="replace").strip().removeprefix("gh: ")
        message = f"{call} failed: {said[:500]}{_details(response[3]) if response else ''}"
        if status == 401 or done.returncode == NOT_LOGGED_IN:
            code, fix = "github_login", f"gh auth login --hostname {self.host}"
        elif status == 429 or re.search(r"(?im)^(x-ratelimit-remaining: 0\s*$|retry-after:)", headers):
            code, fix = "github_limited", "Try again once `gh api rate_limit` shows room."
        elif status == 0 or status >= 500:
            code, fix = "github_unavailable", "Try again once `gh api rate_limit` answers."
        else:
            code, fix = "github_refused", "`gh auth status` shows who you are, and what your token allows."
        raise GitHubError(code, message, fix=fix, status=status)

    def _gh(self, call: str, *args: str, body: bytes) -> subprocess.CompletedProcess[bytes]:
        env = {k: v for k, v in without_repository(os.environ).items() if k not in DECORATING} | QUIET
        argv = ["gh", "api", "--include", "--hostname", self.host, *args, *["--input", "-"] * bool(body)]
        try:
            return subprocess.run(
                argv,
                cwd="/",
                env=env,
                input=body,
                capture_output=True,
                start_new_session=True,
                timeout=DEADLINE_SECONDS,
            )
        except FileNotFoundError as error:
            fix = "Install GitHub's `gh` program, then `gh auth login`."
            raise GitHubError("gh_missing", "`gh` is not on PATH.", fix=fix) from error
        except subprocess.TimeoutExpired as error:
            message = f"{call} had no answer within {DEADLINE_SECONDS} s."
            fix = "Try again once `gh api rate_limit` answers."
            raise GitHubError("github_unavailable", message, fix=fix) from error


def incomplete(cause: str) -> GitHubError:
    return GitHubError("github_incomplete", cause, fix="Look at it on GitHub, then try again.")


def _shaped(path: str, body: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=shape)
    except msgspec.DecodeError as error:
        raise incomplete(f"GitHub's answer to {path} could not be read: {error}.") from error


def _details(body: bytes) -> str:
    """What a "Validation Failed" is about, which `gh` leaves out."""
    try:
        errors = msgspec.json.decode(body)["errors"]
        return "".join(f" {error['message']}" for error in errors if "code" in error)[:500]
    except (msgspec.DecodeError, KeyError, TypeError):
        return ""
