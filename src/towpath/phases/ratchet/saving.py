"""Save a recorded turn as a case."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from towpath.engine.ledger import Ledger
from towpath.engine.mail import question_of
from towpath.model.errors import BadInput
from towpath.model.jobs import TurnJob
from towpath.model.ratchet import Case
from towpath.phases.judges import JUDGES, SHOWN
from towpath.phases.ratchet.cases import FOLDER, faults, gather
from towpath.project.files import MAX_BYTES
from towpath.project.render import chosen


@dataclass(frozen=True)
class Heard:
    """A turn that was shown a case."""

    key: str
    role: str
    agent: str
    task: str | None
    verdict: str | None
    shown: Any


def heard(ledger: Ledger) -> list[Heard]:
    """In the order in which they began. Of a turn that was tried again, the last try."""
    state, tries = ledger.state, {question_of(key): key for key in ledger.state.accounts.started}
    turns = []
    for turn, key in tries.items():
        if (blob := state.recorded.get(SHOWN + turn)) and key in state.accounts.ended:
            started, verdict = state.accounts.started[key], None
            judge = JUDGES[started.role]
            shown = _read(ledger, msgspec.msgpack.decode(blob), judge.case)
            with suppress(msgspec.ValidationError):
                ruling = msgspec.convert(state.accounts.ended[key].report.result, judge.role.result)
                verdict = judge.verdict(shown, ruling)
            turns.append(Heard(key, started.role, started.agent, started.task, verdict, shown))
    return turns


def save(ledger: Ledger, turn: Heard, name: str, expect: tuple[str, ...], why: str) -> tuple[Path, list[str]]:
    """It rests on the run's base, which a clone has. Also gives the files that it leaves out, as not text."""
    job = _read(ledger, ledger.state.accounts.started[turn.key].job, TurnJob)
    if job.repo:
        message = f"That turn was in the repository {job.repo}, and a case rests on this one."
        raise BadInput("bad_turn", message, fix=f"towpath case --run {ledger.id}")
    repo, base = ledger.repo, ledger.state.started.base
    contents = {change.path: repo.read(job.commit, change.path) for change in repo.changes(base, job.commit)}
    files = {path: text for path, content in contents.items() if (text := _text(content)) is not None}
    deleted = tuple(path for path, content in contents.items() if content is None)
    right = expect or tuple(filter(None, [turn.verdict]))
    case = Case(
        name, right, chosen(turn.shown), "owner" if expect else "model", why, base, {}, files, deleted
    )
    for cause, fix in faults(case, turn.role):
        cause = cause if right else "the turn gave no verdict, so it needs --expect"
        raise BadInput("bad_cases", f"The case {name!r:.90}: {cause}.", fix=fix)
    written = {**chosen(case), "labelled_by": case.labelled_by}
    data = tomlkit.dumps(_legible({"role": turn.role, "case": [written]})).encode()
    if len(data) > MAX_BYTES:
        message = f"The case would be over the limit of {MAX_BYTES // 1_000_000} MB."
        raise BadInput("file_too_large", message, fix="Save a turn of a run that changed less.")
    path = repo.root / FOLDER / turn.role / f"{name}.toml"
    if path.exists() or name in {each.id for each in gather(repo.root, turn.role, ())}:
        raise BadInput("bad_cases", f"There is a case named {name!r}.", fix="Give another with --name NAME.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path, sorted(contents.keys() - files.keys() - set(deleted))


def _read(ledger: Ledger, blob: str, kind: type[Any]) -> Any:
    if not ledger.project.blobs.path(blob).exists():
        message = f"The prompts of run {ledger.id} have been freed."
        raise BadInput("bad_turn", message, fix="Save a turn of a later run: `towpath runs` lists them.")
    return msgspec.msgpack.decode(ledger.project.blobs.read(blob), type=kind)


def _text(content: bytes | None) -> str | None:
    with suppress(UnicodeDecodeError):
        return None if content is None or b"\0" in content else content.decode()
    return None


def _legible(value: Any) -> Any:
    """Text of several lines is written as several, wherever TOML gives it back unchanged."""
    if isinstance(value, dict):
        return {key: _legible(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_legible(each) for each in value]
    if (
        isinstance(value, str)
        and "\n" in value
        and value[0] != "\n"
        and value.replace("\n", "").isprintable()
    ):
        return tomlkit.string(value, multiline=True)
    return value
