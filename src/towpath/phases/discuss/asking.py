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
from towpath.engine.budget import LEAST_SLICE
from towpath.engine.driver import Driver
from towpath.engine.ledger import DECODER, Ledger
from towpath.engine.run import Run
from towpath.engine.turns import Role, Turn, take
from towpath.journal import Journal
from towpath.model import digest
from towpath.model.discussion import HOLD, TURNS, Advice, Discussed
from towpath.model.errors import BadInput, Failed, Refused
from towpath.model.events import RunResumed, RunStopped
from towpath.model.paid import MoneyHeld
from towpath.model.state import State
from towpath.phases.conduct import open_run
from towpath.phases.discuss.record import record_of
from towpath.phases.discuss.transcript import publish, transcript
from towpath.phases.gates import refusal
from towpath.phases.quoting import Sources
from towpath.workspaces import Pool

ADVISER = Role("adviser", Advice)
LONGEST_QUESTION = 20_000
GREATEST_SHARE = 0.5
"""Of what the run has left, so that it can go on meanwhile."""


def ask(ledger: Ledger, question: str, follows: str | None) -> Discussed:
    state, exchanges = ledger.state, ledger.state.discussion.exchanges
    ledger.project.require_owner()
    if not 0 < len(question) <= LONGEST_QUESTION:
        message = f"A question has 1 to {LONGEST_QUESTION:,} characters; this has {len(question):,}."
        raise BadInput("bad_question", message, fix='towpath ask "QUESTION"')
    thread = state.discussion.thread_of(follows) if follows else []
    if state.config.agents[state.config.agent_for(ADVISER.name)].kind == "host":
        message = "The adviser of this run is its host, which can read the record itself."
        raise Refused("host_is_adviser", message, fix=f"towpath report {ledger.id}")
    aside = _aside(ledger)
    if aside.is_driven:
        message = f"Another question about run {ledger.id} is being answered."
        raise Refused("ask_busy", message, fix="Ask again once it has its answer.")
    with aside.driving():
        _charge(ledger, aside)
        name = f"q{len(exchanges) + 1}"
        aside.record(RunResumed(__version__, state.config, _reserve(ledger, aside.state)))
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
    return state.started.is_planned and not state.cancelled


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


def _reserve(ledger: Ledger, aside: State) -> dict[str, float]:
    """Hold money that nothing else has reserved. Gives the limits that keep the question to it."""
    with ledger.exclusive() as state:
        accounts, own, tokens = state.accounts, aside.accounts.spent, state.config.limits.tokens
        free = accounts.unreserved(state.ceiling) + accounts.held.get(HOLD, 0)
        usd = round(min(free, GREATEST_SHARE * (state.ceiling - accounts.spent.usd)), 6)
        if usd < LEAST_SLICE or (tokens and accounts.spent.tokens >= tokens):
            raise _unpaid(state)
        ledger.record(MoneyHeld(HOLD, usd))
    limits = {"usd": own.usd + usd, "parallel": 1}
    return limits | ({"tokens": own.tokens + tokens - accounts.spent.tokens} if tokens else {})


def _charge(ledger: Ledger, aside: Ledger) -> None:
    """Each turn enters the run already ended, so that no driver takes it for one to follow."""
    accounts = aside.state.accounts
    with ledger.exclusive() as state:
        for key in [key for key in accounts.ended if key not in state.accounts.ended]:
            ledger.record(accounts.started[key], accounts.ended[key])
        if state.accounts.held.get(HOLD) and not accounts.reserved:
            ledger.record(MoneyHeld(HOLD, 0))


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
    accounts = state.accounts
    message = f"The run has spent {accounts.spent}, and its limits leave too little for an answer."
    fix = f"towpath resume {state.id} --budget {2 * max(accounts.spent.usd, state.ceiling):g}"
    if accounts.reserved:
        message += f" Its live turns have reserved ${sum(accounts.reserved.values()):.2f}."
        fix = "Ask again once one of them has ended."
    return Refused("budget_reached", message, fix=fix)
