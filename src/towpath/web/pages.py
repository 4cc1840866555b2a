"""What each address shows."""

from functools import lru_cache

from msgspec.structs import replace

from towpath.engine.ledger import Ledger
from towpath.engine.steering import task_named
from towpath.git import Repository
from towpath.guards.redaction import redact
from towpath.model.errors import BadInput, TowpathError
from towpath.model.evidence import Patch
from towpath.model.tasks import Progress
from towpath.phases.receipts.coverage import cover
from towpath.phases.receipts.reckoning import Reckoning
from towpath.phases.receipts.source import Source
from towpath.views.dossier import dossier_of
from towpath.views.patches import File, files_of
from towpath.views.report import Report, chapter_of, report_of
from towpath.views.transcripts import tail
from towpath.web import keys
from towpath.web.render import draw
from towpath.web.shelf import Shelf
from towpath.web.sight import Sight


def home(shelf: Shelf) -> str:
    cards, lost = shelf.survey()
    return draw("home", cards=cards, lost=lost, has_pin=keys.has_pin())


def overview(shelf: Shelf, run: str) -> str:
    return draw("overview", run=Sight(shelf.follow(run)), has_pin=keys.has_pin())


def plan(shelf: Shelf, run: str) -> str:
    return draw("plan", run=Sight(shelf.follow(run)))


def activity(shelf: Shelf, run: str) -> str:
    return draw("activity", run=Sight(shelf.follow(run)))


def report(shelf: Shelf, run: str) -> str:
    followed = shelf.follow(run)
    return draw("proof", run=Sight(followed), reports=_reports(followed.ledger, len(followed.events)))


def task(shelf: Shelf, run: str, name: str) -> str:
    sight = Sight(shelf.follow(run))
    state, progress = sight.state, task_named(sight.state, name)
    line = sight.ledger.line(progress.task.repo)
    entry = next((entry for entry in line.state.entries if entry.task == name), None)
    commit = entry.commit if entry else state.program.left_behind.get(name)
    every = {key: check.receipt for key, check in state.checks.items()}
    dossier = replace(dossier_of(line), receipts=every)
    step = next((step for step in dossier.steps if step.task == name), None)
    patch = _patch(progress, None if state.started.under_review else commit)
    return draw(
        "task",
        run=sight,
        its=progress,
        chapter=chapter_of(dossier, name, sight.cases[name], step, commit),
        patch=patch,
        files=_files(line.repo, patch) if patch else [],
        turns=[turn for turn in sight.turns if turn.started.task == name],
    )


def turn(shelf: Shelf, run: str, number: int) -> str:
    sight = Sight(shelf.follow(run))
    if not 0 < number <= len(sight.turns):
        raise BadInput("bad_usage", f"Run {run} has no turn {number}.", fix=f"towpath log {run}")
    return draw("turn", run=sight, turn=sight.turns[number - 1])


def output(shelf: Shelf, run: str, blob: str) -> str:
    sight = Sight(shelf.follow(run))
    for check in sight.state.checks.values():
        if check.receipt.output == blob:
            path = sight.ledger.project.blobs.path(blob)
            return draw("output", run=sight, path=path, printed=tail(sight.ledger, path))
    raise BadInput("bad_usage", f"No check of run {run} printed that.", fix=f"towpath log {run}")


def _patch(progress: Progress, commit: str | None) -> Patch | None:
    if commit:
        return Patch(f"{commit}^", commit)
    return progress.work or (progress.evidence.patch if progress.evidence else None)


@lru_cache(maxsize=8)
def _files(repo: Repository, patch: Patch) -> list[File] | None:
    """None if git no longer has it."""
    try:
        return files_of(redact(repo.diff(patch.base, patch.commit)))
    except TowpathError:
        return None


def _reports(ledger: Ledger, events: int) -> dict[str, Report]:
    heads = tuple(line.repo.resolve(f"refs/heads/{line.state.started.branch}") for line in ledger.lines)
    return _reckoned(ledger, events, heads)


@lru_cache(maxsize=2)
def _reckoned(ledger: Ledger, *version: object) -> dict[str, Report]:
    """It reads every receipt, so it is made again only when the journal or a branch has moved."""
    sources = {line.state.name: Source(line.project, dossier_of(line), line) for line in ledger.lines}
    return {name: report_of(its.dossier, cover(Reckoning(its))) for name, its in sources.items()}
