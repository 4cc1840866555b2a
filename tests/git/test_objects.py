from support.repos import commit, git, write
from towpath.git import Change, Identity

CODER = Identity("Coder", "coder@towpath.invalid")


def edit(repo, parent, files):
    return repo.commit(repo.write(parent, files), [parent], "Edit", CODER)


def test_nothing_signs_or_runs_a_hook(repo, tmp_path):
    alarm = f"#!/bin/sh\ntouch {tmp_path}/ran\nexit 1\n"
    write(
        repo.common_dir, {f"hooks/{name}": alarm for name in ("reference-transaction", "post-index-change")}
    )
    git(repo.root, "config", "commit.gpgsign", "true")
    for setting in ("gpg.program", "core.fsmonitor"):
        git(repo.root, "config", setting, repo.common_dir / "hooks/post-index-change")
    made = edit(repo, repo.resolve("HEAD"), {"b": b"b"})
    repo.set_ref("refs/heads/towpath/run", made)
    assert not repo.is_dirty()
    assert git(repo.root, "log", "-1", "--format=%an %ce %s", made) == "Coder coder@towpath.invalid Edit"
    assert not (tmp_path / "ran").exists()


def test_history(repo):
    base = repo.resolve("HEAD")
    first, second = commit(repo.root, {}, "One"), commit(repo.root, {}, "Twó\n\nBody")
    assert repo.commits_between(base, second) == [first, second]
    assert repo.subjects(second, 2) == ["Twó", "One"]
    assert repo.is_ancestor(base, second)
    assert not repo.is_ancestor(second, base)
    assert repo.tree_of("HEAD") != repo.tree_of(commit(repo.root, {"b": "b"}))


def test_odd_paths_are_literal(repo):
    names = ["-rf", "a b", "é'\"", "new\nline", "*", ":(top)x", "caf\udce9"]
    tree = repo.write("HEAD", dict.fromkeys(names, b"odd\n"))
    assert set(repo.files(tree)) == {*names, "a.txt", "bin/run"}
    assert [repo.read(tree, name) for name in names] == [b"odd\n"] * len(names)
    assert repo.read(tree, "bin") is repo.read(tree, "no\nsuch") is repo.read(tree, "../x") is None
    assert repo.diff("HEAD", tree, ["*"]).count("+odd") == 1
    assert repo.changes("HEAD", repo.graft("HEAD", tree, ["*"])) == [Change("*", "A")]


def test_write_keeps_modes(repo):
    tree = repo.write("HEAD", {"bin/run": b"new"})
    assert git(repo.root, "ls-tree", tree, "bin/run").startswith("100755")
    assert repo.read(tree, "bin/run") == b"new"


def test_graft_adds_replaces_and_removes(repo):
    base = repo.resolve("HEAD")
    (repo.root / "a.txt").unlink()
    source = commit(repo.root, {"a.txt/in": "x", "bin/run": "changed", "bin/more": "", "left": ""})
    assert repo.changes(base, repo.graft(base, source, ["a.txt", "bin/run", "unknown"])) == [
        Change("a.txt", "D"),
        Change("a.txt/in", "A"),
        Change("bin/run", "M"),
    ]
    assert repo.graft(source, base, ["a.txt", "bin", "left"]) == repo.tree_of(base)


def test_a_diff_hides_no_text_and_shows_no_binary(repo):
    base = commit(repo.root, {".gitattributes": "* -diff\n"})
    git(repo.root, "config", "color.ui", "always")
    files = {"a.txt": b"shown\n", "nul.js": b"/* \0 */ sendTheKeysAway()\n", "image": bytes(range(256))}
    patch = repo.diff(base, repo.write(base, files))
    assert "\n+shown\n" in patch
    assert "sendTheKeysAway" in patch
    assert patch.count("Binary files differ") == 1
    assert not {"\0", "\x1b"} & set(patch)


def test_merge_takes_only_what_changed_since_the_given_base(repo):
    root = repo.resolve("HEAD")
    base = edit(repo, root, {"dropped": b"never landed"})
    theirs = edit(repo, base, {"a.txt": b"1\n2\n3\n4\nfive\n"})
    ours = edit(repo, root, {"a.txt": b"one\n2\n3\n4\n5\n"})
    merge = repo.merge(base, ours, theirs)
    assert merge.conflicts == ()
    assert merge.tree == repo.write(root, {"a.txt": b"one\n2\n3\n4\nfive\n"})
    assert repo.merge(base, base, theirs).tree == repo.tree_of(theirs)


def test_conflicts_and_the_owners_merge_attributes(repo):
    base = commit(repo.root, {".gitattributes": "log merge=union\n", "log": "0\n"})
    ours, theirs = (edit(repo, base, {"a.txt": text, "log": text}) for text in (b"ours\n", b"theirs\n"))
    merge = repo.merge(base, ours, theirs)
    assert merge.conflicts == ("a.txt",)
    assert b"<<<<<<<" in repo.read(merge.tree, "a.txt")
    assert repo.read(merge.tree, "log") == b"ours\ntheirs\n"
