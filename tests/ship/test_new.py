import pytest

from support.repos import git


@pytest.fixture
def new(world, github):
    world.env |= github.env
    world.repo.mkdir()
    return lambda *words: world.towpath("new", *words, "--json")


def test_it_previews_and_then_finishes_wherever_it_is_killed(world, github, new):
    assert new("acme/shop").json["command"] == "towpath new acme/shop --yes"
    assert not github.repositories and not any(world.repo.iterdir())
    for request in ("POST orgs/acme/repos", "PATCH repos/acme/shop"):
        github.on(request, lambda: world.started[-1].kill(), after=True)
        assert new("acme/shop", "--yes").status == -9
    assert new("acme/shop", "--yes").json["url"] == "https://github.invalid/acme/shop"
    hosted, checkout = github.repositories["acme/shop"], world.repo / "shop"
    assert (hosted.private, hosted.description) == (True, None)
    assert git(checkout, "rev-parse", "main", "@{upstream}").split() == [hosted.tip("main")] * 2
    assert (git(checkout, "status", "-s"), (checkout / "README.md").read_text()) == ("", "# shop\n")


def test_it_adopts_nothing_that_is_not_its_own(world, github, new):
    (world.repo / "folder").mkdir()
    github.create("owner/taken")
    github.on("POST user/repos", lambda: github.create("owner/raced"))
    assert new("owner/raced", "--yes").json["error"]["code"] == "github_refused"
    for name in ("folder", "taken", "raced"):
        assert new(f"owner/{name}", "--yes").json["error"]["code"] == "not_ours"
    assert [each.tip("main") for each in github.repositories.values()] == [None, None]
    assert new("owner/..", "--yes").status == 2
