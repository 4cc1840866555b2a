"""What each event does to the state of a run.

One part handles it. Each part hands what is not its own to the next, and the commonest events come first.
"""

from collections.abc import Collection
from itertools import count

from msgspec.structs import replace

from towpath.model import discussion, milestones
from towpath.model import events as e
from towpath.model.actions import ActionEvent
from towpath.model.archive import Archived
from towpath.model.final_review import FinalEvent
from towpath.model.loops import LoopEvent
from towpath.model.paid import MoneyHeld
from towpath.model.plan_review import PlanReview, ReviewEvent
from towpath.model.program import AbandonAsked, ProgramEvent
from towpath.model.ratchet import RatchetEvent
from towpath.model.shipping import ShipEvent
from towpath.model.state import Asked, State
from towpath.model.tasks import Progress
from towpath.model.team import TeamEvent


def apply(state: State, event: e.RunEvent, at: float) -> None:
    if isinstance(event, e.NoticeSent):  # It may come days later, and is no part of the run's time.
        state.notified.add(event.key)
        return
    if not _is_talk(event):
        state.changed_at = at
    if isinstance(event, e.Elsewhere):
        state, event = state.line(event.repo), event.event
    elif isinstance(event, e.TaskLanded) and state.sides:
        state = state.line(state.tasks[event.task].task.repo)
    _job(state, event)
    for side in state.sides.values() if state.repo is None else ():
        side.hear(event)


def _is_talk(event: e.RunEvent) -> bool:
    """A question about a run is no part of its time."""
    match event:
        case e.TurnStarted() | e.TurnEnded():
            return event.key.startswith(discussion.TURNS)
        case e.Documented():
            return event.name == discussion.DOCUMENT
        case MoneyHeld():
            return event.check == discussion.HOLD
    return isinstance(event, discussion.Discussed)


def _run(state: State, event: e.RunEvent) -> None:
    match event:
        case e.Noted():
            state.notes[event] = None
        case e.Recorded():
            state.recorded[event.key] = event.value
        case e.Documented():
            state.documents[event.name] = event
        case e.BaseProved():
            state.base = event
            _close_gate(state, "setup")
        case e.PlanAdopted():
            _adopt(state, event)
        case e.TaskAdded(added=task):
            state.tasks[task.id] = Progress(task)
        case discussion.DiscussionEvent():
            state.discussion.apply(event)
        case ShipEvent():
            state.shipping.apply(event)
        case TeamEvent():
            state.team.apply(event)
        case RatchetEvent():
            state.ratchet.apply(event)
        case LoopEvent():
            state.loop.apply(event)
        case ActionEvent():
            state.errands.apply(event)
        case e.RunResumed():
            state.stop, state.config, state.overrides = None, event.config, event.overrides
        case e.CancelRequested():
            state.cancelled = True
        case e.RunStopped():
            state.stop = event
            state.failures += event.state == "failed"
            if not state.base and not state.tasks:
                state.checks.clear()  # The owner may mend the machine, so the base is tried afresh.
            if event.state == "cancelled":
                _supersede(state.open_decisions)


def _job(state: State, event: e.RunEvent) -> None:
    match event:
        case e.CheckEnded():
            state.checks[event.receipt.key] = event
        case e.FlakesSeen():
            state.flaky.update(event.tests)
        case e.TurnStarted():
            state.accounts.open(event)
        case MoneyHeld():
            state.accounts.held[event.check] = event.usd
        case e.TurnExtended():
            state.accounts.reserved[event.key] = event.usd
        case e.TurnEnded():
            state.accounts.settle(event)
            turn = state.accounts.started[event.key]
            if not event.report.failure:
                state.rests[turn.agent] = 0
            if turn.role == "coder" and turn.task in state.tasks:
                state.tasks[turn.task].save(event)
        case e.AgentParked():
            state.parked[event.agent] = event
            state.rests[event.agent] += 1
        case _:
            _attempt(state, event)


def _attempt(state: State, event: e.RunEvent) -> None:
    match event:
        case e.AttemptStarted():
            state.tasks[event.task].begin(event)
        case e.CoderReplied():
            state.tasks[event.task].reply = event
        case e.Assessed():
            state.tasks[event.task].evidence = event.evidence
        case e.AttemptEnded():
            state.tasks[event.task].end(event.faults)
        case e.TaskBlocked():
            state.tasks[event.task].block(event.reason)
        case _:
            _branch(state, event)


def _branch(state: State, event: e.RunEvent) -> None:
    match event:
        case e.TaskLanded():
            progress = state.tasks[event.task]
            progress.status, progress.evidence = "landed", event.evidence
            state.entries.append(event.entry)
            state.known_commits.add(event.entry.commit)
            _follow_up(state, progress)
            _leave_head(state)
        case e.BranchRebuilt():
            _leave_head(state)
            gone = {entry.task for entry in state.entries} - {entry.task for entry in event.entries}
            for task in filter(None, gone):
                state.tasks[task].status = "pending"
            state.entries = list(event.entries)
            state.known_commits.update(event.adopted, (entry.commit for entry in event.entries))
        case e.EntryAdded():
            state.entries.append(event.entry)
            state.known_commits.add(event.entry.commit)
        case e.EntryChecked():
            state.entries = [
                replace(entry, receipts=event.receipts) if entry.commit == event.commit else entry
                for entry in state.entries
            ]
        case e.HeadProved():
            state.head = event
        case _:
            _decision(state, event)


def _decision(state: State, event: e.RunEvent) -> None:
    match event:
        case e.DecisionOpened(decision=decision):
            if decision.series:
                _supersede([a for a in state.decisions.values() if a.decision.series == decision.series])
            state.decisions[event.id] = Asked(event.id, decision, state.changed_at)
        case e.DecisionAnswered():
            asked = state.decisions[event.id]
            asked.answer, decision = event.answer, asked.decision
            words = event.answer.words(decision)
            if decision.task and asked.former and asked.former.words(decision) != words:
                _tell(state, decision.task, f"Follow the new answer: {words}\n{decision.question}")
        case e.AnswerRevoked():
            asked = state.decisions[event.id]
            asked.answer, asked.former, asked.opened_at = None, asked.answer, state.changed_at
            asked.revoked += 1
            state.epoch += asked.decision.task is None
            if asked.decision.phase == "setup":
                state.base = None
            _reopen(state)
        case ReviewEvent():
            state.reviews.setdefault(event.review, PlanReview(event.review)).apply(event)
            _supersede([state.decisions[name] for name in event.voids])
            if event.by == "owner":
                state.epoch += 1
                _reopen(state)
        case e.PolicySet():
            if event.phase is None:
                state.policies.clear()
            state.policies[event.phase] = event.policy
        case _:
            _steering(state, event)


def _steering(state: State, event: e.RunEvent) -> None:
    match event:
        case e.TaskTold():
            _tell(state, event.task, event.note)
        case e.TaskReopened():
            state.tasks[event.task].reopen()
            _reopen(state)
        case e.TaskSkipped():
            state.tasks[event.task].skip(event.reason)
            _supersede([asked for asked in state.open_decisions if asked.decision.task == event.task])
            _reopen(state)
        case e.TasksUndone():
            for name in event.tasks:
                state.tasks[name].start_over()
            _supersede([asked for asked in state.open_decisions if asked.decision.task in event.tasks])
            if event.plan_too:
                state.plan = None
                state.plans_undone += 1
                _supersede([asked for asked in state.decisions.values() if asked.decision.phase == "plan"])
            state.epoch += 1
            _reopen(state)
        case _:
            _closing(state, event)


def _closing(state: State, event: e.RunEvent) -> None:
    match event:
        case FinalEvent():
            state.final.apply(event)
        case Archived():
            state.archives[event.key] = event
        case ProgramEvent():
            milestones.apply(state, event)
            if isinstance(event, AbandonAsked):
                _supersede(state.open_decisions)
                _reopen(state)
        case _:
            _run(state, event)


def _leave_head(state: State) -> None:
    """What the final review asked was about another head."""
    _supersede([asked for asked in state.open_decisions if asked.decision.phase == "final_review"])


def _adopt(state: State, plan: e.PlanAdopted) -> None:
    """A new task counts on from the old ones, so that it shares no key and no turn with a namesake."""
    earlier, state.plan = state.tasks, plan
    state.tasks = {name: progress for name, progress in earlier.items() if progress.status == "landed"}
    replaced = earlier.keys() - state.tasks.keys()
    _supersede([asked for asked in state.decisions.values() if asked.decision.task in replaced])
    _close_gate(state, "plan")
    serial = max((progress.serial for progress in earlier.values()), default=0)
    generation = max((progress.generation + 1 for progress in earlier.values()), default=0)
    for task in plan.tasks:
        state.tasks.setdefault(task.id, Progress(task, serial=serial, generation=generation))


def _tell(state: State, task: str, note: str) -> None:
    state.tasks[task].notes.append(note)
    _follow_up(state, state.tasks[task])


def _follow_up(state: State, progress: Progress) -> None:
    if progress.status == "landed" and progress.unheard:
        names = (f"{progress.id}-fix{number}" for number in count(1))
        fix = progress.fix(next(name for name in names if name not in state.tasks))
        state.tasks[fix.id] = Progress(fix, serial=progress.serial)
        _reopen(state)


def _reopen(state: State) -> None:
    """There is work again, so the run is no longer at its end."""
    if state.stop and state.stop.state in ("done", "failed"):
        state.stop = None


def _close_gate(state: State, series: str) -> None:
    _supersede([asked for asked in state.open_decisions if asked.decision.series == series])


def _supersede(decisions: Collection[Asked]) -> None:
    for asked in decisions:
        asked.superseded = True
