"""The commands with which the owner steps in."""

import re
import sys
from dataclasses import asdict
from typing import get_args

import click
from msgspec import to_builtins

from towpath import notices
from towpath.cli.output import json_option, run_option, show
from towpath.engine import answers, replies, steering
from towpath.engine.decisions import apply_policy
from towpath.engine.facts import clashes
from towpath.engine.ledger import Ledger
from towpath.engine.project import Project
from towpath.model.config import Phase, Policy
from towpath.model.errors import BadInput
from towpath.model.events import FactRetired, PolicySet
from towpath.views import counted, one_line
from towpath.views.summary import summary_data

by_option = click.option(
    "--by", metavar="human|agent:ID", help="Who answers. Required where there is no terminal."
)


@click.command()
@click.argument("tokens", nargs=-1)
@click.option("--note", default="", help="Words to go with the answer.")
@by_option
@click.option("--revoke", is_flag=True, help="Take back the earlier answer first.")
@run_option
@json_option
def answer(tokens: tuple[str, ...], note: str, by: str | None, revoke: bool, run: str | None) -> None:
    """Answer open decisions: `d1b d2a`, `all`, or in words."""
    ledger, (by, channel), reply = Ledger.find(run), answerer(by), replies.parse(tokens)
    lines = [
        f"{asked.id}: {one_line(asked.answer.words(asked.decision))}"
        if asked.answer
        else f"{asked.id} is open again."
        for asked in answers.answer(ledger, reply, note, by, channel, revoke=revoke)
    ]
    needed = [
        " or ".join(asked.id + option for option in asked.decision.options) or f"{asked.id} WORDS"
        for asked in ledger.state.open_decisions
    ]
    lines += [f"Still needed: {'; '.join(needed)}"] * bool(needed)
    acknowledge(ledger, *lines, *clashes(ledger.project.facts))


@click.command()
@click.argument("task")
@click.argument("words", nargs=-1, required=True)
@run_option
@json_option
def tell(task: str, words: tuple[str, ...], run: str | None) -> None:
    """Say something to a task's next turn. A landed task gets a fix on top."""
    ledger = Ledger.find(run)
    steering.tell(ledger, task, " ".join(words))
    status = ledger.state.tasks[task].status
    if status == "landed":
        said = f"{task} has landed, so {list(ledger.state.tasks)[-1]} will be built on top."
    elif status in ("blocked", "skipped"):
        said = f"{task} will hear it after `towpath retry {task} --run {ledger.id}`."
    else:
        said = f"{task} will hear it at its next turn."
    acknowledge(ledger, said)


@click.command()
@click.argument("task")
@click.option("--note", default="", help="What the coder should know this time.")
@run_option
@json_option
def retry(task: str, note: str, run: str | None) -> None:
    """Reopen a blocked or skipped task, with fresh attempts."""
    ledger = Ledger.find(run)
    steering.retry(ledger, task, note)
    acknowledge(ledger, f"{task} is open again.")


@click.command()
@click.argument("task")
@run_option
@json_option
def skip(task: str, run: str | None) -> None:
    """Drop a task, and so the tasks that need it."""
    ledger = Ledger.find(run)
    steering.skip(ledger, task)
    acknowledge(ledger, f"Skipped: {', '.join(ledger.state.dependants([task]))}.")


@click.command()
@click.argument("task", required=False)
@click.option("--phase", type=click.Choice(["plan", "build"]), help="Take back a whole phase.")
@click.option("--yes", is_flag=True, help="Do it. Without this, it is only a preview.")
@run_option
@json_option
def undo(task: str | None, phase: str | None, yes: bool, run: str | None) -> None:
    """Take back a task and its dependants, or a phase."""
    from towpath.phases import undo as undoing

    if (task is None) == (phase is None):
        raise BadInput("bad_usage", "Give a task or --phase.", fix="towpath undo --help")
    ledger = Ledger.find(run)
    taken = (undoing.undo if yes else undoing.preview)(ledger, task, phase)
    what = ", ".join(["the plan"] * taken.plan_too + taken.tasks) or "nothing"
    lines = [
        f"{'Took' if yes else 'This would take'} back {what}: {counted(len(taken.commits), 'commit')}.",
        f"The work stays under {ledger.state.ref('work')}. It is built afresh unless you skip it.",
        *(f"{name} rests on it, so it comes off too and is merged again." for name in taken.requeued),
    ]
    if yes:
        acknowledge(ledger, *lines)
    else:
        command = f"towpath undo {task or f'--phase {phase}'} --run {ledger.id} --yes"
        show(
            lambda: {"run": ledger.id, **asdict(taken), "command": command}, lambda: [*lines, f"  {command}"]
        )


@click.command()
@click.argument("choice", type=click.Choice(get_args(Policy)))
@click.option("--phase", type=click.Choice(get_args(Phase)), help="By default, every phase.")
@run_option
@json_option
def policy(choice: Policy, phase: Phase | None, run: str | None) -> None:
    """Choose whether a run asks you, or takes the recommendations."""
    ledger = Ledger.find(run)
    with ledger.commanding():
        ledger.record(PolicySet(choice, phase))
        apply_policy(ledger)
    acknowledge(
        ledger, f"The policy for {phase or 'every phase'} is now {choice}. Reserved decisions stay yours."
    )


@click.command()
@click.option("--retire", metavar="ID", multiple=True, help="It no longer holds.")
@json_option
def facts(retire: tuple[str, ...]) -> None:
    """List your earlier answers, which later runs are given."""
    project = Project.here()
    for name in set(retire) - project.facts.keys():
        raise BadInput("no_fact", f"No fact in force is named {name!r}.", fix="towpath facts")
    if retire:
        project.require_owner()
        project.record(*map(FactRetired, retire))
    held = project.facts
    lines = [f"{name}  {one_line(fact.question)} {one_line(fact.answer)}" for name, fact in held.items()]
    show(
        lambda: {"facts": to_builtins(held), "clashes": clashes(held)},
        lambda: [*lines, *clashes(held)] or ["None."],
    )


def answerer(by: str | None) -> tuple[str, str]:
    """Who it is, and by what channel."""
    at_terminal = sys.stdin is not None and sys.stdin.isatty()
    by = by or ("human" if at_terminal else "")
    if not re.fullmatch(r"human|agent:[\w.@/-]{1,64}", by):
        fix = "Add `--by human` if you are the owner, or `--by agent:ID` if you are an agent."
        raise BadInput("bad_answer", "Say who answers: human, or agent:ID.", fix=fix)
    return by, "terminal" if at_terminal else "command"


def acknowledge(ledger: Ledger, *lines: str) -> None:
    notices.post(ledger)
    run_state = ledger.run_state
    go_on = [f"To go on: towpath resume {ledger.id}"] * (run_state in ("waiting", "interrupted"))
    show(lambda: summary_data(ledger.state, run_state), lambda: [*lines, *go_on])
