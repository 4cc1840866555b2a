import pytest

from support.repos import make_repo
from towpath.git import Repository
from towpath.phases.quoting import Sources

SHOP = {
    "README.md": "# Shop\n\nIt listens on\nport 80 by default.\nIt is called shop.\n",
    "app.py": 'PORT = 8080\nNAME = "shop"\n',
}
"""Its README is right about the name, and wrong about the port."""


@pytest.fixture
def shop(world):
    return world.project(SHOP)


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    repo = Repository.discover(make_repo(tmp_path_factory.mktemp("shop") / "repo", SHOP))
    return Sources(repo, repo.resolve("HEAD"))
