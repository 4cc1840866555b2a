"""Make: the targets that have the usual names."""

import re
from pathlib import Path

from towpath.project.stacks import Commands, text_of

TARGETS = {"test": ("test", "tests", "check"), "lint": ("lint",), "build": ("build", "all")}
RULE = re.compile(r"^([\w -]+)::?(?!=)(.*(?:\n\t.*)*)", re.MULTILINE)
BRINGS_ITS_OWN_WORLD = re.compile(r"\b(docker|podman|tox|nox)\b")


def detect(root: Path, has_other_tests: bool) -> Commands:
    makefile = next(
        filter(None, (text_of(root / name) for name in ("GNUmakefile", "makefile", "Makefile"))), ""
    )
    recipes = {target: recipe for targets, recipe in RULE.findall(makefile) for target in targets.split()}
    if (
        has_other_tests
    ):  # Then `check` is as likely a linter, and a container would run outside the workspace.
        recipes = {
            target: recipe
            for target, recipe in recipes.items()
            if target != "check" and not BRINGS_ITS_OWN_WORLD.search(recipe)
        }
    commands: Commands = {}
    for name, targets in TARGETS.items():
        if target := next((target for target in targets if target in recipes), None):
            commands[name] = f"make {target}"
    if "test" in commands:
        commands.pop("build", None)
    return commands
