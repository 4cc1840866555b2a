"""The host's side of a run: take a turn once, and answer it once. The journal's lock orders both."""

import time
from collections.abc import Callable

from towpath.engine.invocations import is_wanted
from towpath.engine.ledger import Ledger
from towpath.model.errors import BadInput, Refused
from towpath.model.host import Offer, Submission, turn_id
from towpath.model.turns import Report
from towpath.runners.local import job_directory
from towpath.runners.tray import Tray
from towpath.workspaces.disk import load, save


def open_turns(ledger: Ledger) -> dict[str, Tray]:
    """Those that wait for an answer, by id, oldest first."""
    state = ledger.state
    wanted = (key for key in state.accounts.reserved if is_wanted(state, state.accounts.started[key]))
    trays = {turn_id(ledger.id, key): Tray(job_directory(ledger.directory, key)) for key in wanted}
    return {name: tray for name, tray in trays.items() if tray.is_open and not state.cancelled}


def take(ledger: Ledger) -> Offer | None:
    """A turn that nobody has been given."""
    with ledger.exclusive():
        for tray in open_turns(ledger).values():
            if not tray.taken.exists():
                return _hand_out(tray)
    return None


def take_again(ledger: Ledger, name: str) -> Offer:
    with ledger.exclusive():
        if _is_answered(ledger, name):
            raise Refused("turn_over", f"Turn {name} has its answer.", fix=f"towpath next --run {ledger.id}")
        return _hand_out(_tray(ledger, name))


def submit(ledger: Ledger, name: str, read: Callable[[Offer], Report]) -> bool:
    """False if it had an answer already, which stands."""
    with ledger.exclusive():
        if _is_answered(ledger, name):
            return False
        offer = _hand_out(_tray(ledger, name))
    report = read(offer)  # It may wait on a pipe, so not under the lock.
    with ledger.exclusive():
        if _is_answered(ledger, name):
            return False
        tray = _tray(ledger, name)
        save(tray.answer, Submission(report, max(0, time.time() - tray.taken.stat().st_mtime)))
    return True


def _hand_out(tray: Tray) -> Offer:
    if not tray.taken.exists():
        tray.taken.touch()
    offer = load(tray.offer, Offer)
    assert offer
    return offer


def _is_answered(ledger: Ledger, name: str) -> bool:
    accounts = ledger.state.accounts
    key = next((key for key in accounts.started if turn_id(ledger.id, key) == name), None)
    if key is None:
        fix = f"`towpath next --run {ledger.id}` lists the turns that are out."
        raise BadInput("no_turn", f"Run {ledger.id} has no turn {name!r:.80}.", fix=fix)
    if ended := accounts.ended.get(key):
        return not ended.report.failure or ended.report.failure.kind == "declined"
    return Tray(job_directory(ledger.directory, key)).answer.exists()


def _tray(ledger: Ledger, name: str) -> Tray:
    if tray := open_turns(ledger).get(name):
        return tray
    message = f"Turn {name} is no longer wanted: its task was skipped or begun again, or the run has ended."
    raise Refused("turn_over", message, fix=f"towpath next --run {ledger.id}")
