"""One repository's place in the state directory, and what outlives its runs."""

import math
import os
import re
from functools import cached_property
from pathlib import Path

import msgspec

from towpath.git import Repository
from towpath.journal import Blobs, Journal
from towpath.model import digest
from towpath.model.decisions import Fact
from towpath.model.errors import BadInput, Refused
from towpath.model.events import BaseChecked, FactRecorded, FactRetired, ProjectEvent, RunCreated


def state_directory() -> Path:
    if chosen := os.environ.get("TOWPATH_HOME"):
        return Path(chosen).expanduser().resolve()
    import platformdirs

    return platformdirs.user_state_path("towpath").resolve()


class Project:
    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        common = repo.common_dir.resolve()
        name = re.sub(r"\W+", "-", (common.parent if common.name == ".git" else common).name, flags=re.ASCII)
        self.directory = state_directory() / f"{name[:16].strip('-')}-{digest(os.fsencode(common))[:8]}"
        self.blobs = Blobs(self.directory / "blobs")
        self.workspaces = self.directory / "w"
        """Short, since sockets are made under it."""
        self._events: list[tuple[ProjectEvent, float]] = []

    @classmethod
    def here(cls) -> "Project":
        return cls(Repository.discover(Path.cwd()))

    @cached_property
    def journal(self) -> Journal[ProjectEvent]:
        try:
            self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            message = f"The state directory {self.directory} cannot be made: {error.strerror}."
            raise Refused("state_unusable", message, fix="Set TOWPATH_HOME to a folder of yours.") from error
        return Journal(self.directory / "journal.db", msgspec.msgpack.Decoder(ProjectEvent))

    @property
    def events(self) -> list[tuple[ProjectEvent, float]]:
        if self.directory.exists():
            self._events += self.journal.unread()
        return self._events

    def record(self, *events: ProjectEvent) -> None:
        self.journal.append(events)

    def run_directory(self, run: str) -> Path:
        return self.directory / "runs" / run

    @property
    def runs(self) -> list[str]:
        """Oldest first. One that was driven, and that this journal has since lost, is listed again."""
        if self._unlisted():
            with self.journal.exclusive():
                self.record(*map(RunCreated, self._unlisted()))
        return self._listed()

    def _listed(self) -> list[str]:
        return [event.run for event, _ in self.events if isinstance(event, RunCreated)]

    def _unlisted(self) -> list[str]:
        locks, listed = list(self.directory.glob("runs/*/lock")), set(self._listed())
        lost = (lock for lock in locks if lock.parent.name not in listed)
        return [lock.parent.name for lock in sorted(lost, key=os.path.getmtime)]

    def find_run(self, name: str | None) -> str:
        """The run with this id, or with this end to its id. With no name, the latest."""
        runs = self.runs
        if not runs:
            raise BadInput("no_run", "This repository has no run yet.", fix='towpath run "GOAL"')
        matches = [run for run in runs if run.endswith(name)] if name else runs[-1:]
        if len(matches) != 1:
            how_many = "Several runs match" if matches else "No run is named"
            raise BadInput("no_run", f"{how_many} {name!r}.", fix="towpath runs")
        return matches[0]

    def require_owner(self) -> None:
        """The sandbox hides the journal from a job. Without one, this still turns away an honest agent."""
        if os.environ.get("TOWPATH_RUN") in self.runs:
            message = "A run's own agents and checks cannot answer or steer."
            raise Refused("own_agent", message, fix="Put a `question` in your result.")

    def base_check(self, key: str) -> tuple[BaseChecked, float] | None:
        found = ((event, at) for event, at in reversed(self.events) if isinstance(event, BaseChecked))
        return next(((event, at) for event, at in found if event.receipt.key == key), None)

    @property
    def facts(self) -> dict[str, Fact]:
        """Those in force, by id."""
        return self.facts_before(math.inf)

    def facts_before(self, time: float) -> dict[str, Fact]:
        recorded = ((event.fact, at) for event, at in self.events if isinstance(event, FactRecorded))
        retired = {event.id for event, _ in self.events if isinstance(event, FactRetired)}
        numbered = {f"f{number}": fact for number, (fact, at) in enumerate(recorded, 1) if at < time}
        return {name: fact for name, fact in numbered.items() if name not in retired}
