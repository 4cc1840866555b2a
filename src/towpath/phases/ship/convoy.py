"""The repositories that have work to ship. One that fails holds back only the merges that need it."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from towpath.engine.budget import OutOfMoney
from towpath.engine.run import Halt, Run
from towpath.model.errors import Problem, TowpathError
from towpath.model.shipping import Mode, ShipFailed
from towpath.phases.ship.merge import Pending
from towpath.phases.ship.route import Route, upstream

Move = Callable[[Route, Mode], Awaitable[Pending | None]]


class Convoy:
    def __init__(self, run: Run, route: Route | None = None) -> None:
        """Given a route, it is of that one alone."""
        self.run, self._routes = run, {route.run: route} if route else {}
        self._alone = route.run if route else None if run.state.sides else run

    @property
    def lines(self) -> list[Run]:
        """Each after those that it needs. Where they need each other, as they are listed."""
        if self._alone:
            return [self._alone]
        laden = [line for line in self.run.lines if has_work(line)] or [self.run]
        try:
            return list(TopologicalSorter({line: upstream(line) for line in laden}).static_order())
        except CycleError:
            return laden

    @property
    def is_merged(self) -> bool:
        return all(map(_is_merged, self.lines))

    def route(self, line: Run) -> Route:
        if line not in self._routes:
            self._routes[line] = Route.of(line)
        return self._routes[line]

    async def step(self, move: Move, mode: Mode) -> Pending | None:
        """Move each once. Gives what is most worth knowing of all that they wait for."""
        if self._alone:
            return await move(self.route(self._alone), mode)
        tips, waits, errors = dict[Run, str](), list[Pending](), list[TowpathError]()
        for line in self.lines:
            ahead = [each.state.name for each in upstream(line) if each in tips and not _is_merged(each)]
            try:
                if pending := await self._move(line, move, mode, ahead):
                    waits.append(replace(pending, repo=line.state.name))
            except (Halt, OutOfMoney) as error:
                raise _placed(error, line) from None
            except TowpathError as error:
                errors.append(_placed(error, line))
            tips[line] = line.state.tip
        if errors:
            self.run.record(*(ShipFailed(error.problem) for error in errors[1:]))
            raise errors[0]
        moved = (line for line in self.lines if tips.get(line) != line.state.tip)
        waits += [Pending("its new work to be shipped", repo=line.state.name) for line in moved]
        return max(waits, key=lambda pending: bool(pending.failed), default=None)

    async def _move(self, line: Run, move: Move, mode: Mode, ahead: list[str]) -> Pending | None:
        if not ahead or mode in ("push", "pr") or _is_merged(line):
            return await move(self.route(line), mode)
        proposing = await move(self.route(line), "pr") if mode == "merge" else None
        return proposing or Pending(f"{', '.join(ahead)} to be merged first")


def has_work(line: Run) -> bool:
    return _is_merged(line) or any(entry.task or entry.is_owners for entry in line.state.entries)


def _is_merged(line: Run) -> bool:
    return line.state.shipment.merge is not None


def _placed(error: TowpathError, line: Run) -> TowpathError:
    said = error.problem
    error.problem = Problem(said.code, f"In {line.state.name}: {said.message}", said.fix)
    return error
