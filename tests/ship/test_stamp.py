import pytest

from support.repos import commit, git, isolate, make_repo
from support.world import task
from towpath.git import Repository
from towpath.guards import stamp
from towpath.model.shipping import Stamp

FILES = {
    "pyproject.toml": '[project]\r\nminversion = "9.9.9"\r\nversion = "1.2.3"\r\n',
    "package.json": '{"version": "1.2.3", "dependencies": {"left": "1.2.3"}}\n',
    "CHANGELOG.md": "# Changelog\n\n## 1.2.3\n\n- Old\n",
    "db/migrations/001_a.sql": "",
    "notes/a.md": "A note.\n",
}
RULES = {"version": ["pyproject.toml", "package.json"], "changelog": "CHANGELOG.md"}


def test_the_stamp_is_last_carries_receipts_over_and_is_made_again_without_a_conflict(world, host):
    hosted = host(FILES, {"stamp": RULES | {"sensitive": ["build"]}}, commands={"test": "true", "build": ":"})
    first = world.build(task("a"), flags=("--ship", "pr")).json
    tree = world.git("rev-parse", f"{first['head']}^{{tree}}")
    receipts = [event["receipt"] for event in world.events("CheckEnded")]
    assert [receipt["name"] for receipt in receipts if receipt["tree"] == tree] == ["build"]

    landed = {name: FILES[name].replace("1.2.3", "1.2.4", 1) for name in RULES["version"]}
    hosted.push("main", landed | {"CHANGELOG.md": "# Changelog\n\n## 1.2.4\n\n- Theirs\n"})
    done = world.towpath("watch", "--once", "--json")
    assert (done.status, done.json["decisions"]) == (0, []), done
    changelog = hosted.git("show", f"{first['branch']}:CHANGELOG.md")
    assert changelog == "# Changelog\n\n## 1.2.5\n\n- Add a\n\n## 1.2.4\n\n- Theirs"
    verified = world.towpath("verify", "--json").json
    assert [each["standing"] for each in verified["commits"]] == [
        "covered",
        "reverted",
        "revert",
        "merge",
        "stamp",
    ]
    assert verified["verified"], verified

    world.git("switch", "-q", first["branch"])
    commit(world.repo, {"a.txt": "Something else"})
    world.git("reset", "-q", "--soft", "HEAD^")
    world.git("commit", "-q", "--amend", "--no-edit")
    assert world.towpath("verify").status == 1


def test_a_release_command_follows_ours_and_is_held_to_its_rules(world, host):
    release = (
        'grep -q "$TOWPATH_NEW_VERSION" CHANGELOG.md && echo $TOWPATH_OLD_VERSION $TOWPATH_BASE > notes/new'
    )
    rules = RULES | {"write_first": True, "paths": ["notes/**"], "bump": "minor"}
    hosted = host(FILES, {"stamp": rules | {"command": f"{release}; git add notes"}})
    base = hosted.tip("main")
    error = world.build(task("a"), flags=("--ship", "direct")).json["error"]
    assert error["code"] == "stamp_failed" and "HEAD or the index" in error["message"]
    world.configure(ship={"stamp": rules | {"command": f"{release}; echo >> a.txt"}})
    assert "a.txt is not among" in world.towpath("ship", "--json").json["error"]["message"]
    assert hosted.tip("main") == base
    world.configure(ship={"stamp": rules | {"command": release}})
    assert world.towpath("ship", "--json").json["shipping"]["tag"] == "v1.3.0"
    assert hosted.git("show", "v1.3.0:notes/new") == f"1.2.3 {base}"


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        ({"notes/a.md": None}, None),
        ({"notes/a.md": "#!/bin/sh\n"}, "changes its mode"),
        ({"db/migrations/001_a.sql": None, "db/migrations/002_a.sql": ""}, "is a migration"),
        ({"package.json": FILES["package.json"]}, "did not go from 1.2.3 to 1.2.4"),
        (
            {"package.json": '{"version": "1.2.4", "dependencies": {"left": "6.6.6"}}\n'},
            "more than its version",
        ),
        ({"CHANGELOG.md": "# Changelog\n"}, "does not name 1.2.4"),
    ],
)
def test_only_the_stamp_counts_as_the_stamp(tmp_path, monkeypatch, edit, fault):
    isolate(monkeypatch, tmp_path)
    repo = Repository.discover(make_repo(tmp_path / "repo", FILES))
    rules, checked = Stamp(**RULES, paths=("notes/**", "db/**")), git(repo.root, "rev-parse", "HEAD")
    stamped = commit(repo.root, stamp.stamped(repo, rules, checked, "1.2.3", "1.2.4", ["New"]) | edit)
    faults = stamp.faults(repo, rules, checked, stamped)
    assert fault in faults[0] if fault else faults == []
    assert "could not be read" in stamp.faults(repo, rules, checked, "0" * 40)[0]
