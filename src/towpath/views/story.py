"""Each event as a line of the run's story."""

from towpath.model import events as e
from towpath.model.actions import ActionEvent
from towpath.model.archive import Archived
from towpath.model.config import shell_text
from towpath.model.final_review import HeadReviewed
from towpath.model.loops import LoopEvent
from towpath.model.money import Tally
from towpath.model.paid import PAID
from towpath.model.plan_review import ReviewEvent
from towpath.model.program import ProgramEvent
from towpath.model.shipping import CallMade, ShipEvent
from towpath.model.state import State
from towpath.model.team import TeamEvent
from towpath.views import clock, counted, duration, one_line
from towpath.views.actions import action_words
from towpath.views.final_review import tally
from towpath.views.loops import loop_words
from towpath.views.plan_review import plan_review_words
from towpath.views.program import program_words
from towpath.views.shipping import shipping_words
from towpath.views.team import team_words

ROUTINE = (
    CallMade,
    e.CheckEnded,
    e.TurnEnded,
    e.CoderReplied,
    e.Assessed,
    e.RunStopped,
    e.NoticeSent,
    e.AttemptStarted,
)
"""Events that are in the log, but too many for the progress of a run."""


def line_for(event: e.RunEvent, at: float, state: State) -> str | None:
    """`state` may be any that has seen the event."""
    text = _words(event, state)
    if text is None:
        return None
    task = (
        state.accounts.started[event.key].task
        if isinstance(event, e.TurnEnded)
        else getattr(event, "task", None)
    )
    return f"{clock(at)} {f'{task}: ' if task else ''}{one_line(text, 600)}"


def is_news(event: e.RunEvent) -> bool:
    if isinstance(event, e.Elsewhere):
        return is_news(event.event)
    if isinstance(event, e.TurnEnded):
        return event.report.failure is not None
    return bool(event.error) if isinstance(event, e.NoticeSent) else not isinstance(event, ROUTINE)


def _words(event: e.RunEvent, state: State) -> str | None:
    match event:
        case e.Elsewhere():
            return (words := _words(event.event, state)) and f"In {event.repo}: {words}"
        case e.RunStarted():
            goal = f": {one_line(event.goal, 200)}" if event.goal else "."
            return f"Run {event.run} starts from {event.base_name}{goal}"
        case e.RunResumed():
            return "Resumed." + (f" Changed: {'; '.join(event.differences)}" if event.differences else "")
        case e.RunStopped():
            return f"Stopped: {event.state}." + (f" {event.problem.message}" if event.problem else "")
        case e.Noted():
            return event.text
        case e.BaseProved():
            return f"The checks run here: {', '.join(event.receipts)}." if event.receipts else None
        case e.PlanAdopted():
            return f"Plan, {counted(len(event.tasks), 'task')}: {', '.join(t.id for t in event.tasks)}"
        case e.AttemptStarted():
            return f"attempt {event.number} starts from {event.start.base[:12]}"
        case e.TurnStarted() if event.role == PAID:
            return f"the paid check {event.agent.partition(':')[2]} runs"
        case e.TurnStarted():
            return f"{event.role} at work ({event.agent})"
        case e.TurnEnded():
            return _turn(event, state)
        case e.CoderReplied():
            return f'the coder says: "{event.summary}"' if event.summary else None
        case e.CheckEnded(receipt=receipt):
            outcome = receipt.incomplete or f"exit {receipt.status}"
            command = one_line(shell_text(receipt.command), 80)
            return (
                f"{receipt.name} on tree {receipt.tree[:8]}: {outcome} in {receipt.seconds:.1f}s ({command})"
            )
        case e.Assessed(evidence=evidence):
            return f"{evidence.proof}: {evidence.proof_note} Findings: {len(evidence.remarks)}."
        case e.AttemptEnded():
            return (
                f"sent back: {'; '.join(fault.summary for fault in event.faults)}" if event.faults else None
            )
        case e.TaskLanded() if state.started.under_review:
            return f"passed ({event.evidence.proof})"
        case e.TaskBlocked() if state.started.under_review:
            return f"did not pass: {event.reason}"
        case e.TaskLanded():
            return f"landed as {event.entry.commit[:12]} ({event.evidence.proof})"
        case e.TaskBlocked():
            return f"blocked: {event.reason}"
        case e.AgentParked():
            return f"{event.agent} rests until {clock(event.until)}: {event.why}"
        case e.FlakesSeen():
            return f"Flaky: {', '.join(event.tests)}"
        case e.BranchRebuilt():
            return f"The branch was rebuilt: {event.why}"
        case e.EntryAdded():
            return f"{event.why}, as {event.entry.commit[:12]}."
        case e.TaskAdded(added=task):
            return f"A new task, {task.id}: {task.title}"
        case HeadReviewed():
            return f"Final review. {tally(event)}"
        case Archived():
            return f"Wrote {event.seal.folder}."
        case ProgramEvent():
            return program_words(event)
        case ReviewEvent():
            return plan_review_words(event)
        case TeamEvent():
            return team_words(event)
        case ShipEvent():
            return shipping_words(event)
        case LoopEvent():
            return loop_words(event)
        case ActionEvent():
            return action_words(event)
        case e.Documented():
            return f"Wrote documents/{event.name}.md in the run's folder."
        case e.HeadProved():
            return f"The head, {event.commit[:12]}, passed every check in full." if event.receipts else None
        case e.DecisionOpened():
            return f"Decision {event.id}: {event.decision.question}"
        case e.DecisionAnswered(answer=answer):
            words = answer.words(state.decisions[event.id].decision)
            return f"{event.id} answered by {answer.by} ({answer.channel}): {words}"
        case e.AnswerRevoked():
            return f"{event.by} took back the answer to {event.id}."
        case e.TaskTold():
            return f"the owner says: {event.note}"
        case e.TaskReopened():
            return "reopened by the owner"
        case e.TaskSkipped():
            return "set aside" if event.reason else "skipped by the owner"
        case e.TasksUndone():
            return f"The owner took back {', '.join(['the plan'] * event.plan_too + list(event.tasks))}."
        case e.PolicySet():
            return f"Decisions in {event.phase or 'every phase'} now follow the policy {event.policy}."
        case e.CancelRequested():
            return "Cancelling."
        case e.NoticeSent():
            return f"The notice {event.key} " + (f"failed: {event.error}" if event.error else "was sent.")
        case _:
            return None


def _turn(turn: e.TurnEnded, state: State) -> str:
    report, role = turn.report, state.accounts.started[turn.key].role
    text = f"{role} ended after {duration(turn.seconds)}, {Tally.of([report.usage])}."
    denials = f" Refused: {', '.join(report.denials)}." if report.denials else ""
    return f"{text}{denials} {report.failure or ''}"
