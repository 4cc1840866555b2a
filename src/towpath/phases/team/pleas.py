"""The stop judge hears any seat that would give up or defer."""

from towpath.engine.mail import builder_of
from towpath.engine.run import Run
from towpath.model.loops import StopRuled
from towpath.model.results import CoderResult
from towpath.model.tasks import Progress
from towpath.model.team import RoleRested
from towpath.phases.loops import stopping
from towpath.phases.team.posting import post

MOST_EXCUSES = 3
"""That are sent back for one piece of work. Then somebody higher up is told."""


def send_back(run: Run, ruling: StopRuled, work: str, role: str, task: str | None = None) -> bool:
    """Says whether the role has a new message."""
    series = f"excuse/{work}/"
    earlier = sum(key.startswith(series) for key in run.state.team.messages)
    text = f"That is no reason to stop: {ruling.reason}"
    is_due = ruling.verdict == "excuse" and earlier < MOST_EXCUSES
    return is_due and post(run, series + ruling.key, text, to=role, task=task)


async def hear_builder(run: Run, progress: Progress, said: CoderResult | None) -> None:
    """Before its work is judged. An excuse earns it another turn, which costs no attempt."""
    if run.state.started.kind == "team" and said and (words := stopping.proposal(said.stop, said.summary)):
        task = progress.task
        left = f"Whatever this task still lacks. {task.title}\n\n{task.brief}"
        ruling = await stopping.judge(run, f"stop/{progress.key}", words, left)
        _pass_on(
            run, ruling, f"task/{task.id}/{progress.generation}", builder_of(run.state, task.id), task.id
        )


async def hear_member(run: Run, rested: RoleRested) -> None:
    """After a turn that had messages, and no task."""
    if (said := rested.result) and (words := stopping.proposal(said.stop, said.summary)):
        team = run.state.team
        asked = [each.text for each in team.messages.values() if each.to == rested.role][-2 * MOST_EXCUSES :]
        left = "\n\n".join((f"Whatever the {rested.role} has not done of these messages.", *asked))
        ruling = await stopping.judge(run, f"stop/{rested.key}", words, left)
        _pass_on(run, ruling, f"role/{rested.role}/{run.state.tip}", rested.role)


def _pass_on(run: Run, ruling: StopRuled, work: str, role: str, task: str | None = None) -> None:
    """One seat's blocker need not be the team's, so it is the manager's to deal with."""
    send_back(run, ruling, work, role, task)
    if ruling.verdict != "no_stop" and not any(key.endswith(ruling.key) for key in run.state.team.messages):
        who = f"The {role}" + (f" of task {task}" if task else "")
        how = "met a real blocker" if ruling.verdict == "blocker" else "keeps putting work off"
        post(run, ruling.key, f"{who} {how}. The stop judge says: {ruling.reason}")
