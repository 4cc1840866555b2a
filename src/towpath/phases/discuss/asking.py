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
from towpath.model.discussion import TURNS, Advice, Discussed
from towpath.model.errors import BadInput, Failed, Refused
from towpath.model.events import RunResumed, RunStopped
from towpath.model.state import State
from towpath.phases.conduct import open_run
from towpath.phases.discuss.record import record_of
from towpath.phases.discuss.transcript import publish, transcript
from towpath.phases.gates import refusal
from towpath.phases.quoting import Sources
from towpath.workspaces import Pool

ADVISER = Role("adviser", Advice)
LONGEST_QUESTION = 20_000
SHARE_OF_A_BUSY_RUN = 0.1
"""Live turns reserve all that is left, and seldom use it."""


def ask(ledger: Ledger, question: str, follows: str | None) -> Discussed:
    state, exchanges = ledger.state, ledger.state.discussion.exchanges
    ledger.project.require_owner()
    if not 0 < len(question) <= LONGEST_QUESTION:
        message = f"A question has 1 to {LONGEST_QUESTION:,} characters; this has {len(question):,}."
        raise BadInput("bad_question", message, fix='towpath ask "QUESTION"')
    thread = state.discussion.thread_of(follows) if follows else []
    aside = _aside(ledger)
    if aside.is_driven:
        message = f"Another question about run {ledger.id} is being answered."
        raise Refused("ask_busy", message, fix="Ask again once it has its answer.")
    with aside.driving():
        _charge(ledger, aside)
        name = f"q{len(exchanges) + 1}"
        aside.record(RunResumed(__version__, state.config, _allowance(state, aside.state)))
        answer = partial(_answer, ledger, name, thread, question)
        try:
            stop = asyncio.run(Driver(open_run(aside), answer, wait=False).drive())
        finally:
            _charge(ledger, aside)
            Pool(ledger.repo, aside.project.workspaces).remove_free()
    if name not in exchanges:
        raise _why_not(state, stop)
    return exchanges[name]


async def _answer(ledger: Ledger, name: str, earlier: list[Discussed], question: str, run: Run) -> None:
    state, discussion = ledger.state, ledger.state.discussion
    if name in discussion.exchanges:
        return
    record, commit = record_of(ledger), state.started.under_review or state.tip
    sources, thread = Sources(ledger.repo, commit, record), earlier[0].id if earlier else name
    said = transcript(discussion, earlier)
    prompt = partial(prompts.render, "adviser", record=record, thread=said, question=question)
    turn = Turn(f"{TURNS}{digest(name, thread, question, commit)}", ADVISER, prompt, commit)
    reply = await take(run, turn.gated(lambda advice: refusal(_faults(advice, sources))))
    if (advice := reply.result) is None or reply.failure:
        raise Failed("no_answer", f"The adviser gave no usable answer. {reply.failure}", fix="Ask again.")
    cited = tuple(map(sources.cite, advice.citations))
    _charge(ledger, run.ledger)
    change = advice.change if _can_change(state) else None
    with nullcontext() if state.cancelled else ledger.commanding():
        ledger.record(Discussed(name, thread, question, advice.answer, commit, cited, change))
        publish(ledger)


def _can_change(state: State) -> bool:
    """Elsewhere no gate is ahead, and a change would be pending for ever."""
    return state.started.kind in ("build", "plan") and not (state.cancelled or state.started.under_review)


def _faults(advice: Advice, sources: Sources) -> Iterator[str]:
    yield from sources.faults(advice.citations)
    if not advice.answer.strip():
        yield "The answer is blank."
    if not advice.citations and not advice.unknown:
        yield "It cites nothing. Cite the record or the code, or set `unknown`."
    if advice.change and not (advice.change.title.strip() and advice.change.brief.strip()):
        yield "The change needs a title and a brief."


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
