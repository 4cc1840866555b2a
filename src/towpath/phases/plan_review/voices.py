"""One lens: two voices side by side, neither of which hears the other."""

import re
from dataclasses import dataclass
from functools import partial

import msgspec

from towpath import prompts
from towpath.engine.run import Run
from towpath.engine.turns import Role, Turn
from towpath.model.config import Agent, Config
from towpath.model.errors import Failed
from towpath.model.plan_review import LENSES, Critique, Lens, LensHeard, PlanReview, Voice
from towpath.phases.plan_review.outline import Outline
from towpath.phases.plan_review.reconcile import reconcile
from towpath.phases.voices import Said, Unheard, hear
from towpath.views.matters import Matter, inherited, matters

FIRST, SECOND = Role("plan_reviewer", Critique), Role("second_voice", Critique)
FAMILIES = {"anthropic": "claude|opus|sonnet|haiku", "openai": r"codex|gpt|\bo\d", "google": "gemini|gemma"}


def agents(config: Config) -> tuple[str, str]:
    first = config.agent_for(FIRST.name)
    families = {name: _family(agent) for name, agent in config.agents.items()}
    others = (name for name, family in families.items() if family and family != families[first])
    return first, config.roles.get(SECOND.name) or next(others, first)


def _family(agent: Agent) -> str | None:
    """By its model, or else by its program. None where neither tells."""
    model = (agent.model or "").lower().rpartition("/")[2]
    program = agent.command[0].rpartition("/")[2] if agent.command else ""
    known = (name for name, signs in FAMILIES.items() if re.search(signs, model or f"{agent.kind} {program}"))
    return next(known, re.split(r"[^a-z]", model)[0] or None)


def _named(matter: Matter) -> str:
    return f"{matter.item.id} in {matter.item.place}: {matter.item.first.title}"


@dataclass(frozen=True)
class Sitting:
    run: Run
    review: PlanReview
    lens: Lens
    outline: Outline
    intent: str

    async def hold(self) -> None:
        run, state, version = self.run, self.run.state, self.review.latest.opened[self.lens]
        seats = zip((FIRST, SECOND), agents(run.config), strict=True)
        try:
            first, second = await hear(run, *([self._turn(*seat, version)] for seat in seats))
        except Unheard as lost:
            message = f"The {self.lens} lens is incomplete, as it lost its first voice. {lost}"
            raise Failed("lens_incomplete", message, fix=f"towpath resume {run.id}") from None
        if second.lost:
            run.note(f"The {self.lens} review of version {version} is degraded, to one voice. {second.lost}")
        ours, theirs = (said.result.findings if said.result else () for said in (first, second))
        raised = sum(len(hearing.items) for review in state.reviews.values() for hearing in review.hearings)
        items = reconcile(self.outline, ours, theirs, [m.item for m in self._answered()], raised + 1)
        voices = (self._kept(first), self._kept(second))
        run.record(LensHeard(self.lens, version, voices, items, review=self.review.name))

    def _turn(self, role: Role[Critique], agent: str, version: int) -> Turn[Critique]:
        key = f"plan_review/{self.review.name}/{self.lens}/{version}/{role.name}"
        return Turn(key, role, self._prompt, self.review.latest.commit, None, version, agent).gated(
            self._fault
        )

    def _kept(self, said: Said[Critique]) -> Voice:
        words = msgspec.json.format(msgspec.json.encode(said.result))
        return Voice(said.agent, self.run.blobs.put(words) if said.result else None, said.lost)

    def _fault(self, critique: Critique) -> str | None:
        for finding in critique.findings:
            if not self.outline.part_named(finding.place):
                return f"the plan has no part named {finding.place!r:.200}."
            if not finding.resolution.strip():
                return f"{finding.title!r:.200} proposes no resolution."
        return None

    def _answered(self) -> list[Matter]:
        every = [*inherited(self.run.state, self.review), *matters(self.run.state, self.review)]
        return [matter for matter in every if matter.is_live and matter.outcome != "open"]

    def _prompt(self) -> str:
        review = self.review
        earlier = [review.heard(lens) for lens in LENSES[: LENSES.index(self.lens)]]
        consensus = [
            f"{_named(m)} ({m.hearing.lens}; {m.item.severity}; {m.agreement})"
            + "".join(f"\n  voice {voice}: {finding.resolution}" for voice, finding in m.item.said.items())
            for m in matters(self.run.state, review)
            if m.hearing in earlier and not m.item.folded_into
        ]
        answered = [
            f"{_named(m)}\n  {m.outcome}: {m.asked.answer.words(m.asked.decision)}"
            for m in self._answered()
            if m.asked and m.asked.answer
        ]
        render = partial(prompts.render, "plan_reviewer", intent=self.intent, plan=self.outline.labelled)
        is_light = review.latest.depth(self.lens) == "light"
        return render(
            lens=self.lens, light=is_light, consensus="\n".join(consensus), answered="\n".join(answered)
        )
