import pytest

from support.github_server import GitHubServer


@pytest.fixture
def github(tmp_path):
    with GitHubServer(tmp_path / "github") as server:
        yield server
