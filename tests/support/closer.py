"""Scripted agents for the final review. They suit any plan whose tasks write TASK.txt."""

from support.world import result

MEETS_ALL = r"""
step='{"command": "ls", "shows": ".txt", "state": "%s"}\n'
steps=$(printf "$step" empty loading error success | paste -sd, -)
each='{"id": "\1", "outcome": "met", "why": "It does.", "walkthrough": ['$steps']}'
criteria=$(sed -n '/^# The criteria/,$p' "$PROMPT" | sed -nE "s/^## ([^ ]+).*/$each/p" | paste -sd, -)
printf '{"criteria": [%s]}' "$criteria" > "$TOWPATH_RESULT"
"""
PASSES = r"""
file=$(ls *.txt | head -n 1)
cited=$(printf '{"path": "%s", "quote": "%s"}' "$file" "$(head -n 1 "$file")")
printf '{"outcome": "pass", "why": "It cannot.", "citations": [%s]}' "$cited" > "$TOWPATH_RESULT"
"""


def close(world):
    """Every criterion is met, and every risk passes."""
    world.script("final_reviewer", MEETS_ALL)
    world.script("risk_reviewer", PASSES)
    return world


def judged(name, outcome="met", **fields):
    """A line of script that gives this verdict on one criterion."""
    return result({"criteria": [{"id": name, "outcome": outcome, "why": "So I found.", **fields}]})
