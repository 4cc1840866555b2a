import pytest
import tomlkit

from support.keys import token
from support.repos import write

MARK = "BEGIN SEALED ANSWER"


def test_each_kind_of_rule_and_its_exception(clone):
    clone.declare(
        sealed={
            "paths": ["evals/**", "!evals/README.md"],
            "text": [MARK, "réponse 答案"],
            "patterns": [r"^case-\d{4}$"],
            "local_paths": ["~"],
            "max_bytes": 2000,
            "exceptions": {MARK: ["docs/**"], "max_bytes": ["*.png"], "evals/**": ["evals/open"]},
        }
    )
    assert clone.guard("sealed")["result"] == "pass"
    home = clone.world.home
    clone.commit(
        {
            "evals/one": "1",
            "evals/open": "2",
            "evals/README.md": "3",
            "marked": f"\n{MARK}",
            "docs/format.md": f"{MARK}\ncase-1234\n",
            "wide": "\nréponse 答案".encode("utf-16"),
            "log": f"{home}less\n{home}/notes",
            "large": "a" * 2001,
            "large.png": "a" * 2001,
        }
    )
    assert clone.found("sealed") == {
        ("paths.1", "evals/one", None),
        ("text.1", "marked", 2),
        ("text.2", "wide", 2),
        ("patterns.1", "docs/format.md", 2),
        ("local_paths.1", "log", 2),
        ("max_bytes", "large", None),
    }
    assert MARK not in clone.towpath("guard", "run").out


def test_path_rules_hold_for_a_copy_or_rename_of_a_published_blob(clone):
    clone.declare(sealed={"paths": ["private/"], "allow": ["*.md", "*.toml"]})
    clone.publish()
    clone.commit({"private/copy.md": "A project.\n"})
    clone.commit({"private/copy.md": None, "README.md": None, "README.txt": "A project.\n"})
    assert clone.found("sealed", "--remote", "origin") == {
        ("paths.1", "private/copy.md", None),
        ("allow", "README.txt", None),
    }


def test_the_config_may_declare_a_literal_but_not_otherwise_hold_it(clone):
    clone.commit({"towpath.toml": f"[guards.sealed]\ntext = ['{MARK}']\n# {MARK} 42\n"})
    assert clone.found("sealed") == {("text.1", "towpath.toml", 3)}


@pytest.mark.parametrize("loosened", [None, "[guards.secrets]\nenabled = false\n"])
def test_a_change_cannot_loosen_its_own_guard(clone, loosened):
    clone.declare(sealed={"text": [MARK]})
    clone.publish()
    clone.commit({"towpath.toml": loosened, "leak": f"{MARK} {token()}"})
    assert clone.found("sealed") and clone.found("secrets")
    assert clone.found("sealed", "--remote", "origin")


def test_an_exception_counts_once_it_is_on_the_base(clone):
    clone.declare(secrets={"exceptions": {"github-token": ["tests/**"]}})
    clone.commit({"tests/key": token(1), "key": token(2)})
    assert len(clone.found("secrets")) == 2
    assert clone.found("secrets", "--range", "HEAD~..HEAD") == {("github-token", "key", 1)}


def test_an_untracked_config_is_the_owners_word(clone):
    clone.commit({"leak": f"{MARK} {token()}"})
    write(clone.path, {"towpath.toml": f"[guards]\nsecrets.enabled = false\nsealed.text = ['{MARK}']\n"})
    assert clone.guard("secrets")["result"] == "not_configured"
    assert clone.found("sealed") == {("text.1", "leak", 1)}


def test_an_unreadable_policy_on_the_base_is_incomplete(clone):
    clone.commit({"towpath.toml": "[guards.sealed"})
    clone.publish()
    clone.commit({"towpath.toml": ""})
    assert clone.guard("sealed")["result"] == "incomplete"


@pytest.mark.parametrize(
    "guards",
    [
        {"sealed": {"patterns": ["(?<=a)b"]}},
        {"sealed": {"patterns": ["a*"]}},
        {"sealed": {"text": [""]}},
        {"sealed": {"paths": ["*.{a,b}"]}},
        {"sealed": {"exceptions": {"nothing": ["a"]}}},
        {"secrets": {"exceptions": {"github": ["a"]}}},
        {"manifests": {"a": {"files": ["*"], "list": "a", "row": "no place"}}},
    ],
)
def test_a_bad_policy_is_refused(clone, guards):
    write(clone.path, {"towpath.toml": tomlkit.dumps({"guards": guards})})
    done = clone.towpath("guard", "run", "--json")
    assert (done.status, done.json["error"]["code"]) == (2, "bad_config")
