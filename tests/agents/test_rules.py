"""The strict schema, and the commands that an unconfined coder may run."""

import msgspec
import pytest

from towpath.agents.permissions import may_run
from towpath.agents.schema import strict
from towpath.model.plan import Plan
from towpath.model.results import CoderResult, Review


def nodes(schema):
    yield schema
    children = [*schema.get("anyOf", ()), *schema.get("properties", {}).values(), schema.get("items")]
    for child in filter(None, children):
        yield from nodes(child)


@pytest.mark.parametrize("result", [CoderResult, Review, Plan])
def test_strict_schemas_are_closed(result):
    allowed = {
        "type",
        "description",
        "enum",
        "anyOf",
        "items",
        "properties",
        "required",
        "additionalProperties",
    }
    for node in nodes(strict(msgspec.json.schema(result))):
        assert node.keys() <= allowed
        assert "type" in node or "anyOf" in node
        if node.get("type") == "object":
            assert node["required"] == list(node["properties"]) != []
            assert node["additionalProperties"] is False


def test_only_what_was_optional_is_nullable():
    task = strict(msgspec.json.schema(Plan))["properties"]["task"]["items"]["properties"]
    never_null = [name for name, node in task.items() if {"type": "null"} not in node.get("anyOf", ())]
    assert never_null == ["id", "title", "brief"]


@pytest.mark.parametrize("command", ["npm test", "npm test -- -t 'a b'", "rm -rf build", "git mv a 'b c'"])
def test_may_run(command, tmp_path):
    assert may_run(command, ["npm test"], tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        "npm tests",
        "npm test; id",
        "npm test $(id)",
        "rm ../x",
        "rm out/x",
        "mv a .git/config",
        "mv -t/x a",
        "rm '",
    ],
)
def test_may_not_run(command, tmp_path):
    (tmp_path / "out").symlink_to(tmp_path.parent)
    assert not may_run(command, ["npm test"], tmp_path)
