"""At the start of a run: the floor, then the pin and the switch, and only then a fetch."""

from itertools import product

import pytest

from support.long import only_long
from support.night import code
from support.repos import commit, write
from support.world import eventually


def version_and_notes(host, done):
    assert done.status == 0, done
    return host.world.events("RunStarted")[0]["version"], " ".join(done.json["notes"])


@pytest.mark.parametrize(("pinned", "switch", "offline"), list(product((0, 1), ("on", "off"), (0, 1))))
def test_every_combination_of_floor_pin_switch_and_offline(host, world, pinned, switch, offline):
    host.link().release("1.1.0")
    write(host.clone, {"NOTES": "edited\n"})
    if pinned:
        host.git("switch", "--detach")
    if offline:
        host.origin.rename(host.root / "away")
    before = host.all_of_the_owners()

    world.configure(min_version="1.0.1", auto_upgrade=True, a_key_of_that_version=1)
    assert code(host.run(TOWPATH_AUTO_UPGRADE=switch)) == (3, "version_too_old")
    assert (host.all_of_the_owners(), world.turns) == (before, [])

    world.configure(min_version="1.0", auto_upgrade=True, sandbox={"mode": "off"})
    version, notes = version_and_notes(host, host.run(TOWPATH_AUTO_UPGRADE=switch))
    said = "switched off" if switch == "off" else "pinned" if pinned else "stale" if offline else "upgraded"
    assert said in notes
    assert version == ("1.1.0" if said == "upgraded" else "1.0.0")
    assert (host.all_of_the_owners() == before) == (said != "upgraded")
    assert (host.clone / "NOTES").read_text() == "edited\n"


@only_long
def test_it_is_opt_in_by_the_config_or_the_variable(host, world):
    host.link().release("1.1.0")
    version, notes = version_and_notes(host, host.run())
    assert (version, "upgrade" in notes) == ("1.0.0", False)
    assert code(host.run(TOWPATH_AUTO_UPGRADE="maybe")) == (2, "bad_usage")

    world.configure(auto_upgrade=True)
    assert version_and_notes(host, host.run())[0] == "1.1.0"


def test_a_fetch_that_hangs_is_ended_and_the_run_goes_on_stale(host):
    beating = host.root / "beating"
    write(host.root, {"hang": f"#!/bin/sh\nexec flock '{beating}' sleep 600\n"})
    host.link().git("config", "remote.origin.uploadpack", host.root / "hang")

    version, notes = version_and_notes(host, host.run(TOWPATH_AUTO_UPGRADE="1", TOWPATH_FETCH_SECONDS="1"))

    assert (version, "stale" in notes, "no answer within 1 s" in notes) == ("1.0.0", True, True)
    eventually(lambda: "free" in host.paste(f"flock -n '{beating}' echo free || true"))


@pytest.mark.parametrize("change", [commit, write])
def test_a_diverged_or_edited_clone_runs_stale_and_untouched(host, change):
    host.link().release("1.1.0", {"NOTES": "theirs\n"})
    change(host.clone, {"NOTES": "mine\n"})
    before = host.all_of_the_owners()

    version, notes = version_and_notes(host, host.run(TOWPATH_AUTO_UPGRADE="1"))

    assert (version, "stale" in notes, host.all_of_the_owners()) == ("1.0.0", True, before)
