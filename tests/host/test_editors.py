import subprocess
import tomllib

import jsonschema
import pytest

from support.world import task

CONFIG = """
commands = { test = "npm test", test_scoped = ["vitest", "{paths}"] }
agents.me = { kind = "host" }
limits.usd = 2.5
decisions.plan = "ask"
guards.sealed.paths = ["evals/**"]
"""
MISTAKES = {
    "config": [
        {"limit": {}},
        {"limits": {"usd": 0}},
        {"agents": {"a": {"kind": "x"}}},
        {"decisions": {"x": "ask"}},
    ],
    "plan": [{"goal": "No task"}, {"task": [{"id": "a"}]}, {"task": [task("a", review="some")]}],
}


@pytest.mark.parametrize("file", MISTAKES)
def test_a_schema_takes_a_good_file_and_no_mistake(world, file):
    schema = world.towpath("schema", file, cwd=world.root).json
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    validator.validate(tomllib.loads(CONFIG) if file == "config" else {"task": [task("a", needs=["b"])]})
    assert [each for each in MISTAKES[file] if validator.is_valid(each)] == []


def test_bash_completes_commands_flags_and_choices(world):
    script = """
        eval "$(towpath completion bash)"
        tab() {
            COMP_WORDS=(towpath "$@") COMP_CWORD=$# COMPREPLY=()
            _towpath_completion towpath; echo "${COMPREPLY[*]}"
        }
        tab subm; tab run --unat; tab submit ID --outcome ""
    """
    completed = subprocess.check_output(["bash", "-c", script], env=world.env, text=True)
    assert completed.splitlines() == ["submit", "--unattended", "failed unavailable"]
