"""Build every task that can be built, and end on a head that has been tested in full."""

import asyncio

from towpath.engine.budget import OutOfMoney
from towpath.engine.decisions import Waiting
from towpath.engine.driver import internal_error
from towpath.engine.invocations import wait_for_any
from towpath.engine.run import Halt, Run, abandon, together
from towpath.model.errors import Failed, TowpathError
from towpath.model.events import TaskBlocked
from towpath.model.tasks import Progress
from towpath.phases.build import branch
from towpath.phases.build.attempt import Overtaken, attempt
from towpath.phases.build.head import drop_orphans, prove_head, vet_entries
from towpath.phases.build.queue import MergeQueue
from towpath.phases.build.schedule import is_due, next_task
from towpath.phases.judge.review import Incomplete
from towpath.phases.judge.verdict import some
from towpath.project.plans import remaining_path
from towpath.project.repositories import check_repositories

MOST_QUEUED = 32
"""With this many more tasks under way than lanes, the checks set the pace, and more would only go stale."""


class Blocked(Failed):
    """All that could be built has been, and some tasks did not land."""


async def build(run: Run) -> None:
    """In every repository, whichever one this is the run's view from."""
    run = run.whole
    while True:
        for line in run.lines:
            branch.follow(line.ledger)
            await vet_entries(line)
        drop_orphans(run)
        await Crew(run).work()
        if run.state.open_decisions:
            raise Waiting
        if await _prove_heads(run):
            break
    for line in run.lines:
        branch.require_current(line.ledger)
    standings = run.state.standings()
    if blocked := [task for task, (status, _) in standings.items() if status == "blocked"]:
        first = next(task for task in blocked if run.state.tasks[task].status == "blocked")
        message = f"{len(blocked)} of {len(standings)} tasks did not land: {some(blocked)}."
        raise Blocked("tasks_blocked", message, fix=f"towpath why {first} --run {run.id}")


async def _prove_heads(run: Run) -> bool:
    """One at a time, as what comes off one branch may be what another needs."""
    if drop_orphans(run):
        return False
    for line in run.lines:
        if not await prove_head(line):
            return False
    return True


class Crew:
    """Keeps the lanes busy until no task can go on."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.queues = {line: MergeQueue(line) for line in map(run.line, (None, *run.state.sides))}
        self.active: dict[str, asyncio.Task[None]] = {}
        self.unpaid: dict[str, OutOfMoney] = {}
        self._ranked = 0

    async def work(self) -> None:
        run, serving = self.run, self._watched(asyncio.ensure_future(self._serve()))
        try:
            while not serving.done():
                self._reap()
                nap = wait_for_any(run, run.config.agent_for("coder"))
                has_room = run.lanes.spare > 0 and len(self.active) < run.lanes.size + MOST_QUEUED
                if progress := self._next(may_begin=has_room and not nap):
                    self.active[progress.id] = self._watched(asyncio.ensure_future(self._carry(progress)))
                    await asyncio.sleep(0)  # It takes its lane before we look again.
                elif self.active or self._next(may_begin=True):
                    if not any(working.done() for working in self.active.values()):
                        await run.changed(within=nap or None)
                else:
                    break
            if serving.done():
                serving.result()
        finally:
            await abandon(*self.active.values(), serving)
        for out_of_money in self.unpaid.values():
            raise out_of_money

    async def _serve(self) -> None:
        await together(*(queue.serve() for queue in self.queues.values()))

    def _next(self, *, may_begin: bool) -> Progress | None:
        state = self.run.state
        if self._ranked != len(state.tasks):
            self.run.priorities.update(
                remaining_path([progress.task for progress in state.tasks.values()]).items()
            )
            self._ranked = len(state.tasks)
        return next_task(state, self.active, self.unpaid, self.run.priorities, may_begin and not self.unpaid)

    def _reap(self) -> None:
        """Drop the tasks that ended, and stop those that the owner or a rebuilt branch took away."""
        state, held = self.run.state, self.run.state.held
        for name, working in list(self.active.items()):
            progress = state.tasks[name]
            if progress.status not in ("landed", "blocked") and (name in held or not is_due(state, progress)):
                working.cancel()
            if working.done():
                self.run.lanes.let_go(name)
                if not self.active.pop(name).cancelled():
                    working.result()

    async def _carry(self, progress: Progress) -> None:
        """Whatever goes wrong in one task stays in it, unless it is wrong for all."""
        run = self.run.line(progress.task.repo)
        try:
            if run.state.sides:
                check_repositories([progress.task], run.config.repositories)
            await attempt(run, self.queues[run], progress)
        except (Waiting, Overtaken):
            pass
        except OutOfMoney as error:
            self.unpaid[progress.id] = error
        except Halt:
            raise
        except Exception as error:
            run.require_room()
            is_ours = not isinstance(error, Incomplete | TowpathError)
            run.record(
                TaskBlocked(progress.id, internal_error(run, error).message if is_ours else str(error))
            )

    def _watched(self, task: asyncio.Task[None]) -> asyncio.Task[None]:
        task.add_done_callback(lambda _: self.run.nudge())
        return task
