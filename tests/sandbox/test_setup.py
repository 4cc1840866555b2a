import subprocess

import pytest

from towpath.model.config import SandboxSettings
from towpath.model.errors import BadInput, Refused
from towpath.sandbox import Sandbox
from towpath.sandbox.landlock import Landlock
from towpath.sandbox.policy import Policy
from towpath.sandbox.seatbelt import Seatbelt


def choose(machine, mode):
    return Sandbox.choose(SandboxSettings(mode), machine.state, machine.environ)


def test_each_fallback_in_turn(one_machine, monkeypatch):
    assert choose(one_machine, "auto").name == "bubblewrap"
    one_machine.put("bin/bwrap", "#!/bin/sh\nexit 1").chmod(0o755)
    one_machine.environ["PATH"] = str(one_machine.home / "bin")
    assert choose(one_machine, "auto").name == "landlock"
    monkeypatch.setattr(Landlock, "probe", lambda: None)
    for mode, name in (("auto", "none"), ("off", "off")):
        sandbox = choose(one_machine, mode)
        assert sandbox.name == name and "your keys" in sandbox.unprotected
        assert sandbox.confine(["make"], one_machine.cell) == ["make"]
    with pytest.raises(Refused) as refusal:
        choose(one_machine, "required")
    assert refusal.value.problem.code == "sandbox_unavailable"


@pytest.mark.parametrize(
    "entry", ["", "build", "~other/x", "~/.local/state/towpath/x", "~/link", "/a\0", "~/file/x"]
)
def test_a_bad_writable_path_is_refused(one_machine, entry):
    one_machine.put("file")
    (one_machine.home / "link").symlink_to(one_machine.state)
    with pytest.raises(BadInput) as error:
        one_machine.sandbox((entry,))
    assert error.value.problem.code == "bad_writable_path"


def test_a_writable_path_is_in_the_private_home_too(machine):
    machine.put(".netrc", "login")
    assert machine.output("touch ~/.m2/new; cat ~/.netrc", setting=("~/.m2", "~/.netrc")) == "login"
    assert [path.name for path in (machine.home / ".m2").iterdir()] == ["new"]


def test_the_environment_is_an_allow_list(one_machine):
    kept = "https_proxy SSL_CERT_FILE LC_ALL PIP_INDEX_URL UV_INDEX npm_config_registry GOPROXY NAMED"
    dropped = """GIT_DIR GIT_INDEX_FILE SSH_AUTH_SOCK AWS_SECRET_ACCESS_KEY GH_TOKEN ANTHROPIC_API_KEY
        GOOGLE_API_KEY CARGO_TARGET_DIR TOWPATH_HOME VIRTUAL_ENV UV_PUBLISH_TOKEN UV_PROJECT_ENVIRONMENT
        PIP_TARGET npm_config_prefix NPM_CONFIG_CACHE PIP_CACHE_DIR TMPDIR XDG_CONFIG_HOME PYTHONPATH"""
    one_machine.environ |= dict.fromkeys(kept.split() + dropped.split(), "owner's")
    passed = ["NAMED", "UNSET", "GIT_DIR", "TOWPATH_HOME", "HOME"]
    env = one_machine.sandbox().environment(one_machine.cell, passed)
    assert {name for name, value in env.items() if value == "owner's"} == set(kept.split())
    assert env["HOME"] == str(one_machine.cell.home) and "UNSET" not in env


def test_furnishing_clears_whatever_was_left(one_machine):
    cell, sandbox, precious = one_machine.cell, one_machine.sandbox(), one_machine.put("precious/file")
    sandbox.furnish(cell)
    fresh = sorted(cell.home.rglob("*"))
    mess = """mkdir -p locked/inner $(printf 'deep/%.0s' $(seq 1100)); mkfifo pipe; ln -s "$1" link
        ln -sf "$1/file" .gitconfig; chmod 0 locked/inner locked ."""
    subprocess.run(["sh", "-ec", mess, "sh", precious.parent], cwd=cell.home, check=True)
    for place in (cell.temp, cell.caches / "cargo-git"):
        place.rmdir()
        place.symlink_to(precious.parent)
    sandbox.furnish(cell)
    assert sorted(cell.home.rglob("*")) == fresh and not list(cell.temp.iterdir())
    assert precious.read_text() == "secret"


def test_the_macos_profile_as_text(one_machine):
    """It has never been given to sandbox-exec."""
    cell = one_machine.cell
    argv = Seatbelt().wrap(["make"], Policy.of(cell, [one_machine.state], []))
    profile = argv[2]
    assert argv[3:9] == ["-D", "P0=/", "-D", f"P1={one_machine.state}", "-D", f"P2={cell.workspace}"]
    rules = [
        ("deny file-write*", 0),
        ("deny file-read-data", 1),
        ("allow file-read-data", 2),
        ("allow file-write*", 2),
    ]
    positions = [profile.index(f'({rule} (subpath (param "P{number}")))') for rule, number in rules]
    assert positions == sorted(positions)
    assert profile.count("(") == profile.count(")") and argv[-1] == "make"
