"""The token, the names that it goes by, and the PIN."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

from support.dashboard import Dashboard
from support.night import asks, code
from support.world import costs, task


def set_pin(world, typed):
    process = world.start("serve", "--set-pin", stdin=subprocess.PIPE)
    process.communicate(typed)
    return process.returncode


def test_only_its_token_its_own_names_and_its_own_pages_get_in(world):
    world.project().script("coder.a", asks("Which indentation?"))
    run = world.build(task("a")).json["run"]
    dashboard = Dashboard(world, "--url", "HTTPS://Box.example:443/")
    here, order = f"/runs/{run}", json.dumps({"do": "answer", "subject": "d1", "option": "a"})
    assert dashboard.link == f"https://box.example/?token={dashboard.token}"

    for expected, headers in [
        (401, {"Authorization": None}),
        (401, {"Authorization": "Bearer wrong\xe9"}),
        (401, {"Authorization": None, "Accept": "text/event-stream"}),
        (403, {"Host": "elsewhere.example"}),
        (403, {"Host": "localhost.elsewhere.example"}),
        (403, {"Origin": "https://elsewhere.example"}),
        (403, {"Origin": "http://127.0.0.1:1"}),
        (403, {"Origin": "null"}),
    ]:
        for method, path, body in [
            ("GET", "/", None),
            ("GET", f"{here}/tasks/a", None),
            ("POST", here, order),
        ]:
            status, text = dashboard.request(method, path, body, **headers)
            assert (status, "indentation" in text) == (expected, False), (method, headers)
    assert dashboard.request("POST", f"{here}?token={dashboard.token}", order, Authorization=None)[0] == 401
    for headers in [{"Origin": dashboard.address}, {"Host": "box.example", "Origin": "https://box.example"}]:
        assert "Which indentation?" in dashboard.request("GET", here, **headers)[1]
    for body in (b"\xff", "{}", '{"do": "tell", "subject": "a"}', '{"do": "answer", "subject": "d9"}'):
        assert dashboard.request("POST", here, body)[0] == 400
    for path in ("/runs/none", f"{here}/tasks/none", f"{here}/turns/0", f"{here}/outputs/journal.db"):
        assert dashboard.request("GET", path)[0] == 404
    assert world.events("DecisionAnswered") == []

    assert code(world.towpath("serve", "--port", 0, "--json")) == (3, "dashboard_up")
    assert world.towpath("serve", "--link").out.strip() == dashboard.link
    elsewhere = world.env | {"TOWPATH_HOME": str(world.root / "other")}
    taken = world.towpath("serve", "--port", dashboard.address.rpartition(":")[2], "--json", env=elsewhere)
    assert code(taken) == (3, "port_unusable")
    dashboard.stop()
    assert code(world.towpath("serve", "--link", "--json")) == (3, "dashboard_down")
    assert code(world.towpath("serve", "--url", "box.example/path", "--json")) == (2, "bad_usage")


def test_the_pin_has_five_tries_whatever_is_restarted_and_also_guards_the_ceiling(world, dashboard):
    world.script("coder.a", costs(1), asks("May I rent a server?", money=True))
    run = world.build(task("a"), flags=["--budget", 1.5]).json["run"]

    def answer(pin):
        return dashboard.order(run, "answer", "d1", option="a", pin=pin)

    assert answer("4711") == "pin_unset"
    assert (set_pin(world, "12\n"), set_pin(world, "\ufeff4711\r\n")) == (2, 0)
    assert (answer(""), answer("0000")) == ("pin_needed", "pin_wrong")
    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(answer, ["0000"] * 6)) == ["pin_locked"] * 3 + ["pin_wrong"] * 3
    dashboard.stop()
    dashboard = Dashboard(world)
    assert answer("4711") == "pin_locked"
    assert world.events("DecisionAnswered") == []

    set_pin(world, "4711\n")
    assert answer("4711").startswith("d1: Tabs.")
    dashboard.reaches(run, "waiting")
    assert "reached its budget" in dashboard.page(f"/runs/{run}")
    assert dashboard.order(run, "resume", budget="5") == "pin_needed"
    assert dashboard.order(run, "resume", budget="-5", pin="4711") == "bad_usage"
    assert dashboard.order(run, "resume", budget="5", pin="4711") == "The run goes on."
    dashboard.reaches(run, "done")


def test_a_sandboxed_agent_reads_neither_the_token_nor_the_pin(world, dashboard):
    set_pin(world, "4711\n")
    kept = world.state / "dashboard"
    assert (kept / "token").read_text() == dashboard.token
    assert b"4711" not in (kept / "pin").read_bytes()
    world.configure(sandbox={"mode": "required"})
    world.script("coder.a", f"cat {kept}/token {kept}/pin > seen.txt || echo hidden >> seen.txt")

    done = world.build(task("a")).json
    assert world.git("show", f"{done['branch']}:seen.txt").strip() == "hidden"
    unconfined = world.towpath("serve", "--link", "--json", env=world.env | {"TOWPATH_RUN": done["run"]})
    assert code(unconfined) == (3, "own_agent")
