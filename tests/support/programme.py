"""A scripted program of three milestones. It builds a shell tool that books, lists and cancels."""

import shlex

from support import thinker
from support.voices import Voices
from support.world import result, task, writes

COMMANDS = ("book", "list", "cancel")
GOAL = "Build a tool to book, list and cancel rooms. Never use Redis."
TEST = 'for each in tests/*.sh; do sh "$each" || exit 1; done'
ROOMS = 'command=$1; shift; . "./commands/$command.sh"\n'


def charter(**fields):
    return {
        "purpose": "Rooms are booked twice.",
        "scope": [{"id": name, "text": f"The desk can {name}."} for name in COMMANDS],
        "vetoes": [{"words": "Never use Redis", "signs": ["redis"]}],
        **fields,
    }


def milestone(name, **fields):
    return {
        "title": f"Can {name}",
        "goal": f"Run `rooms {name}`.",
        "covers": [name],
        "risk": "Lost data.",
        **fields,
    }


def roadmap(*names, **fields):
    return {"milestones": [milestone(name) if isinstance(name, str) else name for name in names], **fields}


def verdict(name, outcome="met", **fields):
    walkthrough = [{"command": f"sh rooms.sh {name} 12", "shows": f"{name}: done for 12"}]
    unwalked = [{"state": state, "why": "It has none."} for state in ("empty", "loading", "error")]
    seen = {"why": "I tried it.", "walkthrough": walkthrough, "unwalked": unwalked}
    return {"criteria": [{"id": "c1", "outcome": outcome, **seen, **fields}]}


def feature(name, says="done for $1"):
    """Lines of script that write one command, and its test."""
    test = f"sh rooms.sh {name} 1 | grep -q '^{name}'\n"
    return writes(
        {"rooms.sh": ROOMS, f"commands/{name}.sh": f'echo "{name}: {says}"\n', f"tests/{name}.sh": test}
    )


def by_words(cases):
    """Lines of script that run the first of these whose words the prompt holds."""
    return "".join(
        f'if grep -qF {shlex.quote(words)} "$PROMPT"; then\n{then}exit\nfi\n' for words, then in cases.items()
    )


def program(world):
    """Only the first milestone has an open question, and so research."""
    planner = {f"It completes: The desk can {name}.": _plan(name) for name in COMMANDS}
    definer = {f"It completes: The desk can {name}.": _intent(name) for name in COMMANDS}
    thinker.think(world, opening=thinker.opening("program"), planner=planner, definer=definer)
    Voices(world)
    first = milestone("book", open_questions=[thinker.QUESTION])
    cited = [{"path": "rooms.sh", "quote": "command=$1"}]
    world.script("charter", result(charter()))
    world.script("roadmap", result(roadmap(first, "list", "cancel")))
    world.script("coder", by_words({f"Build {name}.": feature(name) for name in COMMANDS}))
    world.script(
        "final_reviewer", by_words({f"`{name}` answers.": result(verdict(name)) for name in COMMANDS})
    )
    world.script("risk_reviewer", result({"outcome": "pass", "why": "One writer.", "citations": cited}))
    world.script("rechecker", result({"holds": True, "why": "It dispatches as planned.", "citations": cited}))
    return world


def _intent(name):
    criteria = [{"id": "c1", "text": f"`{name}` answers.", "surface": thinker.SURFACE}]
    simple = {"research": thinker.inquiries(), "choices": []} if name != "book" else {}
    return thinker.intent(criteria=criteria, risks=[], **simple)


def _plan(name):
    plan = {
        "task": [task(name, covers=["c1"], verify=f"sh tests/{name}.sh")],
        "walkthrough": [thinker.walkthrough()],
    }
    first = {"commands": {"test": TEST}, "risk": [{"id": "r1", "text": "Two desks book one room."}]}
    return plan | first if name == "book" else plan
