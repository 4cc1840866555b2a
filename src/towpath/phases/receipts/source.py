"""Find a run's dossier: from its journal where it ran, and from its ref anywhere else."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Self

import msgspec

from towpath.engine.ledger import Ledger
from towpath.engine.project import Project
from towpath.evidence.results import Results
from towpath.model.dossier import Dossier
from towpath.model.errors import BadInput
from towpath.model.evidence import Receipt
from towpath.phases.receipts import store
from towpath.views.dossier import dossier_of


@dataclass
class Source:
    project: Project
    dossier: Dossier
    ledger: Ledger | None
    """None for a record that was fetched, which is somebody else's word."""

    @classmethod
    def find(cls, project: Project, name: str | None) -> Self:
        """With no name, the latest that ran here, or else the latest that was fetched."""
        own = project.runs
        runs = [*(run for run in store.stored_runs(project.repo) if run not in own), *own]
        matches = [run for run in runs if run.endswith(name)] if name else runs[-1:]
        if len(matches) > 1:
            raise BadInput("no_run", f"Several runs match {name!r}.", fix=f"Name one: {', '.join(matches)}")
        if not matches:
            message = f"This repository has no run{f' named {name!r}' if name else ''}, made here or fetched."
            raise BadInput("no_run", message, fix=store.FETCH)
        if matches[0] not in own:
            return cls(project, store.load(project.repo, matches[0]), None)
        ledger = Ledger(project, matches[0])
        return cls(project, dossier_of(ledger), ledger)

    @property
    def others(self) -> dict[str, Self]:
        """The same run's, in the project's other repositories. A fetched record is of one alone."""
        sides = self.ledger.lines[1:] if self.ledger else []
        return {side.state.name: type(self)(side.project, dossier_of(side), side) for side in sides}

    def damage(self, receipt: Receipt) -> str | None:
        """What is wrong with its output and results. Every copy that exists must fit its hash."""
        for what, name in (("output", receipt.output), ("results", receipt.results)):
            hashes = {sha256(copy).hexdigest() for copy in self._copies(name)} if name else {name}
            if hashes != {name}:
                return f"its {what} {'was altered' if hashes else 'is missing'}"
        try:
            self.results(receipt)
        except (msgspec.DecodeError, UnicodeDecodeError):
            return "its results cannot be read"
        return None

    def results(self, receipt: Receipt) -> Results | None:
        """For a receipt that has no damage."""
        name = receipt.results
        return msgspec.msgpack.decode(next(self._copies(name)), type=Results) if name else None

    def _copies(self, name: str) -> Iterator[bytes]:
        if (stored := self._stored.get(f"outputs/{name}")) is not None:
            yield stored
        if self.ledger and self.project.blobs.path(name).exists():
            yield self.project.blobs.read(name)

    @cached_property
    def _stored(self) -> dict[str, bytes]:
        return store.read(self.project.repo, self.dossier.run, (f"outputs/{n}" for n in self.dossier.outputs))
