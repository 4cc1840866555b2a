"""The dashboard in real Chromium."""

import subprocess

import pytest
from playwright.sync_api import expect

from support.long import only_long
from support.night import WORK, asks, live
from support.world import awaits, costs, result, task, writes

expect.set_options(timeout=120_000)
MARKUP = "<img src=x onerror=document.title='caught'><section id=injected>"


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def tab_to(page, target):
    for _ in range(40):
        page.keyboard.press("Tab")
        if target.evaluate("(node) => node === document.activeElement"):
            return
    pytest.fail("The keyboard does not reach it.")


@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_watch_a_run_answer_its_decision_and_see_it_go_on(world, dashboard, page, screen):
    world.script("coder.a", "echo Reading", awaits("one"), "echo Writing", awaits("two"), costs(1.5), WORK)
    world.script("coder.b", asks("Which indentation?"))
    page.goto(dashboard.link)
    expect(page.get_by_text("No run yet")).to_be_visible()
    assert "token" not in page.url

    driver = live(world, task("a"), task("b", needs=["a"]))
    page.get_by_role("link", name="Try it out").click()
    page.locator("#graph .is-running").click()
    expect(page.get_by_role("log")).to_have_text("Reading")
    page.locator("textarea").fill("Half a thought")
    world.release("one")
    expect(page.get_by_role("log")).to_contain_text("Writing")
    world.release("two")
    expect(page.locator("#evidence .head .pill")).to_have_text("landed")
    expect(page.locator("#diff .added")).to_have_text("+a")
    expect(page.locator("#evidence table")).to_contain_text("exit 0")
    expect(page.locator("textarea")).to_have_value("Half a thought")
    expect(page.locator("textarea")).to_be_focused()
    assert fits(page)
    assert world.finish(driver).status == 4

    page.go_back()
    option = page.get_by_role("button", name="Spaces")
    expect(option).to_be_in_viewport()
    assert fits(page)
    if screen == "phone":
        option.tap()
    else:
        tab_to(page, option)
        page.keyboard.press("Enter")

    expect(page.locator("#heading .pill")).to_have_text("done")
    expect(page.locator("#graph .is-landed")).to_have_count(2)
    expect(page.locator("#figures")).to_contain_text("$1.50+ of $25")
    expect(page.locator("#timeline .track .coder")).to_have_count(3)
    expect(page.locator(".decision")).to_have_count(0)
    (decided,) = world.towpath("status", "--json").json["decisions"]
    assert (decided["answer"], decided["answered_by"], decided["channel"]) == ("b", "human", "dashboard")
    shade = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128")
    assert shade == (screen == "phone")


@only_long
def test_a_link_without_the_token_signs_in_and_a_reserved_decision_takes_the_pin(world, dashboard, page):
    world.script("coder.a", asks("May I rent a server?", money=True))
    run = world.build(task("a")).json["run"]
    world.start("serve", "--set-pin", stdin=subprocess.PIPE).communicate("4711\n")

    page.goto(f"{dashboard.address}/runs/{run}#d1")
    page.get_by_label("Link or token").fill(dashboard.link)
    page.keyboard.press("Enter")
    expect(page.locator("#d1")).to_be_focused()
    page.get_by_text("Add a note").click()
    page.get_by_label("Your words").fill("The small one")
    page.get_by_role("button", name="Tabs").click()
    page.keyboard.type("1234\n")
    expect(page.get_by_role("dialog")).to_contain_text("Tries left: 4")
    page.keyboard.type("4711\n")

    expect(page.locator("#heading .pill")).to_have_text("done")
    expect(page.locator("#decided")).to_contain_text("Tabs: The small one")
    page.reload()
    expect(page.locator("#heading .pill")).to_have_text("done")
    world.towpath("serve", "--new-token")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    expect(page.locator("main")).to_be_empty()


@pytest.mark.parametrize("screen", ["phone"])
def test_what_agents_wrote_stays_text_and_tasks_are_steered(world, dashboard, page):
    wide, finding = MARKUP + "w" * 300, {"kind": "style", "title": MARKUP, "detail": MARKUP}
    world.configure(commands={"test": ["echo", MARKUP]}, limits={"attempts": 1})
    world.script("coder.a", f'echo "{wide}"', writes({MARKUP: wide}), result({"summary": MARKUP}))
    world.script("reviewer.a", result({"findings": [finding]}))
    world.script("coder.b", result({"question": {"text": wide, "options": {"a": f'"{wide}'}}}))
    world.script("coder.c", f'grep -q "Try harder" "$PROMPT" || exit 0\n{WORK}')
    brief = f"{wide} ![i](/static/icon.svg) [link](javascript:alert(1)) <{dashboard.address}>"
    plan = world.plan(task("a", title=MARKUP, brief=brief), task("b"), task("c"), goal=MARKUP)
    run = world.towpath("run", "--plan", plan, "--json").json["run"]
    here = f"{dashboard.address}/runs/{run}"

    for url in (
        dashboard.address,
        here,
        *(f"{here}/{at}" for at in ("plan", "activity", "report", "tasks/a")),
    ):
        page.goto(f"{url}?token={dashboard.token}")
        expect(page.locator("#connection")).to_have_text("Live")
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("main img, #injected, .prose a")).to_have_count(0)
        assert fits(page), url
    page.locator("#evidence table a").first.click()
    expect(page.locator("#output .terminal")).to_have_text(MARKUP)

    page.goto(f"{here}/tasks/b")
    page.get_by_role("button", name="Cancel the task").tap()
    page.get_by_role("button", name="Confirm").tap()
    expect(page.locator("#toast")).to_contain_text("b is cancelled")
    page.goto(f"{here}/tasks/c")
    page.locator("textarea").fill("Try harder")
    page.get_by_role("button", name="Retry").tap()
    expect(page.locator("#evidence .head .pill")).to_have_text("landed")
    expect(page.locator("#heading .pill")).not_to_have_text("running")
    assert world.towpath("status", "--json").states == {"a": "blocked", "b": "skipped", "c": "landed"}
