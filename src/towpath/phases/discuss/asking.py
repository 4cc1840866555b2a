"""Take the adviser's turn beside a run, whatever the run is doing.

The turn has a journal, a lock and workspaces of its own, so that it and the run's driver never stop each
other. The run's journal gets only what it cost and what it said.
"""

import asyncio
import os
from collections.abc import Iterator
from contextlib import nullcontext
from copy import copy
from functools import partial

from towpath import __version__, prompts
from towpath.engine.driver import Driver
from towpath.engine.ledger import DECODER, Ledger
from towpath.engine.run import Run
from towpath.engine.turns import Role, Turn, take
from towpath.journal import Journal
from towpath.model import digest
from towpath.model.discussion import DOCUMENT, TURNS, Advice, Cited, Discussed
from towpath.model.errors import BadInput, Failed, Refused
from towpath.model.events import RunResumed, RunStopped
from towpath.model.state import State
from towpath.phases.conduct import open_run
from towpath.phases.discuss.transcript import publish, transcript
from towpath.phases.quoting import Sources
from towpath.views.summary import summary
from towpath.workspaces import Pool

ADVISER = Role("adviser", Advice)
LONGEST_QUESTION = 20_000
LONGEST_RECORD = 200_000
SHARE_OF_A_BUSY_RUN = 0.1
"""Live turns reserve all that is left, and seldom use it."""


def ask(ledger: Ledger, question: str, follows: str | None) -> Discussed:
    state, exchanges = ledger.state, ledger.state.discussion.exchanges
    ledger.project.require_owner()
    if not 0 < len(question) <= LONGEST_QUESTION:
        message = f"A question has 1 to {LONGEST_QUESTION:,} characters; this has {len(question):,}."
        raise BadInput("bad_question", message, fix='towpath ask "QUESTION"')
    if follows and follows not in exchanges:
        message = f"Run {ledger.id} has no question {follows!r}."
        raise BadInput("bad_question", message, fix=f"towpath ask --run {ledger.id}")
    aside = _aside(ledger)
    if aside.is_driven:
        message = f"Another question about run {ledger.id} is being answered."
        raise Refused("ask_busy", message, fix="Ask again once it has its answer.")
    with aside.driving():
        _charge(ledger, aside)
        name, known = f"q{len(exchanges) + 1}", len(exchanges)
        aside.record(RunResumed(__version__, state.config, _allowance(state, aside.state)))
        answer = partial(_answer, ledger, name, exchanges[follows].thread if follows else name, question)
        try:
            stop = asyncio.run(Driver(open_run(aside), answer, wait=False).drive())
        finally:
            _charge(ledger, aside)
            Pool(ledger.repo, aside.project.workspaces).remove_free()
    if len(exchanges) == known:
        raise _why_not(state, stop)
    return exchanges[name]


async def _answer(ledger: Ledger, name: str, thread: str, question: str, run: Run) -> None:
    state, discussion = ledger.state, ledger.state.discussion
    if name in discussion.exchanges:
        return
    record, commit = _record(ledger), state.started.under_review or state.tip
    sources = Sources(ledger.repo, commit, record)
    earlier = transcript(
        discussion, (each for each in discussion.exchanges.values() if each.thread == thread)
    )
    prompt = partial(prompts.render, "adviser", record=record, thread=earlier, question=question)
    turn = Turn(f"{TURNS}{digest(name, thread, question, commit)}", ADVISER, prompt, commit)
    reply = await take(run, turn.gated(lambda advice: " ".join(_faults(advice, sources)) or None))
    if (advice := reply.result) is None or reply.failure:
        raise Failed("no_answer", f"The adviser gave no usable answer. {reply.failure}", fix="Ask again.")
    cited = (Cited(each.path, sources.line(each.path, each.quote), each.quote) for each in advice.citations)
    _charge(ledger, run.ledger)
    with nullcontext() if state.cancelled else ledger.commanding():
        ledger.record(Discussed(name, thread, question, advice.answer, commit, tuple(cited), advice.change))
        publish(ledger)


def _faults(advice: Advice, sources: Sources) -> Iterator[str]:
    yield from sources.faults(advice.citations)
    if not advice.answer.strip():
        yield "The answer is blank."
    if not advice.citations and not advice.unknown:
        yield "It cites nothing. Cite the record or the code, or set `unknown`."
    if advice.change and not (advice.change.title.strip() and advice.change.brief.strip()):
        yield "The change needs a title and a brief."


def _record(ledger: Ledger) -> dict[str, str]:
    """By the names that citations use. A long part is cut short, and says so."""
    state, blobs = ledger.state, ledger.project.blobs
    written = (each for each in state.documents.values() if each.name != DOCUMENT)
    answered = ((a.id, a.decision, a.answer) for a in state.decisions.values() if a.answer)
    parts = {
        "goal": state.started.goal,
        **{each.name: blobs.read(each.text).decode(errors="replace") for each in written},
        "tasks": "\n\n".join(f"{p.id}: {p.task.title}\n{p.task.brief}" for p in state.tasks.values()),
        "answers": "\n".join(f"{name}: {d.question} {a.words(d)} (by {a.by})" for name, d, a in answered),
        "status": "\n".join(summary(state, ledger.run_state)),
    }
    room = LONGEST_RECORD // len(parts)
    return {
        f"run:{name}": text[:room] + "\n[cut short]" * (len(text) > room)
        for name, text in parts.items()
        if text
    }


def _aside(ledger: Ledger) -> Ledger:
    """Its folder ends in the run's id, by which its agent is known as one of the run's own."""
    project, place = copy(ledger.project), f"{ledger.id}/asking/{ledger.id}"
    project.workspaces = project.workspaces / "ask"
    directory = project.run_directory(place)
    with ledger.exclusive():
        if not (directory / "wake").exists():
            directory.mkdir(parents=True, exist_ok=True)
            Journal(directory / "journal.db", DECODER).append([ledger.state.started])
            os.mkfifo(directory / "wake", 0o600)
    aside = Ledger(project, place)
    aside.id = ledger.id
    return aside


def _allowance(state: State, aside: State) -> dict[str, float]:
    """The limits under which the questions can spend only what the run has left."""
    spent, own = state.accounts.spent, aside.accounts.spent
    left = max(state.accounts.unreserved(state.ceiling), SHARE_OF_A_BUSY_RUN * (state.ceiling - spent.usd))
    limits = {"usd": own.usd + left}
    if tokens := state.config.limits.tokens:
        if spent.tokens >= tokens:
            raise _unpaid(state)
        limits["tokens"] = own.tokens + tokens - spent.tokens
    return limits


def _charge(ledger: Ledger, aside: Ledger) -> None:
    """Each turn enters the run already ended, so that no driver takes it for one to follow."""
    accounts = aside.state.accounts
    with ledger.exclusive() as state:
        for key in [key for key in accounts.ended if key not in state.accounts.ended]:
            ledger.record(accounts.started[key], accounts.ended[key])


def _why_not(state: State, stop: RunStopped) -> BaseException:
    if not (problem := stop.problem):
        return KeyboardInterrupt()
    if problem.code in ("budget_reached", "token_ceiling"):
        return _unpaid(state)
    kind = Failed if stop.state == "failed" else Refused
    return kind(
        problem.code, problem.message, fix=problem.fix.replace(f"resume {state.id}", 'ask "QUESTION"')
    )


def _unpaid(state: State) -> Refused:
    message = f"The run has spent {state.accounts.spent}, and its limits leave too little for an answer."
    fix = f"towpath resume {state.id} --budget {2 * max(state.accounts.spent.usd, state.ceiling):g}"
    return Refused("budget_reached", message, fix=fix)
