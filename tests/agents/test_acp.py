"""The bridge, with an agent that it knows only by the protocol."""

import msgspec
import pytest

from support.long import only_long
from support.model_server import Result
from towpath.model.config import Agent


@only_long
def test_an_unknown_agent_in_a_workspace_that_shadows_our_modules(owner_of, tmp_path):
    owner = owner_of("opencode")
    config = owner.home / ".config/opencode"
    wrapper = tmp_path / "some-agent"
    wrapper.write_text(f"#!/bin/sh\nXDG_CONFIG_HOME={config.parent} exec opencode acp\n")
    wrapper.chmod(0o755)
    owner.agent = Agent("acp", (str(wrapper),), "scripted/coder", ("SCRIPTED_KEY", "OPENCODE_DISABLE_*"))
    for module in ("acp", "towpath", "json"):
        owner.write(owner.workspace / f"{module}.py", "raise SystemExit('shadowed')")
    report = owner.turn(Result({"summary": "Done."})).report

    assert (report.result, report.model) == ({"summary": "Done."}, "scripted/coder")
    assert msgspec.structs.astuple(report.usage)[1:] == (1000, 100, 0, 400)


@pytest.mark.parametrize("command", [("sh", "-c", "echo not json; echo broken >&2"), ("broken-and-absent",)])
@only_long
def test_an_agent_that_dies(invoke, play, command):
    failure = play(invoke(Agent("acp", command))).report.failure

    assert failure.kind == "crash"
    assert "broken" in failure.detail
