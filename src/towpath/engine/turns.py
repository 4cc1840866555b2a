"""A turn: one question to an agent, asked again as often as recovery allows, with a typed result."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from typing import Any, Generic, TypeVar

import msgspec

from towpath.engine.invocations import invoke
from towpath.engine.recovery import Recovery
from towpath.engine.run import Halt, Run
from towpath.engine.siblings import siblings_for, told_of
from towpath.model.config import Command
from towpath.model.errors import BadInput
from towpath.model.events import TurnEnded
from towpath.model.jobs import TurnJob
from towpath.model.turns import Conversation, Failure
from towpath.project.files import convert

T = TypeVar("T")

GOING_ON = "\n\nAn earlier try at this was cut short. Whatever it did is in your workspace: go on from there."
CORRECTION = "\n\nYour last result was refused: {}\nGive the whole result again, corrected."
WITHHELD = "\n\nThe guards refused your last try, and its work was dropped: {}\nDo it again, without that."
ADDENDA = {"malformed": CORRECTION, "guard": WITHHELD}


@dataclass(frozen=True)
class Role(Generic[T]):
    name: str
    result: type[T]
    optional: T | None = None
    """What stands in for a result that need not be given."""


@dataclass(frozen=True)
class Turn(Generic[T]):
    key: str
    role: Role[T]
    prompt: Callable[[], str]
    commit: str
    task: str | None = None
    attempt: int = 1
    agent: str | None = None
    """By default, the role's."""
    save_to: str | None = None
    """The ref that keeps its work. With none, it can only read."""
    commands: dict[str, Command] = field(default_factory=dict)
    thread: str | None = None
    conversation: tuple[str, Conversation] | None = None
    """The one to continue, with the agent that held it."""
    gate: Callable[[T], str | None] = lambda _: None
    """Says what is wrong with a well-formed result."""

    def gated(self, gate: Callable[[T], str | None]) -> "Turn[T]":
        return replace(self, gate=gate)


@dataclass(frozen=True)
class Reply(Generic[T]):
    result: T | None
    failure: Failure | None
    """With a result as well, that result failed its gate."""
    commit: str
    agent: str
    model: str | None
    conversation: Conversation | None
    denials: tuple[str, ...]


async def take(run: Run, turn: Turn[T]) -> Reply[T]:
    accounts, recovery, addendum = run.state.accounts, Recovery(), ""
    agent = turn.agent or run.config.agent_for(turn.role.name)
    began_at, denials = turn.commit, tuple[str, ...]()
    for number in count():
        key = f"{turn.key}#{number}"
        is_news = key not in accounts.ended or key in run.turns
        if is_news:
            with _halting_on_a_bad_prompt(run):
                job_for = partial(_job, run, turn, key, addendum)
                await invoke(run, key, turn.role.name, turn.task, agent, job_for)
        started, ended = accounts.started[key], accounts.ended[key]
        result, failure = _read(turn, ended)
        report, denials = ended.report, (*denials, *ended.report.denials)
        reply = Reply(
            result, failure, ended.commit, started.agent, report.model, report.conversation, denials
        )
        if not failure or (failure.kind == "timeout" and ended.commit != began_at):
            return reply

        circumstances = (started.agent, ended.commit, turn.conversation is None)
        # The owner's `retry` clears the count. For a turn that writes it does so with a new key.
        counts = turn.save_to or started.generation == run.state.generation(turn.task)
        if counts and not recovery.may_retry(failure, circumstances):
            return reply
        if is_news:
            await _recover(run, started.agent, failure, recovery.pause(failure))
        addendum = ADDENDA.get(failure.kind, GOING_ON).format(failure.detail)
        is_spoilt = failure.kind == "overflow" or (failure.kind == "crash" and turn.conversation)
        held = (started.agent, report.conversation) if report.conversation else None
        turn = replace(turn, commit=ended.commit, conversation=None if is_spoilt else held)
    raise AssertionError("unreachable")


@contextmanager
def _halting_on_a_bad_prompt(run: Run) -> Iterator[None]:
    """That is no fault of the task's."""
    try:
        yield
    except BadInput as error:
        if error.problem.code != "bad_prompt":
            raise
        raise Halt("prompt_failed", str(error), fix=f"Mend it, then `towpath resume {run.id}`.") from error


def _job(run: Run, turn: Turn[Any], key: str, addendum: str, agent: str, usd: float) -> TurnJob:
    held_by, conversation = turn.conversation or (agent, None)
    siblings = siblings_for(run.ledger, turn.commit, turn.task)
    return TurnJob(
        key=key,
        role=turn.role.name,
        agent=run.config.agents[agent],
        prompt=turn.prompt() + told_of(run.state, siblings) + addendum,
        schema=msgspec.json.schema(turn.role.result),
        commit=turn.commit,
        trusted=run.state.started.base,
        branch=run.state.started.branch,
        usd=usd,
        seconds=run.limits.turn_seconds,
        thread=f"{turn.thread or turn.key}/{agent}",
        save_to=turn.save_to,
        commands=turn.commands,
        task=turn.task,
        attempt=turn.attempt,
        repo=run.state.repo,
        siblings=siblings,
        conversation=conversation if held_by == agent else None,
    )


def _read(turn: Turn[T], ended: TurnEnded) -> tuple[T | None, Failure | None]:
    report = ended.report
    if report.failure:
        return None, report.failure
    if report.result is None:
        optional = turn.role.optional
        return optional, None if optional else Failure("malformed", "there was none.")
    try:
        result = convert(report.result, turn.role.result, "the result")
    except BadInput as error:
        return None, Failure("malformed", f"{error.problem.message} {error.problem.fix}")
    fault = turn.gate(result)
    return result, Failure("malformed", fault) if fault else None


async def _recover(run: Run, agent: str, failure: Failure, pause: float) -> None:
    run.require_room()
    if failure.kind == "login":
        fix = f"Log in to {agent} again or mend its key, then `towpath resume {run.id}`."
        raise Halt("login_refused", f"The login of the agent {agent} was refused: {failure.detail}", fix=fix)
    await asyncio.sleep(pause)
