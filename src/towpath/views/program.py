"""A program's charter and milestones, for people."""

from collections.abc import Iterable
from typing import Any

from towpath.model import program as p
from towpath.model.state import State
from towpath.views import columns, one_line


def charter_document(charter: p.Charter) -> str:
    sections = {
        "Scope": [f"{each.id}: {each.text}" for each in charter.scope],
        "Out of scope": charter.out_of_scope,
        "Vetoes": [veto.words for veto in charter.vetoes],
    }
    parts = (f"## {title}\n\n{_list(items)}" for title, items in sections.items() if items)
    return "\n\n".join(("# Charter", charter.purpose, *parts)) + "\n"


def roadmap_document(entries: Iterable[tuple[p.Milestone, str]]) -> str:
    """Each milestone comes with a few words on where it stands."""
    parts = ["# Roadmap"]
    for number, (milestone, standing) in enumerate(entries, 1):
        facts = {
            "Standing": standing,
            "Completes": ", ".join(milestone.covers),
            "Risk": milestone.risk,
            "Open questions": " ".join(milestone.open_questions),
        }
        listed = _list(f"{name}: {value}" for name, value in facts.items() if value)
        parts += [f"## {number}. {one_line(milestone.title)}", milestone.goal, listed]
    return "\n\n".join(parts) + "\n"


def milestone_data(state: State) -> list[dict[str, Any]]:
    return [
        {
            "number": stage.number,
            "title": stage.milestone.title,
            "state": "closed" if stage.name in state.archives and not stage.has_ended else stage.standing,
            "branch": stage.branch,
            "archive": state.archives[stage.name].seal.folder if stage.name in state.archives else None,
            "tag": state.shipping.branches[stage.branch].tag if stage.branch else None,
        }
        for stage in state.program.stages.values()
    ]


def milestone_lines(state: State) -> list[str]:
    rows = ([m["number"], m["state"], m["title"], m["tag"] or ""] for m in milestone_data(state))
    return columns([[one_line(str(cell), 72) for cell in row] for row in rows])


def program_words(event: p.ProgramEvent) -> str | None:
    match event:
        case p.RoadmapAdopted():
            return f"Roadmap: {'; '.join(each.title for each in event.milestones) or 'nothing is left'}."
        case p.MilestoneBegun():
            return f"Milestone {event.name.rstrip('-')} begins."
        case p.BranchBegun():
            return f"Work goes on in {event.branch}, from {event.base[:12]}."
        case p.AbandonAsked():
            return f"The owner abandons milestone {event.name.rstrip('-')}: {event.reason}"
        case p.MilestoneEnded():
            return f"Milestone {event.name.rstrip('-')} is {event.standing}."
        case _:
            return None


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {' '.join(item.split())}" for item in items)
