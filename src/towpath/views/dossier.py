"""From a run's journal to its dossier. Of the config, only the checks' commands get through."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from towpath.engine.deferrals import undeferred
from towpath.engine.ledger import Ledger
from towpath.model.config import checks_among
from towpath.model.dossier import FORMAT, Case, Dossier, Ruling, Span, Step
from towpath.model.events import CheckEnded, RunEvent, TurnStarted
from towpath.model.evidence import Entry, Receipt
from towpath.model.money import Tally
from towpath.model.secrets import masked
from towpath.model.state import Asked, State
from towpath.views import one_line
from towpath.views.decisions import not_by_the_owner
from towpath.views.final_review import reviews_of
from towpath.views.plan_review import reviews_in_brief


def dossier_of(ledger: Ledger, unstopped: str = "unfinished") -> Dossier:
    """`unstopped` is what to call a run that is still going, as one is while it ships."""
    state, started = ledger.state, ledger.state.started
    steps, commands = tuple(_step(ledger, entry) for entry in state.entries), state.commands
    return Dossier(
        format=FORMAT,
        run=state.id,
        goal=one_line(_goal(state), 2000),
        state=state.stop.state if state.stop else unstopped,
        stopped_by=masked(state.stop.problem.message) if state.stop and state.stop.problem else None,
        started_at=state.started_at,
        base=started.base,
        base_tree=ledger.repo.tree_of(started.base),
        base_name=started.base_name,
        branch=started.branch,
        under_review=started.under_review,
        checks=checks_among(commands),
        install=None if "install" in state.config.commands else commands.get("install"),
        steps=steps,
        cases={name: case for name, case in cases_of(state) if _is_here(state, name)},
        receipts=_receipts(state, steps),
        on_base=state.base.receipts if state.base else {},
        already_failing=state.base.failing if state.base else (),
        flaky=tuple(sorted(state.flaky)),
        rulings=tuple(_ruling(state, asked) for asked in state.decisions.values() if _bears_on(state, asked)),
        spent=state.accounts.spent,
        budget_usd=float(state.ceiling),
        spans=tuple(spans_of(state, ledger.open_journal().unread())),
        stamp=replace(stamp, command=None) if (stamp := state.config.ship.stamp) else None,
        reviews=() if state.repo else tuple(reviews_of(state)),
        archives=() if state.repo else tuple(archive.seal for archive in state.archives.values()),
        plan_reviews=() if state.repo else tuple(map(masked, reviews_in_brief(state))),
        earlier=tuple(state.program.records),
        unbuilt=tuple(draft.path for draft in undeferred(state)),
        deferred=tuple(draft.path for draft in state.loop.drafts if draft not in undeferred(state)),
    )


def _goal(state: State) -> str:
    """A branch that holds one milestone is named for it."""
    here = [stage for stage in state.program.stages.values() if stage.branch == state.started.branch]
    return f"{here[0].milestone.title}: {here[0].milestone.goal}" if len(here) == 1 else state.started.goal


def _is_here(state: State, task: str) -> bool:
    """It belongs neither to another repository nor to an earlier branch."""
    if task in state.program.left_behind:
        return any(entry.task == task for entry in state.entries)
    return state.owns(task)


def _step(ledger: Ledger, entry: Entry) -> Step:
    checked = ledger.state.receipts(entry.receipts or ())  # They know the tree, which saves asking git.
    tree = checked[0].tree if checked else ledger.repo.tree_of(entry.commit)
    return Step(entry.commit, tree, entry.task, entry.receipts, entry.kind, entry.source)


def cases_of(state: State) -> Iterator[tuple[str, Case]]:
    for name, (status, reason) in state.standings().items():
        its, spent = state.tasks[name], state.accounts.by_task.get(name, Tally())
        faults = () if status == "landed" else its.faults
        case = Case(
            its.task.title, status, reason, its.attempts, its.task.review, spent, its.evidence, faults
        )
        yield name, case


def _receipts(state: State, steps: tuple[Step, ...]) -> dict[str, Receipt]:
    """Those that are cited, their repeats, and all on the head or beneath its stamp."""
    evidence = (its.evidence for its in state.tasks.values() if its.evidence and _is_here(state, its.id))
    reviews = [] if state.sides else reviews_of(state)
    cited = state.receipts(
        [
            *(state.base.receipts.values() if state.base else ()),
            *(key for step in steps for key in step.receipts or ()),
            *(key for each in evidence for key in each.receipts),
            *(key for review in reviews for result in review.results for key in result.receipts),
        ]
    )
    trials = {(receipt.tree, receipt.command) for receipt in cited}
    heads = {step.tree for step in steps[-2 if steps and steps[-1].kind == "stamp" else -1 :]}
    every = state.receipts(state.checks)
    trials |= {(r.tree, r.command) for r in every if r.name.startswith("paid:") and not state.repo}
    return {r.key: r for r in every if r.tree in heads or (r.tree, r.command) in trials}


def _bears_on(state: State, asked: Asked) -> bool:
    """What a task asked stays out of the record of another repository, which others may read."""
    task = asked.decision.task
    return not asked.superseded and (task not in state.tasks or state.owns(task))


def _ruling(state: State, asked: Asked) -> Ruling:
    decision, answer = asked.decision, asked.answer
    words, by = (answer.words(decision), answer.by) if answer else (None, None)
    unconfirmed = not_by_the_owner(state.id, asked) is not None
    return Ruling(asked.id, decision.question, decision.task, words, by, unconfirmed)


def spans_of(state: State, events: Iterable[tuple[RunEvent, float]]) -> Iterator[Span]:
    for event, at in events:
        now = at - state.started_at
        if isinstance(event, TurnStarted) and (ended := state.accounts.ended.get(event.key)):
            outcome = (
                ended.report.failure.kind if ended.report.failure else str(Tally.of([ended.report.usage]))
            )
            yield Span("turn", event.role, event.task, round(now, 3), round(ended.seconds, 3), outcome)
        elif isinstance(event, CheckEnded) and now >= (receipt := event.receipt).seconds:
            outcome = receipt.incomplete or f"exit {receipt.status}"
            start = round(now - receipt.seconds, 3)
            yield Span("check", receipt.name, event.task, start, receipt.seconds, outcome)
