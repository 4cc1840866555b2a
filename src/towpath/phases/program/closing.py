"""A milestone's last commit holds its archive, and the charter, roadmap and lessons as they then stand."""

import re
from collections.abc import Iterator

from towpath.engine.run import Run
from towpath.guards.redaction import redact
from towpath.model.archive import HOME, Archived
from towpath.model.evidence import Entry
from towpath.model.program import Charter, Milestone, MilestoneEnded, Stage, Standing
from towpath.phases import archive
from towpath.phases.build import branch
from towpath.phases.launch import TOWPATH
from towpath.phases.lessons import learn, lessons
from towpath.phases.program import handover
from towpath.project.style import subject
from towpath.views import one_line
from towpath.views.program import charter_document, roadmap_document

SHELVED = re.compile(rf"{re.escape(HOME)}/archive/([0-9]{{1,6}})-[^/]*")


def close(run: Run, charter: Charter, stage: Stage) -> bool:
    """False if the branch moved meanwhile."""
    onto = run.state.tip
    archived, entry = _closing(run, charter, stage, onto, "")
    return branch.add(run.ledger, onto, entry, f"Milestone {stage.number} was closed", archived)


def end(run: Run, stage: Stage, standing: Standing) -> None:
    with run.ledger.exclusive() as state:
        closed = state.program.closed_tasks
        tasks = tuple(entry.task for entry in state.entries if entry.task and entry.task not in closed)
        if stage.abandoned_for is None or standing == "shipped":
            run.record(MilestoneEnded(stage.name, standing, tasks))


async def give_up(run: Run, charter: Charter, stage: Stage) -> None:
    """Its branch stays as it is. The program goes on in a new one, which holds none of its work."""
    state = run.state
    if await handover.withdraw(run):
        run.note(f"Milestone {stage.number} was merged before it could be abandoned, so it stands.")
        return end(run, stage, "shipped")
    branch.follow(run.ledger)
    kept = _before(run)
    onto = kept[-1].commit if kept else state.started.base
    archived, entry = _closing(run, charter, stage, onto, stage.words)
    run.note(f"The work of milestone {stage.number} stays on {state.started.branch}.")
    begun = handover.next_branch(run, stage.number + 1, state.started.base, (*kept, entry))
    run.record(begun, archived, MilestoneEnded(stage.name, "abandoned", ()))
    return branch.move(run.ledger)


def _before(run: Run) -> list[Entry]:
    """The entries of the milestones that have ended. Only the one in hand may have closed since."""
    state, closed = run.state, run.state.program.closed_tasks
    ends = [n for n, entry in enumerate(state.entries, 1) if entry.kind == "archive"]
    if state.program.ahead[0].name in state.archives:
        ends.pop()
    ends += [n for n, entry in enumerate(state.entries, 1) if entry.task in closed]
    return state.entries[: max(ends, default=0)]


def _closing(run: Run, charter: Charter, stage: Stage, onto: str, why: str) -> tuple[Archived, Entry]:
    """`why` says why it was abandoned, if it was."""
    state, repo, title = run.state, run.repo, one_line(stage.milestone.title, 50)
    earlier = [entry.commit for entry in _before(run) if entry.kind == "archive"]
    sealed = earlier[-1] if earlier else state.started.base
    tree = repo.graft(repo.tree_of(onto), sealed, _shelved(run, sealed))  # In case a task has edited one.
    number = 1 + max(_shelved(run, tree).values(), default=0)
    archived = archive.pack(run, stage.name, stage.name, number, title, abandoned=why)

    pages = {
        "charter.md": charter_document(charter),
        "roadmap.md": roadmap_document(_entries(run, stage, archived, is_done=not why)),
    }
    learn(run)
    if (learnt := lessons(run)) or repo.read(tree, f"{HOME}/lessons.md") is None:
        pages["lessons.md"] = "# Lessons\n\n" + ("".join(f"- {each}\n" for each in learnt) or "None yet.\n")
    files = {name: redact(text, run.config.guards).encode(errors="replace") for name, text in pages.items()}
    files |= {f"{archived.seal.folder}/{name}": run.blobs.read(blob) for name, blob in archived.files.items()}
    tree = repo.write(tree, {f"{HOME}/{name}": content for name, content in files.items()})

    words = f"{'Abandon' if why else 'Close'} milestone {stage.number}: {title}"
    message = subject(words, repo.subjects(state.started.base, 30))
    commit = repo.commit(tree, [onto], message, repo.identity() or TOWPATH)
    return archived, Entry(commit, None, (), "archive")


def _shelved(run: Run, tree: str) -> dict[str, int]:
    """The archives' folders, each with its number."""
    return {found[0]: int(found[1]) for found in map(SHELVED.match, run.repo.files(tree)) if found}


def _entries(run: Run, stage: Stage, archived: Archived, *, is_done: bool) -> Iterator[tuple[Milestone, str]]:
    """Those after an abandoned one are about to be replaced."""
    for each in run.state.program.ended:
        yield each.milestone, f"{each.words}; see {run.state.archives[each.name].seal.folder}"
    yield stage.milestone, f"{'done' if is_done else stage.words}; see {archived.seal.folder}"
    yield from ((each.milestone, each.words) for each in run.state.program.ahead[1:] if is_done)
