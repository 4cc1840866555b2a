import pytest

from support.repos import git, isolate, make_repo
from towpath.git import Repository
from towpath.github import GitHub, GitHubError
from towpath.model.errors import BadInput


@pytest.fixture
def hosted(github, tmp_path, monkeypatch):
    isolate(monkeypatch, tmp_path)
    monkeypatch.delenv("GH_REPO", raising=False)
    for name, value in (github.env | {"HOME": str(tmp_path), "CLICOLOR_FORCE": "1"}).items():
        monkeypatch.setenv(name, value)
    return github.host(make_repo(tmp_path / "repo", {"README.md": "A project.\n"}))


@pytest.fixture
def client(hosted, tmp_path):
    return GitHub.of(Repository.discover(tmp_path / "repo"), "origin")


def test_every_page_of_every_open_pull_request_is_read_and_each_call_is_told(github, hosted):
    github.page_size = 2
    for name in "abcd":
        hosted.push(name, {f"{name}/{n}.sql": "" for n in range(3)} | {"README.md": None})
        hosted.open_pull(name)
    hosted.pulls[4].state, calls = "closed", []
    files = GitHub.named("acme/shop", calls.append).open_pull_request_files(but="b")
    assert files == {3: ["c/0.sql", "c/1.sql", "c/2.sql"], 1: ["a/0.sql", "a/1.sql", "a/2.sql"]}
    assert [call.replace("github.invalid/", "") for call in calls][:2] == github.requests[:2]
    assert len(calls) == len(github.requests) == 7


def test_a_page_that_fails_leaves_no_partial_answer(github, hosted, client):
    github.page_size = 1
    for name in "ab":
        hosted.push(name, {name: ""})
        hosted.open_pull(name)
    github.fail(r"pulls\?.*&page=2")
    with pytest.raises(GitHubError) as raised:
        client.open_pull_request_files()
    assert raised.value.problem.code == "github_unavailable"


def test_an_issue_has_only_the_comments_of_people_with_write_access(github, hosted, client):
    github.page_size, hosted.permissions["maintainer"] = 2, "write"
    number = hosted.open_issue("Export CSV", "With a header.", by="visitor")
    for by in ("visitor", "helper[bot]", None, "maintainer", "owner"):
        hosted.comment(number, by, f"from {by}")
    issue = client.issue(f"#{number}")
    assert (issue.title, issue.body, issue.author) == ("Export CSV", "With a header.", "visitor")
    assert [comment.body for comment in issue.comments] == ["from maintainer", "from owner"]
    assert GitHub.of_issue(issue.url).issue(issue.url) == issue
    with pytest.raises(BadInput):
        client.issue("1/comments")


@pytest.mark.parametrize(
    ("status", "headers", "code"),
    [
        (401, {}, "github_login"),
        (403, {"X-RateLimit-Remaining": "0"}, "github_limited"),
        (403, {"X-RateLimit-Remaining": "4999"}, "github_refused"),
        (503, {}, "github_unavailable"),
    ],
)
def test_errors_have_codes(github, client, status, headers, code):
    github.fail("repos", status, "No.", headers=headers)
    with pytest.raises(GitHubError, match=r"No\.") as raised:
        client.facts()
    assert raised.value.problem.code == code


def test_without_gh_or_a_login_the_error_says_so(client, monkeypatch, tmp_path):
    monkeypatch.delenv("GH_ENTERPRISE_TOKEN")
    for code in ("github_login", "gh_missing"):
        with pytest.raises(GitHubError) as raised:
            client.facts()
        assert raised.value.problem.code == code
        monkeypatch.setenv("PATH", str(tmp_path))


def test_a_refusal_gives_its_reason(hosted, client):
    hosted.push("a", {"a": ""})
    client.open_pull_request("a", "main", "Title", "Body")
    with pytest.raises(GitHubError, match="already exists"):
        client.open_pull_request("a", "main", "Title", "Body")


@pytest.mark.parametrize(
    "url",
    [
        "https://github.invalid/acme/shop.js",
        "https://user:word@github.invalid/acme/shop.js.git/",
        "git@github.invalid:acme/shop.js.git",
        "ssh://git@ssh.github.invalid:443/acme/shop.js.git",
    ],
)
def test_a_remote_names_its_repository(hosted, tmp_path, url):
    git(tmp_path / "repo", "remote", "add", "other", url)
    found = GitHub.of(Repository.discover(tmp_path / "repo"), "other")
    assert (found.api.host, found.name) == ("github.invalid", "acme/shop.js")


def test_a_folder_is_not_on_github(hosted, tmp_path):
    with pytest.raises(GitHubError, match="not a repository on GitHub"):
        GitHub.of(Repository.discover(tmp_path / "repo"), "acme/shop")
