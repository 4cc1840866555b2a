"""The smallest run that reaches each phase and door. No script depends on how often it has run.

Each function furnishes a world, and gives the command. `weight` is its share of the seeds.
"""

from collections.abc import Callable
from typing import NamedTuple

from support import closer, programme, thinker
from support.night import REJECTS, WORK, asks
from support.repos import git
from support.seats import DONE, calls
from support.voices import Voices
from support.world import result, task

PRICE = 0.125
NOTHING_WRONG = {"test": "test -s README.md && ! grep -s wrong *.txt"}
ONE = task("a", verify="test -f a.txt")


class Scenario(NamedTuple):
    furnish: Callable
    weight: int
    status: int
    files: set[str] | None
    """What its branch gains, if it has one."""


SCENARIOS = {}


def scenario(weight, gains=None, status=0):
    def register(furnish):
        files = None if gains is None else set(gains.split())
        SCENARIOS[furnish.__name__] = Scenario(furnish, weight, status, files)

    return register


@scenario(15, "a.txt")
def plan_file(world):
    return "run", "--plan", world.project(commands=NOTHING_WRONG).plan(task("a"))


@scenario(6, "a.txt b.txt c.txt")
def graph(world):
    world.project(commands=NOTHING_WRONG).script("coder.a.1", "echo wrong > a.txt")
    world.script("reviewer.b.1", REJECTS)
    world.script("coder.b.2", "echo mended > b.txt")
    return "run", "--plan", world.plan(task("a"), task("b", needs=["a"]), task("c"))


@scenario(6, "", status=1)
def failing(world):
    world.project(commands=NOTHING_WRONG, limits={"attempts": 1}).script("coder", "echo wrong > a.txt")
    return "run", "--plan", world.plan(task("a"))


@scenario(4, "", status=1)
def rejected(world):
    world.project(limits={"attempts": 1}).script("reviewer", REJECTS)
    return "run", "--plan", world.plan(task("a"))


@scenario(5, "a.txt")
def question(world):
    world.project().script("coder", asks("Which way?"))
    return "run", "--plan", world.plan(task("a")), "--unattended"


@scenario(10, "a.txt")
def quick_lane(world):
    thinker.think(world.project(), opening=thinker.opening("quick", task=[ONE]))
    return "run", "Add a"


@scenario(4, "store.txt page.txt")
def standard_lane(world):
    Voices(closer.close(thinker.think(world.project())), usd=PRICE)
    return "run", "Book rooms.", "--unattended"


@scenario(2, "rooms.sh commands/book.sh tests/book.sh commands/list.sh tests/list.sh")
def program_lane(world):
    programme.program(world.project(commands={}, plan_review={"lanes": []}))
    first = programme.milestone("book", open_questions=[thinker.QUESTION])
    world.script("roadmap", result(programme.roadmap(first, "list")))
    world.script("charter", result(programme.charter(scope=programme.charter()["scope"][:2])))
    return "run", programme.GOAL, "--unattended"


@scenario(7)
def plan_review(world):
    Voices(world.project(), usd=PRICE)
    return "plan", "review", world.plan(task("a"), task("b"), task("c")), "--unattended"


@scenario(9)
def audit(world):
    world.project({"README.md": "It listens on port 80.\n", "app.py": "PORT = 8080\n"})
    evidence = [{"path": "app.py", "quote": "PORT = 8080"}]
    claim = {"quote": "port 80", "verdict": "stale", "why": "It is 8080.", "evidence": evidence}
    claims = [claim | {"recommended": "fix-code"}]
    world.script("auditor", result({"files": [{"path": "README.md", "claims": claims}]}))
    return "audit", "--unattended"


@scenario(7, "a.txt")
def team(world):
    adds = calls("add_task", task("a"), keep="added")
    world.project().script("manager", "if [ -e a.txt ]; then", DONE, "else", adds, "fi")
    return "team", "Build it all"


@scenario(8, "round-1.txt")
def loop(world):
    world.project().script("completion_judge", result({"met": True, "reason": "I looked."}))
    return "run", "Make it work", "--until", "test -f round-1.txt", "--until", "It reads well"


@scenario(12, "a.txt")
def shipping(world):
    git(world.root, "clone", "-q", "--bare", world.project().repo, world.remote)
    world.git("remote", "add", "origin", world.remote)
    return "run", "--plan", world.plan(task("a")), "--ship", "push"


@scenario(5, "a.txt")
def driven(world):
    return "run", "--plan", world.project(agents={"me": {"kind": "host"}}).plan(task("a"))


def furnish(world, name):
    world.script("coder", WORK)
    return SCENARIOS[name].furnish(world)
