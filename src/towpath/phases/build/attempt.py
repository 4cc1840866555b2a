"""One attempt at one task: from the coder's turn to the branch, or back with what failed."""

import re

from towpath import prompts
from towpath.engine import mail
from towpath.engine.decisions import decide
from towpath.engine.facts import settled_for
from towpath.engine.run import Run
from towpath.engine.turns import Reply, Role, Turn, take
from towpath.model.config import checks_among
from towpath.model.events import AttemptEnded, AttemptStarted, CoderReplied, RunEvent, TaskBlocked
from towpath.model.evidence import Evidence, Fault, Patch
from towpath.model.results import CoderResult, Question
from towpath.model.tasks import Progress
from towpath.phases.build.merging import combine, conflict
from towpath.phases.build.questions import as_decision, has_asked_enough
from towpath.phases.build.queue import MergeQueue
from towpath.phases.judge.assess import assess
from towpath.phases.judge.change import Change
from towpath.phases.judge.review import Hearing
from towpath.phases.judge.verdict import some
from towpath.phases.team.pleas import hear_builder
from towpath.runners.instructions import planted, role_identity

CODER = Role("coder", CoderResult, optional=CoderResult())
GOAL_IN_A_BRIEF = 4000
OUR_MARKER = re.compile(r"(?m)^\+[<>]{7} [0-9a-f]{40}")


class Overtaken(Exception):
    """The owner undid the task, or opened it afresh, while this attempt was under way."""


async def attempt(run: Run, queue: MergeQueue, progress: Progress) -> None:
    generation = progress.generation

    def record(*events: RunEvent) -> None:
        with run.ledger.exclusive():
            if progress.generation != generation:
                raise Overtaken
            run.record(*events)

    if not (opened := progress.attempt):
        record(opened := await _opening(run, progress))
    task, key = progress.task, progress.key
    reply = await _code(run, progress, opened)
    if (replied := _replied(task.id, reply)) != progress.reply:
        record(replied)
    change = Change(run, task, Patch(opened.start.base, reply.commit))

    question = _question(run, progress, reply)
    if reason := _dead_end(reply, change, question):
        return record(AttemptEnded(task.id), TaskBlocked(task.id, reason))
    if question:
        if has_asked_enough(run.state, progress):
            return record(AttemptEnded(task.id), TaskBlocked(task.id, f"it keeps asking: {question.text}"))
        decide(run.ledger, as_decision(progress, question))
        return record(AttemptEnded(task.id))
    await hear_builder(run, progress, reply.result)
    if _has_news(run, progress):
        return record(AttemptEnded(task.id))

    hearing = Hearing(change, key, opened.number, cut_off=_ran_out_of_time(reply))
    outcome = _unfinished(hearing) or await assess(hearing, _signature(reply))
    if isinstance(outcome, Evidence):
        outcome = [] if _has_news(run, progress) else await queue.land(change, outcome)
    if progress.status != "landed":
        record(*progress.sent_back(outcome, run.limits.attempts))
    return None


async def _opening(run: Run, progress: Progress) -> AttemptStarted:
    """Every attempt starts from the branch's tip, with the earlier work on top."""
    tip = start = run.state.tip
    faults, last = progress.faults, progress.reply
    if work := progress.work:
        merged = await combine(run, progress.id, work, tip)
        faults = tuple(fault for fault in faults if fault.kind != "conflict" or not merged.conflicts)
        faults += (conflict(merged.conflicts),) if merged.conflicts else ()
        # A coder never sees a planted instruction file, so it could not take out one that was objected to.
        cited = {path for fault in faults if fault.kind == "review" for path in fault.paths}
        tree = run.repo.graft(merged.tree, tip, cited.intersection(planted(run.repo, work.base, work.commit)))
        if tree != run.repo.tree_of(tip):
            start = run.repo.commit(tree, [tip], f"Earlier work on {progress.id}", role_identity("coder"))
    return AttemptStarted(
        task=progress.id,
        serial=progress.serial + 1,
        number=progress.failures + 1,
        start=Patch(tip, start),
        faults=faults,
        notes=tuple(progress.notes),
        settled=settled_for(run.ledger, progress.id),
        conversation=(last.agent, last.conversation) if last and last.conversation else None,
    )


async def _code(run: Run, progress: Progress, opened: AttemptStarted) -> Reply[CoderResult]:
    state = run.state

    def prompt() -> str:
        return prompts.render(
            "coder",
            task=progress.task,
            attempt=opened,
            goal=state.started.goal[:GOAL_IN_A_BRIEF],
            branch=state.started.branch,
            checks=checks_among(state.commands),
            excused=sorted(state.excused)[:20],
            masked=planted(run.repo, state.started.base, opened.start.commit),
        )

    is_last_chance = opened.number > 1 and progress.attempts_left(run.limits.attempts) == 1
    builder = mail.builder_of(state, progress.id)
    stand_in = run.config.roles.get("last_attempt") if is_last_chance else None
    further = {f"check:{number}": check for number, check in enumerate(progress.task.checks, 1)}
    turn = Turn(
        key=f"{progress.key}/coder",
        role=CODER,
        prompt=prompt,
        commit=opened.start.commit,
        task=progress.id,
        attempt=opened.number,
        agent=stand_in or run.config.agent_for(builder),
        save_to=state.work_ref(progress.id, opened.serial),
        commands=state.commands
        | further
        | ({"verify": progress.task.verify} if progress.task.verify else {}),
        thread=f"task/{progress.id}",
        conversation=opened.conversation,
    )
    return await take(run, turn)


def _replied(task: str, reply: Reply[CoderResult]) -> CoderReplied:
    summary = reply.result.summary[:2000] if reply.result else ""
    return CoderReplied(task, reply.agent, reply.conversation, summary, reply.denials)


def _has_news(run: Run, progress: Progress) -> bool:
    return bool(progress.unheard) or mail.has_news(run.state, progress.id)


def _question(run: Run, progress: Progress, reply: Reply[CoderResult]) -> Question | None:
    """The one that it put with its tool, or else its result's."""
    if put := run.state.team.questions.get(progress.key):
        return put.question
    question = reply.result.question if reply.result else None
    return question if question and question.text.strip() else None


def _ran_out_of_time(reply: Reply[CoderResult]) -> bool:
    return reply.failure is not None and reply.failure.kind == "timeout"


def _dead_end(reply: Reply[CoderResult], change: Change, question: Question | None) -> str | None:
    """A coder's result is optional and its word is no evidence, so what it left is judged where it can be."""
    if change.run.state.started.kind == "loop" and not (
        change.status or reply.failure or reply.denials or question
    ):
        return "the coder changed nothing"
    if (
        reply.failure
        and reply.failure.kind != "malformed"
        and not (_ran_out_of_time(reply) and change.status)
    ):
        return f"the coder could not finish. {reply.failure}"
    if reply.denials and not change.status and not question:
        return f"the coder changed nothing, and was refused: {some(reply.denials)}"
    return None


def _unfinished(hearing: Hearing) -> list[Fault]:
    change = hearing.change
    if not change.status:
        return [Fault("empty", "nothing was changed; ignored files and empty commits are not work")]
    if OUR_MARKER.search(change.diff):
        marked = [
            path for path in change.status if re.search(rb"(?m)^[<>]{7} \w{40}", change.after(path) or b"")
        ]
        return [conflict(marked)]
    if hearing.cut_off and change.task.review == "none" and not change.task.verify:
        return [Fault("cut_off", "the coder ran out of time, and nothing could tell whether it had finished")]
    return []


def _signature(reply: Reply[CoderResult]) -> str:
    return " ".join((f"{reply.agent} ({reply.model})" if reply.model else reply.agent).split())
