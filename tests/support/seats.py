"""Lines of script for a team's `command` agents."""

import json
import shlex

from support.world import result

DONE = result({"done": True})


def calls(tool, arguments=None, keep=None):
    """A line that calls a tool. With `keep`, any answer will do, and `answer(world, keep)` reads it."""
    line = f'"$TOWPATH_TOOL" {tool} {shlex.quote(json.dumps(arguments or {}))}'
    return keeps(line, keep) if keep else line


def keeps(line, name):
    return f'{line} > "$SHARED/{name}.draft" || true; mv "$SHARED/{name}.draft" "$SHARED/{name}"'


def answer(world, name):
    return json.loads((world.shared / name).read_text())


def by_turn(*turns):
    """One script for each turn of a role in order, and the last for all the rest."""
    cases = [*map(str, range(1, len(turns))), "*"]
    bodies = ("\n".join(turn) if isinstance(turn, tuple) else turn for turn in turns)
    return (
        "case $NTH in\n"
        + "".join(f"{n})\n{body}\n;;\n" for n, body in zip(cases, bodies, strict=True))
        + "esac"
    )


def team(world, *flags):
    return world.towpath("team", "Build it all", "--json", *flags)
