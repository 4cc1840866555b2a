import pytest

from support.dashboard import Dashboard, chromium

SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 360, "height": 740}, "has_touch": True, "color_scheme": "dark"},
}


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def screen():
    return "desktop"


@pytest.fixture
def page(browser, screen):
    """No script may fail, and nothing may be fetched from a second host."""
    page, faults, hosts = browser.new_page(**SCREENS[screen]), [], set()
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
    yield page
    page.close()
    assert (faults, len(hosts)) == ([], 1)


@pytest.fixture
def dashboard(world):
    return Dashboard(world.project())
