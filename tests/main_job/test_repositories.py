"""Whatever the owner's repository is like, the run works and their checkout is left alone."""

import os

import pytest

from support.repos import commit, git, make_repo, write
from support.world import awaits, eventually, task, writes


def checkout(repo):
    """Every file of the owner's, with git's own but for objects and our refs."""
    files = (path for path in repo.rglob("*") if path.is_file())
    ours = (".git/objects", ".git/refs/towpath", ".git/refs/heads/towpath", ".git/logs/refs/heads/towpath")
    return {path: path.read_bytes() for path in files if not str(path.relative_to(repo)).startswith(ours)}


def changed(world, done):
    return world.git("diff", "--numstat", done.json["base"], done.json["branch"]).splitlines()


@pytest.mark.parametrize("head", ["develop", "--detach"])
def test_a_busy_checkout_with_no_main_and_no_remote_is_untouched(world, head):
    world.project({"kept.txt": "committed\n"}, commands={"test": "grep committed kept.txt && ! ls draft.txt"})
    world.git("branch", "-m", "develop")
    world.git("switch", head)
    write(world.repo, {"kept.txt": "stashed\n"})
    world.git("stash")
    write(world.repo, {"kept.txt": "staged\n"})
    world.git("add", "kept.txt")
    write(world.repo, {"kept.txt": "edited\n", "draft.txt": "untracked\n", ".git/index.lock": ""})
    before = checkout(world.repo)

    done = world.build(task("a"))

    assert changed(world, done) == ["1\t0\ta.txt"], done
    assert done.err.count("starts from the last commit") == 1
    assert checkout(world.repo) == before


def test_signing_hooks_no_identity_and_a_hooks_variables_hold_nothing_up(world):
    clean = '[ -z "$GIT_DIR$GIT_INDEX_FILE" ]'
    world.project(commands={"services": clean, "install": clean, "test": clean})
    trap = f"#!/bin/sh\ntouch {world.shared}/trapped\nexit 1\n"
    hooks = ("pre-commit", "commit-msg", "post-checkout", "reference-transaction", "post-index-change")
    commit(world.repo, {f".husky/{hook}": trap for hook in hooks})
    settings = {"commit.gpgsign": "true", "gpg.program": world.repo / ".husky/pre-commit"}
    for name, value in (settings | {"core.hooksPath": ".husky"}).items():
        world.git("config", name, value)
    world.env |= {"GIT_DIR": str(world.repo / ".git"), "GIT_INDEX_FILE": str(world.repo / ".git/index")}
    world.script("coder", clean, "echo a > a.txt", "git add a.txt", "git commit -m Mine")
    before = checkout(world.repo)

    done = world.build(task("a"))

    assert not (world.shared / "trapped").exists()
    assert changed(world, done) == ["1\t0\ta.txt"], done
    assert world.git("log", "-1", "--format=%ae", done.json["branch"]).endswith("@towpath.invalid")
    assert checkout(world.repo) == before


def test_odd_characters_in_every_path(world):
    names = ["a b.txt", 'it\'s "so".txt', "café.txt", "-rf", "two\nlines.txt", "$(touch x)*.txt"]
    world.repo = world.root / "-my 'répo'\n\"two\""
    world.env["TOWPATH_HOME"] = str(world.root / "my 'état'")
    each = 'for path; do test -f "$path" || exit 1; done'
    commands = {"test": "true", "test_scoped": ["sh", "-c", each, "sh", "{paths}"]}
    world.project({f"old/{name}": "old\n" for name in names}, commands=commands)
    world.script("coder", writes(dict.fromkeys(names, "new\n") | {"old": None}))

    done = world.build(task("a"))

    assert (done.status, done.tasks["a"]["attempts"]) == (0, 1), done
    assert world.files(done.json["branch"]) == set(names)


@pytest.mark.parametrize("autocrlf", ["true", "false"])
def test_only_the_changed_lines_are_in_the_diff(world, autocrlf):
    files = {
        "dos.txt": "one\r\ntwo\r\n",
        "unix.txt": "one\ntwo\n",
        "other.txt": "a\r\nb\n",
        "run": "#!/bin/sh\n",
    }
    world.project(files, commands={"test": "test -x run && test -L link"})
    (world.repo / "link").symlink_to("unix.txt")
    commit(world.repo, {})
    world.git("config", "core.autocrlf", autocrlf)
    world.script("coder", "for f in dos.txt unix.txt; do sed s/two/2/ $f > new; mv new $f; done")

    done = world.build(task("a"))

    assert changed(world, done) == ["1\t1\tdos.txt", "1\t1\tunix.txt"], done


def test_a_shallow_partial_sparse_clone_with_a_submodule_and_lfs(world):
    library = make_repo(world.root / "library", {"lib.txt": "library\n"})
    origin = make_repo(world.root / "origin", {"app/main.txt": "app\n", "far/data.txt": "far\n"})
    git(origin, "submodule", "add", library, "app/library")
    git(origin, "lfs", "install", "--local")
    git(origin, "lfs", "track", "*.bin")
    commit(origin, {"app/big.bin": "large\n"})
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(world.root, "clone", "--depth=1", "--filter=blob:none", "--sparse", f"file://{origin}", world.repo)
    world.git("lfs", "install", "--local")
    world.git("sparse-checkout", "set", "app")
    world.git("submodule", "update", "--init")
    needs = "grep library app/library/lib.txt && grep large app/big.bin && grep far far/data.txt"
    world.configure(commands={"test": needs})
    world.script("coder", needs, "echo more >> app/main.txt", "echo larger > app/new.bin")

    done = world.build(task("a"))

    assert changed(world, done) == ["1\t0\tapp/main.txt", "3\t0\tapp/new.bin"], done
    assert not (world.repo / "far").exists()


def test_a_toolchain_and_registry_settings_under_home_work_in_the_sandbox(world):
    shim = '#!/bin/sh\nexec "${PYENV_ROOT:-$HOME/.pyenv}/versions/1/tool"\n'
    tool = "#!/bin/sh\nnpm config get @ours:registry | grep registry.invalid\n"
    npmrc = "@ours:registry=https://registry.invalid/\n"
    write(world.home, {".pyenv/shims/tool": shim, ".pyenv/versions/1/tool": tool, ".npmrc": npmrc})
    world.env["PATH"] += f"{os.pathsep}{world.home}/.pyenv/shims"
    world.project(commands={"test": "tool"}, sandbox={"mode": "required"})
    world.script("coder", "tool > a.txt")

    assert world.build(task("a")).states == {"a": "landed"}


def test_a_checked_out_branch_stays_put_and_the_owners_commit_is_adopted(world):
    world.project(commands={"test": f"cat mine.txt >> {world.shared}/checked; ! grep -s wrong mine.txt"})
    world.script("coder.b", awaits("go"), "touch b.txt")
    driver = world.start("run", "--plan", world.plan(task("a"), task("b", needs=["a"])), "--json")
    eventually(lambda: "coder.b.1" in world.turns)
    branch = world.towpath("status", "--json").json["branch"]
    world.git("switch", branch)
    first = world.git("rev-parse", "HEAD")
    world.release("go")

    held = world.finish(driver)

    assert (held.status, held.json["error"]["code"]) == (4, "branch_checked_out"), held
    assert (world.git("rev-parse", "HEAD"), world.git("status", "--porcelain")) == (first, "")

    commit(world.repo, {"mine.txt": "wrong\n"}, "Break it")
    assert world.resume().json["error"]["code"] == "owner_commit_fails"
    mine = commit(world.repo, {"mine.txt": "right\n"}, "Mend it")
    world.git("switch", "main")
    done = world.resume()

    assert done.status == 0, done
    assert world.git("log", "--format=%s", f"main..{branch}").split("\n") == [
        "Add b",
        "Mend it",
        "Break it",
        "Add a",
    ]
    assert world.git("rev-parse", f"{branch}~") == mine
    assert "right" in (world.shared / "checked").read_text()
    assert f"{mine[:12]} is your own" in world.towpath("status").out
    assert world.turns.count("coder.b.1") == 1


def test_two_runs_at_once_both_finish_and_one_run_has_one_driver(world):
    world.project()
    world.script("coder", awaits("go"), 'touch "$TOWPATH_TASK.txt"')
    drivers = {}
    for name in "ab":
        drivers[name] = world.start("run", "--plan", world.plan(task(name)), "--json")
        eventually(lambda name=name: f"coder.{name}.1" in world.turns)

    second = world.resume()
    world.release("go")

    assert second.status == 3, second
    for name, driver in drivers.items():
        assert world.files(world.finish(driver).json["branch"]) == {"README.md", f"{name}.txt"}
