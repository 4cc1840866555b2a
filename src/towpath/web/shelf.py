"""Every run in the state directory, whatever its repository."""

import os
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from towpath.engine.ledger import Ledger
from towpath.engine.project import Project, state_directory
from towpath.git import Repository
from towpath.journal import Journal
from towpath.model.errors import BadInput, Refused, TowpathError
from towpath.model.events import ProjectEvent, RunCreated, RunEvent
from towpath.model.money import Tally
from towpath.model.state import Asked
from towpath.model.tasks import Status
from towpath.model.telegram import TelegramSettings
from towpath.views import one_line

MOST_FOLLOWED = 16


@dataclass(frozen=True)
class Card:
    """What the list keeps of a run, so that its journal need not stay open."""

    run: str
    goal: str
    kind: str
    repository: str
    state: str
    changed_at: float
    tasks: Counter[Status]
    spent: Tally
    asking: list[Asked]
    telegram: TelegramSettings | None


class Followed:
    """A run that somebody is looking at."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self._journal = ledger, ledger.open_journal()
        self.events: list[tuple[RunEvent, float]] = []

    def refresh(self) -> None:
        self.events += self._journal.unread()
        self.ledger.refresh()

    def close(self) -> None:
        self._journal.close()
        self.ledger.close()


class Shelf:
    """For one thread, since its journals are."""

    def __init__(self) -> None:
        self._cards: dict[Path, tuple[object, Card]] = {}
        self._followed: dict[str, Followed] = {}
        self._repositories: dict[Path, Repository] = {}

    def survey(self) -> tuple[list[Card], dict[str, str]]:
        """The runs, latest first, and why each of the others cannot be read."""
        cards, lost = [], {}
        for folder in folders():
            try:
                cards.append(self._card(folder))
            except (TowpathError, OSError) as error:
                lost[folder.name] = str(error)
        return sorted(cards, key=lambda card: -card.changed_at), lost

    def follow(self, run: str) -> Followed:
        followed = self._followed.pop(run) if run in self._followed else Followed(open_run(run))
        self._followed[run] = followed
        if len(self._followed) > MOST_FOLLOWED:
            self._followed.pop(next(iter(self._followed))).close()
        followed.refresh()
        return followed

    def _card(self, folder: Path) -> Card:
        """A driver that is killed writes nothing, so a run that was going is always looked at again."""
        stamp, kept = _stamp(folder), self._cards.get(folder)
        if kept and kept[0] == stamp and kept[1].state != "running":
            return kept[1]
        if kept and kept[1].state == "running":
            card = _card_of(self.follow(folder.name).ledger)
        else:
            with closing(_ledger(folder, self._repositories)) as ledger:
                card = _card_of(ledger)
        self._cards[folder] = stamp, card
        return card


def folders() -> list[Path]:
    return [journal.parent for journal in state_directory().glob("*/runs/*/journal.db")]


def open_run(run: str) -> Ledger:
    for folder in folders():
        if folder.name == run:
            return _ledger(folder, {})
    raise BadInput("no_run", f"This machine has no run {one_line(run, 40)!r}.", fix="towpath runs")


def _ledger(folder: Path, known: dict[Path, Repository]) -> Ledger:
    home = folder.parents[1]
    decoder: msgspec.msgpack.Decoder[ProjectEvent] = msgspec.msgpack.Decoder(ProjectEvent)
    with closing(Journal(home / "journal.db", decoder)) as journal:
        created = [event for event, _ in journal.unread() if isinstance(event, RunCreated)]
    if folder.name not in (each.run for each in created):
        raise BadInput("no_run", "It has not finished starting.", fix="towpath runs")
    created.sort(key=lambda each: each.run != folder.name)  # If its worktree has gone, another will do.
    roots = [Path(os.fsdecode(root)) for root in dict.fromkeys(each.root for each in created) if root]
    for root in roots:
        with suppress(BadInput):
            known[root] = known.get(root) or Repository.discover(root)
            if (project := Project(known[root])).directory == home:
                return Ledger(project, folder.name)
    message = f"Its repository is no longer at {roots[0] if roots else 'a known place'}."
    raise Refused("repository_missing", message, fix="Put it back there.")


def _card_of(ledger: Ledger) -> Card:
    run_state, state = ledger.run_state, ledger.state
    return Card(
        run=state.id,
        goal=one_line(state.started.goal, 140),
        kind="review" if state.started.under_review else state.started.kind,
        repository=ledger.repo.root.name,
        state=run_state,
        changed_at=state.changed_at,
        tasks=Counter(status for status, _ in state.standings().values()),
        spent=state.accounts.spent,
        asking=state.open_decisions,
        telegram=state.config.notices.telegram,
    )


def _stamp(folder: Path) -> list[tuple[int, int]]:
    """It changes whenever the journal does. An empty write-ahead log is only a reader's."""
    found = []
    for name in ("journal.db", "journal.db-wal"):
        with suppress(FileNotFoundError):
            facts = (folder / name).stat()
            found += [(facts.st_size, facts.st_mtime_ns)] * bool(facts.st_size)
    return found
