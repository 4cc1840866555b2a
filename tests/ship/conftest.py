import pytest

from support.github_server import GitHubServer


@pytest.fixture
def github(tmp_path):
    with GitHubServer(tmp_path / "github") as server:
        yield server


@pytest.fixture
def host(world, github):
    """Makes the owner's project, and publishes it. Shipping polls quickly, and by default does not wait."""
    world.env |= github.env

    def make(files=None, ship=None, **tables):
        world.project(files, ship={"poll_seconds": 0.05, "wait_seconds": 0} | (ship or {}), **tables)
        return github.host(world.repo)

    return make
