"""A scripted agent for the phases before the build. Whatever it is not told, it gives a valid result for.

    think(world)                                   # the standard lane: tasks `store` and `page`
    think(world, definer=[faulty, intent()])       # a list is given in turn, and its last again
    think(world, planner={"Milestone two": plan("pay", "refund")})

In the last form a key is text that the prompt holds, and any other prompt gets the default. The first turn
goes by `opening`. The world's own coder writes TASK.txt, which is what each task's verify looks for.
"""

import shlex

from support.world import result, task

SURFACE = "the bookings command"
QUESTION = "Which store suits one process?"
CHOICE = "Where are bookings kept?"
ROLES = ("inspector", "definer", "researcher", "decider")

AUDITOR = r"""
files=$(sed -n '/^# The files/,$p' "$PROMPT" | sed -nE 's/^(- )?([^ `]+\.md|towpath:[a-z]+)$/\2/p' |
    sed 's/.*/{"path": "&", "note": "It only describes."}/' | paste -sd, -)
printf '{"files": [%s]}' "$files" > "$TOWPATH_RESULT"
"""


def opening(lane="standard", **fields):
    return {"lane": lane, "why": "It needs several tasks.", "task": [], **fields}


def code_map(**fields):
    return {"stack": [{"text": "Plain text files.", "path": "."}], **fields}


def inquiries(**questions):
    """The four topics. Those that are given no questions are skipped."""
    return [
        {"topic": topic, "questions": questions[topic]}
        if topic in questions
        else {"topic": topic, "skipped": "It is well known."}
        for topic in ("domain", "stack", "pitfalls", "similar_work")
    ]


def intent(surface=SURFACE, **fields):
    """Criteria `c1` and `c2`, the second at the surface unless that is None, and the risk `r1`."""
    return {
        "problem": "Rooms are booked twice.",
        "users": ["The front desk"],
        "criteria": [
            {"id": "c1", "text": "A booking outlives a restart."},
            {"id": "c2", "text": "Today's bookings are listed.", "surface": surface},
        ],
        "surfaces": [surface] * bool(surface),
        "in_scope": ["Booking a room"],
        "out_of_scope": ["Invoices"],
        "risks": [{"id": "r1", "text": "Two desks book one room."}],
        "research": inquiries(stack=[QUESTION]),
        "choices": [CHOICE],
        **fields,
    }


def discovery(**fields):
    usual = {"question": QUESTION, "claim": "A file will do.", "source": "memory", "confidence": "medium"}
    return usual | fields


def study(*findings, **fields):
    return {"findings": list(findings) or [discovery()], **fields}


def choice(**fields):
    rivals = {"pick": "In a file", "runner_up": "In a server", "why_it_lost": "Somebody has to run it."}
    return {"question": CHOICE, **rivals, "evidence": ["c1"], **fields}


def choices(*made, **fields):
    return {"choices": list(made) or [choice()], **fields}


def walkthrough(**fields):
    states = {
        "empty": "It says that there are none.",
        "loading": "It answers at once.",
        "error": "It names the file.",
        "success": "One line a booking.",
    }
    return {"surface": SURFACE, "steps": ["Run it"], **states, **fields}


def plan(first="store", second="page", *, prefix="", **fields):
    """For `intent()`. `prefix` is the milestone's, which its tasks' ids will be given."""
    link = {"needs": [first], "interfaces": [{"need": first, "carries": "load() gives the bookings"}]}
    return {
        "task": [
            task(first, covers=["c1"], verify=f"test -f {prefix}{first}.txt"),
            task(second, covers=["c2"], verify=f"test -f {prefix}{second}.txt", **link),
        ],
        "walkthrough": [walkthrough()],
        "risk": [{"id": "r1", "text": "Two desks book one room.", "tasks": [first]}],
        **fields,
    }


def think(world, **told):
    """Each of `told` is a result, a list of them, a mapping from words in the prompt, or lines of shell."""
    usual = dict(zip(ROLES, (code_map(), intent(), study(), choices()), strict=True))
    for role, default in usual.items():
        world.script(role, _script(role, told.get(role), default))
    first = _script("opening", told.get("opening"), opening())
    later = _script("planner", told.get("planner"), plan())
    world.script("planner", """if grep -q '"lane"' "$TOWPATH_SCHEMA"; then""", first, "else", later, "fi")
    world.script("auditor", told.get("auditor", AUDITOR))
    return world


def _script(name, told, default):
    if isinstance(told, str):
        return told
    if isinstance(told, list):
        count = f'n=1; until mkdir "$SHARED/{name}-$n" 2>/dev/null; do n=$((n + 1)); done'
        cases = [f"{number}) {result(each)};;" for number, each in enumerate(told[:-1], 1)]
        return "\n".join((count, "case $n in", *cases, f"*) {result(told[-1])};;", "esac"))
    if told and all(isinstance(each, dict) for each in told.values()):
        ifs = (f'if grep -qF {shlex.quote(words)} "$PROMPT"; then {result(told[words])}el' for words in told)
        return f"{''.join(ifs)}se {result(default)}fi"
    return result(default if told is None else told)
