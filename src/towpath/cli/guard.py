"""The commands that run guards in any repository. The hook comes through here, so nothing heavy is loaded."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from msgspec import to_builtins

from towpath.cli.output import json_option, show
from towpath.git import Repository
from towpath.guards import allowed, subject
from towpath.guards.hook import Hook
from towpath.guards.leaks import LEAK_GUARDS
from towpath.guards.standalone import run_guards
from towpath.model.errors import BadInput, Refused
from towpath.model.guards import NAMES, GuardResult, Name

MOST_SHOWN = 30

consent_option = click.option(
    "--trust",
    "consent",
    is_flag=True,
    help="Let `generated` run the commands that the repository declares.",
)


@click.group()
def guard() -> None:
    """Keep secrets and sealed files from leaving, with or without a run."""


@guard.command()
@click.option("--only", metavar="NAMES", multiple=True, help=f"Some of {', '.join(NAMES)}, with commas.")
@click.option("--range", "span", metavar="A..B", help="By default, HEAD and all its history.")
@click.option("--remote", metavar="NAME", help="Scan all that this remote lacks.")
@click.option("--staged", is_flag=True, help="Look at the index. This says nothing about a push.")
@click.option("--pre-push", is_flag=True, help="Take the arguments and the input of git's pre-push hook.")
@consent_option
@json_option
@click.argument("pushed_to", nargs=-1, metavar="[REMOTE URL]")
def run(
    only: tuple[str, ...],
    span: str | None,
    remote: str | None,
    staged: bool,
    pre_push: bool,
    consent: bool,
    pushed_to: tuple[str, ...],
) -> int:
    """Run guards on a range of commits, or on the index."""
    if staged + pre_push + (span is not None or remote is not None) > 1:
        raise click.UsageError("--staged and --pre-push each stand alone, without --range or --remote.")
    if pushed_to and not (pre_push and len(pushed_to) == 2):
        raise click.UsageError("Only --pre-push takes arguments, and then two. A range follows --range.")
    names, repo = _names(only) or NAMES, Repository.discover(Path.cwd())
    if pushed_to:
        chosen = subject.of_push(repo, pushed_to[1], map(os.fsdecode, sys.stdin.buffer))
    elif pre_push:
        chosen = subject.of_pre_commit(repo, os.environ)
    else:
        chosen = subject.of_index(repo) if staged else subject.of_range(repo, span or "HEAD", remote)
    results = run_guards(chosen, names, consent=consent)
    stops = any(result.stops for result in results)
    scope = "staged" if staged else "push" if chosen.destination else "range"
    show(lambda: {"scope": scope, "guards": to_builtins(results)}, lambda: _lines(results, staged))
    return int(stops)


@guard.command()
@click.argument("blobs", nargs=-1, metavar="[BLOB]...")
@click.option("--revoke", is_flag=True, help="Take the answer back.")
@json_option
def allow(blobs: tuple[str, ...], revoke: bool) -> None:
    """Declare that the keys in a blob (its id, or REV:PATH) are harmless. With none, list them."""
    repo = Repository.discover(Path.cwd())
    if blobs and os.environ.get("TOWPATH_RUN"):
        raise Refused(
            "own_agent", "A run's agents cannot allow a key.", fix="Put a `question` in your result."
        )
    (allowed.revoke if revoke else allowed.allow)(repo, [subject.object_named(repo, each) for each in blobs])
    listed = sorted(allowed.allowed(repo))
    show(lambda: {"allowed": listed}, lambda: [f"Allowed in this clone: {len(listed) or 'none'}.", *listed])


@guard.group()
def hook() -> None:
    """Run guards before every `git push`."""


@hook.command()
@click.option("--only", metavar="NAMES", multiple=True, help=f"By default, {','.join(LEAK_GUARDS)}.")
@consent_option
@json_option
def install(only: tuple[str, ...], consent: bool) -> None:
    """Add the guards to the pre-push hook, and keep what it does now."""
    names, found = _names(only) or LEAK_GUARDS, Hook(Repository.discover(Path.cwd()))
    if "generated" in names and not consent:
        message = "`generated` would run the repository's commands at every push."
        raise Refused("consent_needed", message, fix="If you trust them, add --trust.")
    found.install(names, consent=consent)
    _show_hook(found)


@hook.command()
@json_option
def status() -> None:
    """Say which guards a push would run."""
    _show_hook(Hook(Repository.discover(Path.cwd())))


@hook.command()
@json_option
def remove() -> None:
    """Leave the pre-push hook as it was before."""
    found = Hook(Repository.discover(Path.cwd()))
    found.remove()
    _show_hook(found)


def _names(options: tuple[str, ...]) -> tuple[Name, ...]:
    asked = {name.strip() for option in options for name in option.split(",")}
    for name in asked.difference(NAMES):
        raise BadInput("unknown_guard", f"No guard is named {name!r}.", fix=f"--only {','.join(NAMES)}")
    return tuple(name for name in NAMES if name in asked)


def _lines(results: list[GuardResult], staged: bool) -> Iterator[str]:
    for result in results:
        yield f"{result.name}: {result.result.replace('_', ' ')}"
        details = [
            *map(str, result.findings),
            *(f"{gap.cause}\n    Fix: {gap.fix}" for gap in result.gaps),
            *(f"already published: {finding}" for finding in result.published),
        ]
        yield from (f"  {line}" for line in details[:MOST_SHOWN])
        if len(details) > MOST_SHOWN:
            yield f"  and {len(details) - MOST_SHOWN} more, which --json lists"
    leaks = [result for result in results if result.name in LEAK_GUARDS]
    if any(result.findings for result in leaks) and not staged:
        yield "History is pushed too: take each finding out of the commit that added it (`git rebase -i`)."
    if any(result.published for result in leaks):
        yield "What is published cannot be called back. Revoke any key in it."
    keys = (
        each.blob for result in leaks if result.name == "secrets" for each in result.findings[:MOST_SHOWN]
    )
    if blobs := dict.fromkeys(blob[:12] for blob in keys if blob):
        yield f"If these are only test keys: towpath guard allow {' '.join(blobs)}"


def _show_hook(found: Hook) -> None:
    installed = found.installed()
    data: dict[str, Any] = {"installed": bool(installed), "path": str(found.path)}
    lines = ["No guard runs before a push."]
    if installed:
        works = os.access(installed.interpreter, os.X_OK)
        data |= {**to_builtins(installed), "works": works}
        lines = [f"Before a push, {found.path} runs: {', '.join(installed.guards)}."]
        if not works:
            lines += [
                f"{installed.interpreter} is gone, so every push fails. Run `towpath guard hook install`."
            ]
    show(lambda: data, lambda: lines)
