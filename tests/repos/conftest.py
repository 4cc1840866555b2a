import pytest

from support.repos import make_repo


@pytest.fixture
def web(world):
    """A second repository, beside the first, which is listed as `api`."""
    return make_repo(world.root / "web", {"index.html": "Hello\n"})


@pytest.fixture
def project(world, web):
    def make(listed=None, **tables):
        listed = {"path": "../web", "commands": {"test": "test -f index.html"}} | (listed or {})
        world.project(repositories={"api": {"path": "."}, "web": listed}, **tables)

    return make
