"""What the owner can do from a distance. A run that had stopped for it then goes on by itself."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import closing
from typing import Literal

from towpath import notices
from towpath.engine import answers, steering
from towpath.engine.ledger import Ledger
from towpath.engine.project import state_directory
from towpath.engine.replies import Reply
from towpath.model import Written
from towpath.model.errors import BadInput, Refused, TowpathError
from towpath.model.events import RunStopped
from towpath.views import one_line
from towpath.web import keys
from towpath.web.shelf import open_run

LETTING_GO_SECONDS = 5
"""A driver records its stop, and keeps the run a little longer to store the receipts."""
STARTING = threading.Lock()


class Order(Written, frozen=True):
    do: Literal["answer", "tell", "retry", "skip", "resume", "cancel"]
    subject: str = ""
    """A decision or a task."""
    option: str | None = None
    note: str = ""
    pin: str = ""
    budget: str = ""


def obey(run: str, order: Order) -> str:
    """Gives what to tell the owner."""
    with closing(open_run(run)) as ledger:
        before, task = ledger.state.stop, order.subject
        match order.do:
            case "answer":
                if not (asked := ledger.state.decisions.get(order.subject)):
                    raise BadInput(
                        "bad_answer", f"Run {run} has no such decision.", fix=f"towpath status {run}"
                    )
                if asked.decision.reserved:
                    keys.require_pin(order.pin)
                return answer(ledger, Reply({order.subject: order.option}), order.note, "dashboard")
            case "tell":
                steering.tell(ledger, task, order.note)
                return f"{task} has your note.{_go_on(ledger, before)}"
            case "retry":
                steering.retry(ledger, task, order.note)
                return f"{task} is open again.{_go_on(ledger, before)}"
            case "skip":
                steering.skip(ledger, task)
                return f"{task} is cancelled, with all that needs it.{_go_on(ledger, before)}"
            case "resume":
                if order.budget:
                    keys.require_pin(order.pin)
                _towpath(ledger, "resume", "--detach", *[f"--budget={order.budget}"] * bool(order.budget))
                return "The run goes on."
            case "cancel":
                _towpath(ledger, "cancel")
                return "The run has stopped. Its work is kept."


def answer(ledger: Ledger, reply: Reply, note: str, channel: str) -> str:
    (asked,) = answers.answer(ledger, reply, note, "human", channel, revoke=False)
    assert asked.answer
    words = one_line(asked.answer.words(asked.decision), 80).rstrip(".")
    return f"{asked.id}: {words}.{_go_on(ledger, None)}"


def _go_on(ledger: Ledger, before: RunStopped | None) -> str:
    """Start a driver if the run had only been waiting, or had ended and has work again. Or say how to."""
    resume = f"in {ledger.repo.root}: towpath resume {ledger.id}"
    with STARTING:
        ledger.refresh()
        stop = ledger.state.stop
        is_freed = stop.state == "waiting" and not stop.problem if stop else before is not None
        if not is_freed:
            notices.post(ledger)
            if stop and stop.state == "waiting" and stop.problem:
                return f" The run is still held. {stop.problem.message} {stop.problem.fix}"
            return f" The run was interrupted. To go on, {resume}" * (ledger.run_state == "interrupted")
        deadline = time.monotonic() + LETTING_GO_SECONDS
        while ledger.is_driven and time.monotonic() < deadline:
            time.sleep(0.05)
        try:
            _towpath(ledger, "resume", "--detach")
        except TowpathError as error:
            if error.problem.code != "run_busy":
                return (
                    f" That is recorded, but the run has stopped. {error} {error.problem.fix} Then, {resume}"
                )
    return " The run goes on."


def _towpath(ledger: Ledger, command: str, *flags: str) -> None:
    """A driver is a process of its own, which outlives the dashboard."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", "towpath", command, ledger.id, *flags, "--json"],
        cwd=ledger.repo.root,
        env=os.environ | {"TOWPATH_HOME": str(state_directory())},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        start_new_session=True,
    )
    if not done.stdout:
        message = f"`towpath {command}` ended with status {done.returncode}, and said nothing."
        raise Refused("detach_failed", message, fix=f"towpath {command} {ledger.id}")
    if error := json.loads(done.stdout).get("error"):
        raise Refused(error["code"], error["message"], fix=error["fix"])
