"""Runs that build nothing are not taken for ones that do."""

from support.night import code
from support.world import costs, result, task


def test_a_plan_has_no_branch_to_ship_or_to_build_on(world):
    world.project().script("planner", result({"task": [task("a", review="full")]}))
    planned = world.towpath("plan", "Add a", "--json").json
    assert (planned["state"], planned["branch"]) == ("done", None)

    for command in ("ship", "watch"):
        assert code(world.towpath(command, "--json")) == (3, "no_branch")
    assert "would start from main," in world.towpath("run", "Add a", "--on", planned["run"], "--dry-run").out


def test_an_audit_is_not_counted_as_planning(world):
    world.project().script("auditor", costs(1))
    assert world.towpath("audit", "--json").json["spent_usd"]

    assert world.towpath("run", "Add a", "--dry-run", "--json").json["estimate"]["planner_usd"] is None
