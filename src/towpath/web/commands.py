"""What the owner can do from a distance. A run that had stopped for it then goes on by itself."""

import json
import subprocess
import sys
import threading
import time
from contextlib import closing
from typing import Literal

from towpath import notices
from towpath.engine import answers, steering
from towpath.engine.ledger import Ledger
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
    return (
        f"{asked.id}: {one_line(asked.answer.words(asked.decision), 80).rstrip('.')}.{_go_on(ledger, None)}"
    )


def _go_on(ledger: Ledger, before: RunStopped | None) -> str:
    """Start a driver if the run had only been waiting, or had ended and has work again."""
    state = ledger.state
    with STARTING:
        ledger.refresh()
        stop = state.stop
        if not ((stop.state == "waiting" and not stop.problem) if stop else before):
            notices.post(ledger)
            is_stopped = ledger.run_state in ("waiting", "interrupted")
            return f" To go on, press Resume, or run: towpath resume {ledger.id}" * is_stopped
        deadline = time.monotonic() + LETTING_GO_SECONDS
        while ledger.is_driven and time.monotonic() < deadline:
            time.sleep(0.05)
        try:
            _towpath(ledger, "resume", "--detach")
        except TowpathError as error:
            if (problem := error.problem).code != "run_busy":
                where = f"Then, in {ledger.repo.root}: towpath resume {ledger.id}"
                return (
                    f" That is recorded, but the run did not go on. {problem.message} {problem.fix} {where}"
                )
    return " The run goes on."


def _towpath(ledger: Ledger, command: str, *flags: str) -> None:
    """A driver is a process of its own, which outlives the dashboard."""
    argv = [sys.executable, "-P", "-m", "towpath", command, ledger.id, *flags, "--json"]
    done = subprocess.run(
        argv, cwd=ledger.repo.root, stdin=subprocess.DEVNULL, capture_output=True, start_new_session=True
    )
    if error := json.loads(done.stdout).get("error"):
        raise Refused(error["code"], error["message"], fix=error["fix"])
