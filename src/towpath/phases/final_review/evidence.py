"""What we can see for ourselves on the head. A check that has run on this very tree does not run again."""

from dataclasses import dataclass

from towpath.engine.checks import Check, run_check
from towpath.engine.run import Run, together
from towpath.evidence.errors import excerpt
from towpath.model.config import shell_text
from towpath.model.evidence import Fault, Receipt
from towpath.model.final_review import Assessment, Move, Remedy, Result
from towpath.model.plan import Criterion, Task
from towpath.model.tasks import Progress
from towpath.phases.judge.change import Change
from towpath.phases.judge.suite import Suite
from towpath.phases.launch import TOWPATH
from towpath.prompts import fenced
from towpath.views import one_line


@dataclass(frozen=True)
class Tested:
    """A task's `verify`, on the head."""

    task: Task
    receipt: str
    fault: Fault | None
    notices: bool
    """It was seen to fail without the task's work."""


@dataclass(frozen=True)
class Proofs:
    criterion: Criterion
    owners: list[Task]
    tested: list[Tested]
    all_landed: bool

    @property
    def are_enough(self) -> bool:
        return self.all_landed and any(each.notices for each in self.tested)

    @property
    def receipts(self) -> tuple[str, ...]:
        return tuple(each.receipt for each in self.tested)

    @property
    def evidence(self) -> tuple[str, ...]:
        return tuple(
            f"`{each.task.verify}` {'fails' if each.fault else 'passes'} on the head"
            + f", and failed without {each.task.id}" * (each.notices and not each.fault)
            for each in self.tested
        )

    def settled(self, *, thorough: bool) -> Result | None:
        """With no reviewer, where the checks leave nothing to judge."""
        name, text = self.criterion.id, self.criterion.text
        for task, fault in ((each.task, each.fault) for each in self.tested if each.fault):
            why = f"Later work broke what {task.id} built: {fault.summary}"
            brief = f"Make this pass again, and keep the later work.\n\n{fenced(fault.detail)}"
            patch = Remedy(f"Restore: {task.title}", brief, task.verify)
            return Result(
                "criterion", name, text, "not-met", why, self.evidence, self.receipts, patch, task.repo
            )
        if self.are_enough and not (thorough or self.criterion.surface):
            return Result(
                "criterion", name, text, "met", "Its own test passes.", self.evidence, self.receipts
            )
        return None


async def proofs_of(run: Run, criterion: Criterion) -> Proofs:
    closed, tasks = run.state.program.closed_tasks, run.state.tasks.values()
    owners = [its for its in tasks if criterion.id in its.task.covers and its.id not in closed]
    landed = [its for its in owners if its.status == "landed"]
    tested = await together(*(_tested(run.line(its.task.repo), its) for its in landed if its.task.verify))
    return Proofs(criterion, [its.task for its in owners], tested, len(landed) == len(owners))


async def _tested(run: Run, progress: Progress) -> Tested:
    task, evidence = progress.task, progress.evidence
    assert evidence
    suite = Suite.after(run, run.state.landed, Change(run, task, evidence.patch))
    verdict = await suite.steadily("verify", run.state.tip)
    notices = evidence.proof in ("proven", "weak") and not task.refactor
    return Tested(task, verdict.receipt.key, None if verdict.passed else suite.fault(verdict), notices)


@dataclass(frozen=True)
class Walk:
    seen: tuple[str, ...] = ()
    receipts: tuple[str, ...] = ()
    fault: str | None = None


async def walk(run: Run, head: str, assessment: Assessment) -> Walk:
    """Take the steps that are said to show a criterion met, until one does not."""
    seen, receipts, fault = list[str](), list[str](), None
    for move in assessment.walkthrough if assessment.outcome == "met" else ():
        receipt = await _take(run, move, head, in_the_product=True)
        receipts.append(receipt.key)
        if fault := await _fault(run, move, receipt):
            break
        seen.append(f'`{move.command}` shows "{one_line(move.shows)}"')
    return Walk(tuple(seen), tuple(receipts), fault)


async def _fault(run: Run, move: Move, receipt: Receipt) -> str | None:
    step = f"the step `{move.command}`"
    if receipt.results or move.command.strip() in map(shell_text, run.state.commands.values()):
        return f"{step} only runs checks, which is not what a person does."
    if receipt.incomplete or not _shows(run, move, receipt):
        printed = receipt.incomplete or excerpt(run.blobs.text(receipt.output))[:2000]
        return f'{step} does not show "{move.shows}". It gives: {printed.strip() or "nothing"}'
    if all(word in move.command for word in move.shows.split()):  # It may only be repeating itself.
        nothing = run.repo.commit(run.repo.empty_tree, [], "Nothing", TOWPATH)
        if _shows(run, move, await _take(run, move, nothing, in_the_product=False)):
            return f"{step} shows the same in an empty folder."
    return None


async def _take(run: Run, move: Move, commit: str, *, in_the_product: bool) -> Receipt:
    install = run.state.commands.get("install") if in_the_product else None
    return (await run_check(run, Check("walkthrough", move.command, commit, install, "verify"))).receipt


def _shows(run: Run, move: Move, receipt: Receipt) -> bool:
    return " ".join(move.shows.split()) in " ".join(run.blobs.text(receipt.output).split())
