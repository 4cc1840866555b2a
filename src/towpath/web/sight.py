"""One run at this instant, as the templates ask about it. Each part is worked out only if it is shown."""

import time
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from typing import Any

from towpath.engine.documents import path_of
from towpath.model.dossier import Case, Span
from towpath.model.events import TurnEnded, TurnStarted
from towpath.model.money import Tally
from towpath.model.state import Asked
from towpath.model.tasks import Status
from towpath.views import one_line, summary
from towpath.views.actions import action_lines
from towpath.views.costs import breakdown
from towpath.views.decisions import not_by_the_owner
from towpath.views.dossier import cases_of, spans_of
from towpath.views.final_review import review_lines
from towpath.views.graph import Graph, graph_of
from towpath.views.loops import loop_lines
from towpath.views.plan_review import plan_review_data
from towpath.views.program import milestone_data
from towpath.views.report.timeline import Timeline, timeline_of
from towpath.views.repositories import repositories_data
from towpath.views.shipping import shipping_lines
from towpath.views.story import is_news, line_for
from towpath.views.team import team_data
from towpath.views.transcripts import Passage, passages, transcript_path
from towpath.web.shelf import Followed

GLIMPSE_BYTES = 32 << 10


@dataclass(frozen=True)
class Turn:
    number: int
    started: TurnStarted
    at: float
    ended: TurnEnded | None

    @property
    def seconds(self) -> float:
        return self.ended.seconds if self.ended else int(time.time() - self.at)

    @property
    def spent(self) -> Tally:
        return Tally.of([self.ended.report.usage] if self.ended else [])


class Sight:
    def __init__(self, followed: Followed) -> None:
        self.ledger, self.events = followed.ledger, followed.events
        self.standing, self.state = self.ledger.run_state, self.ledger.state
        self.id, self.repository = self.state.id, self.ledger.repo.root.name
        self.title = one_line(self.state.started.goal, 140) or f"Run {self.id}"

    @cached_property
    def cases(self) -> dict[str, Case]:
        return dict(cases_of(self.state))

    @cached_property
    def counts(self) -> Counter[Status]:
        return Counter(case.status for case in self.cases.values())

    @cached_property
    def turns(self) -> list[Turn]:
        starts = ((event, at) for event, at in self.events if isinstance(event, TurnStarted))
        ended = self.state.accounts.ended
        return [Turn(n, event, at, ended.get(event.key)) for n, (event, at) in enumerate(starts, 1)]

    @cached_property
    def at_work(self) -> list[Turn]:
        return [turn for turn in self.turns if not turn.ended and self.standing == "running"]

    @cached_property
    def timeline(self) -> Timeline:
        began = self.state.started_at
        going = (
            Span("turn", turn.started.role, turn.started.task, turn.at - began, turn.seconds, "at work")
            for turn in self.at_work
        )
        return timeline_of([*spans_of(self.state, self.events), *going])

    @cached_property
    def graph(self) -> Graph:
        """A milestone's tasks wait for those of the one before."""
        needs = {name: progress.task.needs for name, progress in self.state.tasks.items()}
        stages = ([name for name in needs if name.startswith(stage)] for stage in self.state.program.stages)
        for earlier, later in pairwise(filter(None, stages)):
            needs |= {name: needs[name] or tuple(earlier) for name in later}
        return graph_of(needs)

    @cached_property
    def unconfirmed(self) -> dict[str, str]:
        """The decisions that only an agent or the policy accepted."""
        decisions = self.state.decisions.values()
        return {asked.id: line for asked in decisions if (line := not_by_the_owner(self.id, asked))}

    @cached_property
    def parts(self) -> dict[str, Any]:
        """What only some kinds of run have."""
        state, shown_elsewhere = self.state, set(self.unconfirmed.values())
        notes = {
            "The loop" if state.started.until else "Drafts": loop_lines(state),
            "Final review": review_lines(state),
            "Outside actions": action_lines(state),
            "Shipping": shipping_lines(state),
            "Worth a look": (line for line in summary.worth_a_look(state) if line not in shown_elsewhere),
        }
        return {
            "milestones": milestone_data(state),
            "team": team_data(state),
            "repositories": repositories_data(state),
            "notes": {title: listed for title, lines in notes.items() if (listed := list(lines))},
            "steps": list(dict.fromkeys(summary.next_steps(state, self.standing))),
        }

    @property
    def plan_review(self) -> dict[str, Any] | None:
        return plan_review_data(self.state)

    @property
    def spending(self) -> dict[str, Tally]:
        return breakdown(self.state)["role"]

    def story(self, most: int, *, only_news: bool = False) -> list[tuple[str, str]]:
        """The latest first, each with its time of day."""
        told = (line_for(e, at, self.state) for e, at in reversed(self.events) if not only_news or is_news(e))
        return [(line[:8], line[9:]) for line in islice(filter(None, told), most)]

    def transcript(self, turn: Turn) -> tuple[list[Passage], bool]:
        return passages(self.ledger, turn.started.key)

    def transcript_file(self, turn: Turn) -> str:
        return str(transcript_path(self.ledger, turn.started.key))

    def glimpse(self, turn: Turn) -> str:
        latest = reversed(passages(self.ledger, turn.started.key, GLIMPSE_BYTES)[0])
        return one_line(next((each.text for each in latest if each.kind != "gets"), ""), 160)

    def text(self, blob: str) -> str:
        path = self.ledger.project.blobs.path(blob)
        return path.read_text(errors="replace") if path.exists() else "`towpath gc` has removed this."

    def papers(self, asked: Asked) -> tuple[str, str]:
        """What a decision says of its subject, and the document whose path it gives, if any."""
        decision = asked.decision
        written = self.state.documents.get(decision.series or "")
        path = str(path_of(self.ledger, written.name)) if written else ""
        return decision.document.replace(path, "").strip(), self.text(written.text) if written else ""
