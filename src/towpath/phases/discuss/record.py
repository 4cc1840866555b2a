"""A run's record, as an adviser reads and cites it."""

from towpath.engine.ledger import Ledger
from towpath.model.discussion import DOCUMENT
from towpath.views.story import line_for
from towpath.views.summary import summary

LONGEST_PART = 30_000
LONGEST_RECORD = 200_000


def record_of(ledger: Ledger) -> dict[str, str]:
    """By the names that citations use, with what changes least first."""
    events = ledger.open_journal().unread()
    ledger.refresh()
    state, blobs = ledger.state, ledger.project.blobs
    written = (each for each in state.documents.values() if each.name != DOCUMENT)
    answered = ((a.id, a.decision, a.answer) for a in state.decisions.values() if a.answer)
    parts = {
        "goal": state.started.goal,
        **{each.name: blobs.read(each.text).decode(errors="replace") for each in written},
        "tasks": "\n\n".join(f"{p.id}: {p.task.title}\n{p.task.brief}" for p in state.tasks.values()),
        "answers": "\n".join(f"{name}: {d.question} {a.words(d)} (by {a.by})" for name, d, a in answered),
        "log": "\n".join(filter(None, (line_for(event, at, state) for event, at in events))),
        "status": "\n".join(summary(state, ledger.run_state)),
    }
    room = min(LONGEST_PART, LONGEST_RECORD // len(parts))
    return {f"run:{name}": _within(room, text) for name, text in parts.items() if text}


def _within(room: int, text: str) -> str:
    return text if len(text) <= room else f"{text[: room // 2]}\n[cut short]\n{text[-room // 2 :]}"
