"""One attempt at one task: from the coder's turn to the branch, or back with what failed."""

import re
from string import ascii_lowercase

from towpath import prompts
from towpath.engine.decisions import decide
from towpath.engine.facts import settled_for
from towpath.engine.run import Run
from towpath.engine.turns import Reply, Role, Turn, take
from towpath.model.config import checks_among
from towpath.model.decisions import Decision
from towpath.model.events import AttemptEnded, AttemptStarted, CoderReplied, TaskBlocked
from towpath.model.evidence import Evidence, Fault, Patch
from towpath.model.results import CoderResult, Question
from towpath.model.tasks import Progress
from towpath.phases.build.merging import combine, conflict
from towpath.phases.build.queue import MergeQueue
from towpath.phases.judge.assess import assess
from towpath.phases.judge.change import Change
from towpath.phases.judge.review import Hearing
from towpath.phases.judge.verdict import some
from towpath.runners.instructions import planted, role_identity

CODER = Role("coder", CoderResult, optional=CoderResult())
MOST_QUESTIONS = 5
GOAL_IN_A_BRIEF = 4000
OUR_MARKER = re.compile(r"(?m)^\+[<>]{7} [0-9a-f]{40}")


async def attempt(run: Run, queue: MergeQueue, progress: Progress) -> None:
    task, opened = progress.task, progress.attempt or await _begin(run, progress)
    key = f"task/{task.id}/{opened.serial}"
    reply = await _code(run, progress, opened, key)
    change = Change(run, task, Patch(opened.start.base, reply.commit))

    if reason := _dead_end(reply, change):
        return run.record(AttemptEnded(task.id), TaskBlocked(task.id, reason))
    if reply.result and reply.result.question and _may_ask(run, task.id, key):
        decide(run.ledger, _decision(key, task.id, reply.result.question))
        return run.record(AttemptEnded(task.id))
    if progress.unheard:
        return run.record(AttemptEnded(task.id))

    hearing = Hearing(change, key, opened.number, cut_off=_ran_out_of_time(reply))
    outcome = _unfinished(hearing) or await assess(hearing, _signature(reply))
    if isinstance(outcome, Evidence):
        outcome = [] if progress.unheard else await queue.land(change, outcome)
    if progress.status != "landed":
        run.record(*progress.sent_back(outcome, run.limits.attempts))
    return None


async def _begin(run: Run, progress: Progress) -> AttemptStarted:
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
    opened = AttemptStarted(
        task=progress.id,
        serial=progress.serial + 1,
        number=progress.failures + 1,
        start=Patch(tip, start),
        faults=faults,
        notes=tuple(progress.notes),
        settled=settled_for(run.ledger, progress.id),
        conversation=(last.agent, last.conversation) if last and last.conversation else None,
    )
    run.record(opened)
    return opened


async def _code(run: Run, progress: Progress, opened: AttemptStarted, key: str) -> Reply[CoderResult]:
    state, last = run.state, progress.reply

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
    turn = Turn(
        key=f"{key}/coder",
        role=CODER,
        prompt=prompt,
        commit=opened.start.commit,
        task=progress.id,
        attempt=opened.number,
        agent=run.config.roles.get("last_attempt") if is_last_chance else None,
        save_to=state.work_ref(progress.id, opened.serial),
        commands=state.commands | ({"verify": progress.task.verify} if progress.task.verify else {}),
        thread=f"task/{progress.id}",
        conversation=opened.conversation,
    )
    reply = await take(run, turn)
    summary = reply.result.summary[:2000] if reply.result else ""
    replied = CoderReplied(progress.id, reply.agent, reply.conversation, summary, reply.denials)
    if replied != last:
        run.record(replied)
    return reply


def _ran_out_of_time(reply: Reply[CoderResult]) -> bool:
    return reply.failure is not None and reply.failure.kind == "timeout"


def _dead_end(reply: Reply[CoderResult], change: Change) -> str | None:
    """A coder's result is optional and its word is no evidence, so what it left is judged where it can be."""
    if (
        reply.failure
        and reply.failure.kind != "malformed"
        and not (_ran_out_of_time(reply) and change.status)
    ):
        return f"the coder could not finish. {reply.failure}"
    if reply.denials and not change.status and not (reply.result and reply.result.question):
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


def _may_ask(run: Run, task: str, key: str) -> bool:
    earlier = (a for a in run.state.decisions.values() if a.decision.task == task and a.decision.key != key)
    return sum(1 for _ in earlier) < MOST_QUESTIONS * (1 + run.state.generation(task))


def _decision(key: str, task: str, question: Question) -> Decision:
    """Options get letters that are easy to type, whatever the coder called them."""
    is_lettered = all(len(name) == 1 and name in ascii_lowercase for name in question.options)
    letters = dict(zip(question.options, question.options if is_lettered else ascii_lowercase, strict=False))
    return Decision(
        key=key,
        phase="build",
        task=task,
        question=question.text,
        options={letter: question.options[name] for name, letter in letters.items()},
        recommended=letters.get(question.recommended or ""),
        reason=question.reason,
        reserved="money"
        if question.money
        else "irreversible"
        if question.irreversible
        else question.reserved,
    )
