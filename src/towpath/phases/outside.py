"""Judge work that was done elsewhere as one task's patch, and change nothing."""

from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from towpath.engine.ledger import Ledger
from towpath.engine.project import Project
from towpath.engine.run import Run
from towpath.git import Repository
from towpath.model.errors import BadInput, Failed, Refused
from towpath.model.events import AttemptEnded, HeadProved, Noted, TaskBlocked, TaskLanded
from towpath.model.evidence import Entry, Evidence, Fault, Patch
from towpath.model.plan import Plan, Task
from towpath.phases import launch
from towpath.phases.judge.assess import assess
from towpath.phases.judge.change import Change
from towpath.phases.judge.review import Hearing, Incomplete
from towpath.phases.judge.suite import Suite
from towpath.project.config import FILE_NAME
from towpath.project.plans import check_plan
from towpath.views import one_line

TASK = "review"
LONGEST_ACCOUNT = 20_000


@dataclass(frozen=True)
class Submission:
    range: str
    goal: str
    verify: str | None
    depth: Literal["none", "full", "deep"]
    overrides: dict[str, float]


def start(project: Project, submission: Submission) -> Ledger:
    repo = project.repo
    patch = _patch(repo, submission.range)
    _require_owners_config(repo, patch)
    task = _task(repo, patch, submission)
    check_plan(plan := Plan((task,), submission.goal or task.title))
    request = launch.Request(plan.goal, plan, on=patch.base, overrides=submission.overrides)
    started, notes = launch.opening(project, request)
    started = replace(started, base_name=patch.base[:12], under_review=patch.commit)
    return Ledger.create(project, started, lambda _: map(Noted, notes))


async def review(run: Run, head: str) -> None:
    """Its verdict is final: resuming it asks no reviewer for a kinder one."""
    progress = run.state.tasks[TASK]
    if progress.status == "pending" and (faults := await _hear(run, progress.task, head)):
        reason = "; ".join(fault.summary for fault in faults[:3])
        run.record(AttemptEnded(TASK, tuple(faults)), TaskBlocked(TASK, reason))
    if progress.status != "landed":
        raise Failed("review_failed", f"It did not pass: {progress.reason}.", fix=f"towpath report {run.id}")


async def _hear(run: Run, task: Task, head: str) -> list[Fault]:
    change = Change(run, task, Patch(run.state.started.base, head))
    try:
        outcome = await assess(Hearing(change, f"{TASK}/{run.state.failures}", 1), "elsewhere", thorough=True)
    except Incomplete as error:
        raise Failed("review_incomplete", f"No verdict: {error}", fix=f"towpath resume {run.id}") from error
    if not isinstance(outcome, Evidence):
        return outcome
    in_full = Suite(run, outcome.commands | run.state.commands, change)
    verdicts = await in_full.all(head)
    if faults := [in_full.fault(verdict) for verdict in verdicts if not verdict.passed]:
        return faults
    receipts = tuple(dict.fromkeys(verdict.receipt.key for verdict in verdicts))
    run.record(TaskLanded(TASK, Entry(head, TASK, receipts), outcome), HeadProved(head, receipts))
    return []


def _patch(repo: Repository, text: str) -> Patch:
    """From the merge base, so that what the other side has gained since is not taken for a deletion."""
    left, dots, right = text.partition("..." if "..." in text else "..")
    names = (left or "HEAD", right or "HEAD") if dots else ("HEAD", text)
    target, head = (_commit(repo, name) for name in names)
    base = repo.git.run("merge-base", target, head, ok=(0, 1)).stdout.decode().strip()
    if not base:
        fix = "Name two commits with a common history; in a shallow clone, `git fetch --unshallow` first."
        raise BadInput("bad_range", f"{names[0]} and {names[1]} have no commit in common.", fix=fix)
    if repo.tree_of(base) == repo.tree_of(head):
        fix = "Name the target first, and then the work: towpath review TARGET..WORK"
        raise BadInput("bad_range", f"{names[1]} changes nothing that {names[0]} lacks.", fix=fix)
    return Patch(base, head)


def _commit(repo: Repository, name: str) -> str:
    if commit := repo.resolve(name):
        return commit
    raise BadInput("bad_ref", f"{name!r} names no commit.", fix="git branch --all")


def _require_owners_config(repo: Repository, patch: Patch) -> None:
    """Work that is checked out would otherwise choose its own checks and reviewer."""
    theirs, path = repo.read(patch.commit, FILE_NAME), repo.root / FILE_NAME
    if theirs == repo.read(patch.base, FILE_NAME) or not repo.resolve("HEAD"):
        return
    if repo.read("HEAD", FILE_NAME) == theirs and path.exists() == (theirs is not None):
        message = f"This work changes {FILE_NAME}, and is checked out, so it would set its own rules."
        fix = f"git switch --detach {patch.base[:12]} && towpath review {patch.commit[:12]}"
        raise Refused("config_under_review", message, fix=fix)


def _task(repo: Repository, patch: Patch, submission: Submission) -> Task:
    options = ("--reverse", "--no-merges", "--no-commit-header", "--format=%B")
    messages = repo.git("rev-list", *options, f"{patch.base}..{patch.commit}", "--").decode(errors="replace")
    account = f"Its author says, in the commit messages:\n\n{messages[:LONGEST_ACCOUNT].strip()}"
    title = (submission.goal or messages.strip() or submission.range).splitlines()[0]
    brief = f"{submission.goal}\n\n{account}".strip()
    return Task(TASK, one_line(title, 100), brief, verify=submission.verify, review=submission.depth)
