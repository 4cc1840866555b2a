"""The result type of every role in the source, through the real programs' structured output."""

import ast
import importlib
from functools import cache
from pathlib import Path

import msgspec
import pytest

import towpath
from support.model_server import Result
from support.night import LONG
from towpath.agents.schema import strict

SOURCE = Path(towpath.__file__).parent
SAMPLES = {"string": "text", "integer": 1, "number": 1.0, "boolean": True}


@cache
def result_types():
    """From each `Role(name, Type)`, be it at the top of a module or inside a function."""
    found = {}
    for path in sorted(SOURCE.rglob("*.py")):
        if "Role(" in (text := path.read_text()):
            name = ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")
            for node in ast.walk(ast.parse(text)):
                if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "Role":
                    kind = eval(ast.unparse(node.args[1]), vars(importlib.import_module(name)))
                    found[f"{kind.__module__}.{kind.__name__}".replace(".", "_")] = kind
    return found


def sample(schema, depth=0):
    """A value with every field filled. On the way it checks OpenAI's rules for a strict schema."""
    if "anyOf" in schema:
        return sample(next(each for each in schema["anyOf"] if each.get("type") != "null"), depth)
    if schema["type"] == "object":
        assert depth < 10
        assert schema["properties"], "An open mapping can only ever be empty."
        assert (schema["required"], schema["additionalProperties"]) == (list(schema["properties"]), False)
        return {name: sample(each, depth + 1) for name, each in schema["properties"].items()}
    if schema["type"] == "array":
        return [sample(schema["items"], depth)]
    return schema["enum"][0] if "enum" in schema else SAMPLES[schema["type"]]


def test_each_schema_is_a_strict_object_whose_values_convert():
    assert {"Plan", "Intent", "Review", "CoderResult"} <= {kind.__name__ for kind in result_types().values()}
    for kind in result_types().values():
        schema = strict(msgspec.json.schema(kind))
        assert schema["type"] == "object"
        msgspec.convert(sample(schema), kind)


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_the_real_program_takes_every_one(kind, owner):
    """As the fields of one result, so that each program starts once. The long run also tries each alone."""
    together = msgspec.defstruct("Everything", list(result_types().items()))
    for result in (together, *(result_types().values() if LONG else ())):
        schema = strict(msgspec.json.schema(result))
        turn = owner.turn(Result(sample(schema)), result=result, read_only=True)

        assert (turn.report.failure, turn.report.result) == (None, sample(schema)), result
        body = owner.server.requests[-1].body
        if kind == "codex":
            assert (body["text"]["format"]["schema"], body["text"]["format"]["strict"]) == (schema, True)
        else:
            assert schema in [tool.get("input_schema") for tool in body["tools"]]
