"""The programs that carry a notice. They are the owner's, so they run in their checkout, unconfined."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec

from towpath.git.program import without_repository
from towpath.model.config import NoticeSettings
from towpath.model.errors import BadInput, Refused
from towpath.notices import apprise_job, telegram
from towpath.process import Spec
from towpath.runners.site import argv_of

SECONDS = 60
VARIABLE = re.compile(r"\$([A-Za-z_]\w*)")


def channels(settings: NoticeSettings, root: Path, run_directory: Path) -> dict[str, Spec]:
    found = _programs(settings, root)
    if settings.telegram:
        given = [msgspec.json.encode(settings.telegram).decode(), str(run_directory / telegram.FOLDER)]
        argv = [sys.executable, "-P", "-m", "towpath.notices.telegram_job", *given]
        found["telegram"] = Spec(argv, root, dict(os.environ), seconds=SECONDS, merge_output=True)
    return found


def _programs(settings: NoticeSettings, root: Path) -> dict[str, Spec]:
    env, found = without_repository(os.environ), {}
    if settings.command:
        found["command"] = Spec(argv_of(settings.command), root, env, seconds=SECONDS, merge_output=True)
    if settings.urls:
        argv = [sys.executable, "-I", apprise_job.__file__]
        urls = {apprise_job.URLS: json.dumps([_url(entry) for entry in settings.urls])}
        found["urls"] = Spec(argv, root, env | urls, seconds=SECONDS, merge_output=True)
    return found


def check(settings: NoticeSettings, root: Path) -> None:
    """Refuse now what would fail when nobody is watching. Nothing is sent."""
    for number, entry in enumerate(settings.urls, 1):
        if VARIABLE.fullmatch(entry) and not _url(entry):
            message = f"towpath.toml, notices.urls: entry {number} is {entry}, which is not set."
            raise BadInput("bad_notifier", message, fix=f"Export {entry[1:]}, or remove the entry.")
    if settings.telegram:
        telegram.Bot.of(settings.telegram)
    specs = _programs(settings, root)
    if (hook := specs.get("command")) and not _is_program(hook.argv[0], root):
        message = f"towpath.toml, notices.command: {hook.argv[0]!r:.80} was not found or is not executable."
        raise BadInput("bad_notifier", message, fix="Install it, or give its full path.")
    if job := specs.get("urls"):
        tried = subprocess.run([*job.argv, "check"], env=job.env, capture_output=True, text=True, check=False)
        if tried.returncode == apprise_job.NOT_INSTALLED:
            raise Refused(
                "notify_missing",
                "towpath.toml has notices.urls, and Towpath was installed without its notify extra.",
                fix="`pipx inject towpath apprise`, or `pip install apprise` in its virtual environment.",
            )
        if tried.returncode:
            fix = (
                "Write it as Apprise does, such as tgram://BOT_TOKEN/CHAT_ID; `apprise --details` lists them."
            )
            raise BadInput("bad_notifier", f"towpath.toml, notices.urls: {tried.stdout.strip()}.", fix=fix)


def _url(entry: str) -> str:
    named = VARIABLE.fullmatch(entry)
    return os.environ.get(named[1], "") if named else entry


def _is_program(name: str, root: Path) -> bool:
    return shutil.which(root / name if "/" in name else name) is not None
