"""The guards that keep a repository consistent: generated, manifests and migrations."""

import pytest

from support.github_server import GitHubServer
from support.repos import make_repo, write


def test_generators_run_only_with_consent_and_never_in_the_checkout(clone):
    clone.declare(generated={"upper": f"touch {clone.world.shared}/ran; tr a-z A-Z < in > out; touch extra"})
    clone.commit({"in": "new", "out": "OLD"})
    assert clone.guard("generated")["result"] == "incomplete"
    assert clone.towpath("guard", "hook", "install", "--only", "generated").status == 3
    assert not (clone.world.shared / "ran").exists()
    assert clone.found("generated", "--trust") == {("upper", "out", None), ("upper", "extra", None)}
    assert clone.git("status", "--porcelain") == ""
    write(clone.path, {"out": "NEW", "extra": ""})
    clone.git("add", "-A")
    assert clone.guard("generated", "--staged", "--trust")["result"] == "pass"


def test_a_generator_that_fails_is_no_pass(clone):
    clone.declare(generated={"api": ["no-such-generator"]})
    assert clone.guard("generated", "--trust")["result"] == "incomplete"


@pytest.mark.parametrize("row", ["{path}", "- {path}: what it does", "| `{path}` | |", "| {path} | |"])
def test_a_manifest_names_the_row_to_add_and_the_stale_one(clone, row):
    def listing(*names):
        return "# Tools\n| File | Job |\n" + "".join(row.format(path=f"bin/{n}") + "\r\n" for n in names)

    clone.declare(manifests={"tools": {"files": ["bin/*"], "list": "TOOLS.md", "row": row}})
    clone.commit({"bin/a b": "1", "bin/a": "2", "TOOLS.md": listing("a b", "gone")})
    missing, stale = clone.guard("manifests")["findings"]
    assert missing["path"] == "bin/a" and missing["note"].endswith(row.format(path="bin/a"))
    assert (stale["rule"], stale["path"], stale["line"]) == ("stale_row", "TOOLS.md", 4)
    clone.commit({"TOOLS.md": listing("a b", "a")})
    assert clone.guard("manifests")["result"] == "pass"


def test_migrations_without_github(clone):
    clone.declare(migrations={"folders": ["db/steps"], "pull_requests": False})
    clone.git("branch", "topic")
    clone.commit({"db/steps/02_theirs.sql": "1"})
    clone.publish()
    clone.git("switch", "-q", "topic")
    names = ("2_mine.sql", "3_pair.up.sql", "3_pair.down.sql", "V4.1__a.sql", "V4.2__b.sql")
    clone.commit({f"db/steps/{name}": "1" for name in names})
    assert clone.found("migrations") == {("same_number", "db/steps/2_mine.sql", None)}
    clone.git("mv", "db/steps/2_mine.sql", "db/steps/5_mine.sql")
    clone.declare(migrations={})
    assert clone.guard("migrations")["result"] == "pass"
    clone.commit({"migrations/1_new.sql": "1"})
    assert clone.guard("migrations")["result"] == "incomplete"


def test_migrations_against_every_page_of_pull_requests(world):
    make_repo(world.repo, {"towpath.toml": "[guards.migrations]\n", "migrations/0001_start.py": ""})
    with GitHubServer(world.root / "github") as github:
        hosted, github.page_size = github.host(world.repo), 1
        world.env |= github.env
        for branch, name in (("mine", "0002_renamed"), ("far", "0007_far"), ("near", "0002_theirs")):
            hosted.push(branch, {"a": "1", f"migrations/{name}.py": ""})
            hosted.open_pull(branch)
        world.git("switch", "-qc", "mine")
        write(world.repo, {"migrations/0002_mine.py": ""})
        world.git("add", "-A")
        world.git("commit", "-qm", "Add a migration")

        def migrations():
            return world.towpath("guard", "run", "--only", "migrations", "--json").json["guards"][0]

        (finding,) = migrations()["findings"]
        assert "0002_theirs.py, in pull request 3" in finding["note"]
        hosted.pulls[3].state = "closed"
        assert migrations()["result"] == "pass"
        github.fail(r"pulls/2/files.*[?&]page=2", status=404)
        assert migrations()["result"] == "incomplete"
        hosted.push("main", {"migrations/0002_landed.py": ""})
        assert migrations()["gaps"][0]["fix"] == "git fetch"
        world.git("fetch", "-q")
        assert "on the target branch" in migrations()["findings"][0]["note"]
