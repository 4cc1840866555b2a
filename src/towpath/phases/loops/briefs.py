"""What a round is told, and what its coder said."""

from towpath import prompts
from towpath.engine.run import Run
from towpath.model.loops import ROUND, Measured, Until
from towpath.model.plan import Task
from towpath.model.state import State
from towpath.phases.loops.drafts import Hold
from towpath.phases.loops.stopping import proposal
from towpath.views import one_line
from towpath.views.actions import action_lines

RECALLED = 10
"""How many of the latest rounds, and of the latest actions, a brief lists."""


def next_round(run: Run, until: Until, measured: Measured, hold: Hold | None, overruled: str) -> Task:
    """A held round is for one draft, so that building one does not clear the rest."""
    state, number = run.state, len(run.state.loop.rounds) + 1
    title, job = f"{one_line(state.started.goal, 55).rstrip('.')} (round {number})", ""
    if hold:
        path = hold.drafts[(hold.number - 1) % len(hold.drafts)].path
        title, job = one_line(f"Build {path}", 5000), f"This round has to build {path}.\n\n{hold.words}"
    news = {
        "This round": job,
        "Where the condition stands": "" if hold else f"Not met. {measured.summary}\n\n{measured.detail}",
        "The last round proposed to stop, and may not": overruled,
        "Earlier rounds": "\n".join(_recalled(state, each.id) for each in state.loop.rounds[-RECALLED:]),
        "The owner adds": "\n".join(_owners_words(state)),
        "Outside actions": "\n".join(action_lines(state)[-RECALLED:]),
    }
    brief = prompts.render("round", number=number, goal=state.started.goal, until=until, news=news)
    return Task(f"{ROUND}{number}", title, brief)


def last_words(state: State, task: str) -> str | None:
    """What may be a proposal to stop. To change nothing, and say why, is one."""
    progress = state.tasks[task]
    turns = (
        turn
        for key, turn in reversed(state.accounts.ended.items())
        if key.startswith(f"{progress.key}/coder")
    )
    result = next((turn.report.result for turn in turns), None)
    stop = result.get("stop") if isinstance(result, dict) else None
    summary = progress.reply.summary if progress.reply else ""
    return proposal(stop if isinstance(stop, str) else "", summary) or (None if progress.work else summary)


def _recalled(state: State, task: str) -> str:
    progress = state.tasks[task]
    outcome = "landed" if progress.status == "landed" else f"did not land: {progress.reason}"
    said = f" Its coder said: {progress.reply.summary}" if progress.reply and progress.reply.summary else ""
    return one_line(f"{task} {outcome}.{said}", 600)


def _owners_words(state: State) -> list[str]:
    """What they told one round, or answered it, holds for the later ones."""
    told = [note for progress in state.tasks.values() for note in progress.notes]
    answered = [
        f"{asked.decision.question} {asked.answer.words(asked.decision)}"
        for asked in state.decisions.values()
        if asked.answer and asked.answer.is_the_owners and not asked.decision.task and asked.answer.note
    ]
    return [*told, *answered]
