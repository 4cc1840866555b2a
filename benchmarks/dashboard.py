"""Time the dashboard in Chromium, from asking for a run's page until all of it is drawn."""

import statistics

from measuring import new_world, row, timed

# isort: split
from journals import lengthen

from support.dashboard import Dashboard, chromium

EVENTS_A_TASK = 10
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def opening(page, dashboard, run):
    """In a tab that is already up. Nothing of the page is cached."""
    page.goto(dashboard.address)
    url = f"{dashboard.address}/runs/{run}?token={dashboard.token}"
    seconds, _ = timed(lambda: (page.goto(url), page.evaluate(PAINTED)))
    return seconds, page.locator("#tasks .list > a").count()


def measure(world, browser, count):
    run, dashboard = world.towpath("status", "--json").json["run"], Dashboard(world)
    page = browser.new_page()
    seconds, listed = zip(*(opening(page, dashboard, run) for _ in range(6)), strict=True)
    page.close()
    assert set(listed) == {count}
    for when, took in {"first": seconds[0], "again, median of 5": statistics.median(seconds[1:])}.items():
        row(f"A run of {count} tasks opens, {when}", f"{took:.2f} s", "under 1 s", took < 1)
    dashboard.stop()


if __name__ == "__main__":
    for tasks in (50, 500):
        with new_world() as world, chromium() as browser:
            measure(world, browser, lengthen(world, tasks * EVENTS_A_TASK))
