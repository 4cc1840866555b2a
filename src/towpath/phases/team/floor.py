"""Keep the tasks building and the messages moving, until all seats are idle."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from towpath.engine import mail
from towpath.engine.decisions import Waiting
from towpath.engine.run import Halt, Run, abandon
from towpath.model.team import MANAGER, OURSELVES, OWNER
from towpath.phases.actions.errand import is_settled
from towpath.phases.build import Blocked, build
from towpath.phases.build.schedule import is_buildable
from towpath.phases.team.posting import post
from towpath.phases.team.waking import ON_TASKS, wake
from towpath.views.actions import standing

BUILDING = ""
"""Among the roles at work, it stands for all that are on tasks."""


class Floor:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.active: dict[str, asyncio.Task[None]] = {}
        self.errors: list[BaseException] = []
        """After one, nothing new begins, and what is under way may finish."""
        self._offered: object = None

    async def work(self) -> None:
        try:
            while True:
                self._reap()
                if not self.errors:
                    self._pass_on_answers()
                    self._pass_on_outcomes()
                    self._build()
                    self._wake()
                if not self.active and (self.errors or not self._awaits_an_action()):
                    break
                await self.run.changed()
        finally:
            await abandon(*self.active.values())
        for error in self.errors:
            raise error

    def _reap(self) -> None:
        for name, working in list(self.active.items()):
            if working.done() and (error := self.active.pop(name).exception()):
                if isinstance(error, Halt):
                    raise error
                self.errors.append(error)

    def _pass_on_answers(self) -> None:
        for asked in list(self.run.state.decisions.values()):
            put, answer = self.run.state.team.questions.get(asked.decision.key), asked.answer
            if put and answer and not put.task:
                text = f"{put.question.text}\nAnswered by {answer.by}: {answer.words(asked.decision)}"
                sender = OWNER if answer.is_the_owners else OURSELVES
                post(self.run, f"answer/{asked.id}/{asked.revoked}", text, sender, put.role)

    def _pass_on_outcomes(self) -> None:
        """A coder may be long gone, so the manager hears in its place."""
        for errand in filter(is_settled, list(self.run.state.errands.values())):
            request, outcome = errand.request, ". ".join(standing(self.run.state, errand))
            text = f"The action {request.name} ({errand.id}): {outcome}"
            post(self.run, errand.key, text, to=MANAGER if request.role in ON_TASKS else request.role)

    def _awaits_an_action(self) -> bool:
        state = self.run.state
        return not state.open_decisions and not all(map(is_settled, state.errands.values()))

    def _build(self) -> None:
        """Never twice for the same work: a decision may be all that is in its way."""
        state = self.run.state
        if BUILDING not in self.active:
            ready = [
                (each.key, each.generation) for each in state.tasks.values() if is_buildable(state, each)
            ]
            offer = (ready, [asked.id for asked in state.open_decisions])
            if ready and offer != self._offered:
                self._offered = offer
                self._begin(BUILDING, _build_what_can_be(self.run))

    def _wake(self) -> None:
        """A coder or a reviewer hears its messages on a task, as long as a task may come."""
        state = self.run.state
        addressed = {*state.team.awake, *(message.to for message in mail.unclaimed(state))}
        for role in sorted(addressed.intersection(mail.roles_of(state)), key=lambda role: role in ON_TASKS):
            if role not in self.active and (
                role in state.team.awake or role not in ON_TASKS or not self.active
            ):
                self._begin(role, wake(self.run, role))

    def _begin(self, name: str, work: Coroutine[Any, Any, None]) -> None:
        self.active[name] = asyncio.ensure_future(work)
        self.active[name].add_done_callback(lambda _: self.run.nudge())


async def _build_what_can_be(run: Run) -> None:
    """A task that is blocked, or waits, is no end for a team."""
    with suppress(Waiting, Blocked):
        await build(run)
