"""The tools that turns are given. To add one, add a row: its arguments, whom it is for, and its handler."""

from typing import Any

from towpath.engine.mail import roles_of
from towpath.model.paid import PAID
from towpath.model.results import Question
from towpath.model.team import REVIEWER
from towpath.phases.tools.acting import ActionRequest, actions_for, request_action
from towpath.phases.tools.asking import ask_owner
from towpath.phases.tools.checking import CheckRequest, names_for, run_check
from towpath.phases.tools.kit import Caller, Tool
from towpath.phases.tools.messages import Message, ReviewRequest, request_review, send_message
from towpath.phases.tools.tasks import Lookup, NewTask, add_task, read_tasks

TOOLS: tuple[Tool[Any], ...] = (
    Tool(
        "ask_owner",
        "Put a question to the owner, with options and your recommendation.",
        Question,
        lambda caller: caller.builds or (caller.seat and not caller.job.task),
        ask_owner,
    ),
    Tool(
        "send_message",
        "Write to a role. The message waits until a seat of that role has a turn.",
        Message,
        lambda caller: caller.seat,
        send_message,
        details=lambda caller: f"The roles: {', '.join(roles_of(caller.run.state))}.",
    ),
    Tool(
        "request_review",
        "Ask for a review of your task. `held` is the reviewer's seat, or null, and then one is started.",
        ReviewRequest,
        lambda caller: caller.seat and caller.builds,
        request_review,
    ),
    Tool(
        "read_tasks",
        "List the run's tasks, and where each stands.",
        Lookup,
        lambda caller: caller.seat or caller.run.state.tasks,
        read_tasks,
    ),
    Tool(
        "add_task",
        "Add a task. It is built, checked, reviewed and landed as soon as its needs have landed.",
        NewTask,
        lambda caller: caller.seat and caller.role != REVIEWER,
        add_task,
    ),
    Tool(
        "run_check",
        "Run one of the project's checks on a clean copy of your files.",
        CheckRequest,
        lambda caller: caller.role != "adviser" and names_for(caller),
        run_check,
        sees_work=True,
        details=lambda caller: f"The checks: {names_for(caller)}.",
    ),
    Tool(
        "request_action",
        "Ask for an action outside the sandbox, which the owner may have to approve. "
        "Repeat the call to see where it stands: that never runs it twice.",
        ActionRequest,
        actions_for,
        request_action,
        details=actions_for,
    ),
)


def tools_for(caller: Caller) -> list[Tool[Any]]:
    """A judge rules on what it is shown, and a paid check is no agent."""
    if caller.job.role.endswith("_judge") or caller.job.role == PAID:
        return []
    return [tool for tool in TOOLS if tool.is_for(caller)]
