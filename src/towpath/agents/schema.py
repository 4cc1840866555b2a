"""Between a result type's JSON Schema and the subset that strict structured output takes."""

from typing import Any

import msgspec

from towpath.agents.files import UNREADABLE

Schema = dict[str, Any]
NULL = {"type": "null"}


def strict(schema: Schema) -> Schema:
    """No references, defaults or bounds. Objects are closed, and what was optional is now nullable."""

    def close(node: Schema) -> Schema:
        if "$ref" in node:
            node = schema["$defs"][node["$ref"].rpartition("/")[2]] | node
        closed = {key: node[key] for key in ("type", "description", "enum") if key in node}
        if "enum" in node and all(isinstance(choice, str) for choice in node["enum"]):
            closed["type"] = "string"
        if "anyOf" in node:
            closed["anyOf"] = [close(choice) for choice in node["anyOf"]]
        if "items" in node:
            closed["items"] = close(node["items"])
        if node.get("type") == "object":
            properties = {
                name: close(value) if name in node.get("required", ()) else _nullable(close(value))
                for name, value in node.get("properties", {}).items()
            }
            closed |= {"properties": properties, "required": list(properties), "additionalProperties": False}
        return closed

    return close(schema)


def _nullable(node: Schema) -> Schema:
    if "anyOf" not in node:
        return {"anyOf": [node, NULL]}
    return node if NULL in node["anyOf"] else node | {"anyOf": [*node["anyOf"], NULL]}


def read_result(text: bytes | str) -> Any:
    """Strict output with its nulls taken out again, or None if it is not a JSON object."""
    try:
        return _without_nulls(recordable(msgspec.json.decode(text, type=dict)))
    except UNREADABLE:
        return None


def recordable(result: object) -> object:
    """A journal holds no number beyond 64 bits."""
    msgspec.msgpack.encode(result)
    return result


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
