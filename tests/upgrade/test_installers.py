"""Real pip, pipx and uv, with no index."""

import shlex
import shutil

from support.long import only_long
from support.night import code
from support.repos import commit


def upgraded(host, *args):
    done = host.upgrade(*args)
    assert done.status == 0, done
    return done.json["doctor"]["towpath"], done.json["changed"], done.json["pinned"]


@only_long
def test_pip_from_a_git_url_takes_a_new_commit_of_the_same_version(host):
    host.paste(f"{host.python} -m pip install git+{host.url}")
    same_version = commit(host.origin, {"NOTES": "new\n"})

    assert host.upgrade().json["after"] == same_version
    host.origin.rename(host.root / "away")
    assert code(host.upgrade()) == (3, "upgrade_unreachable")


@only_long
def test_an_install_that_failed_leaves_the_old_version_and_is_made_again(host):
    host.paste(f"uv pip install --python {host.python} {shlex.quote(str(host.clone))}")
    host.release("1.1.0")

    assert (code(host.upgrade(UV_LINK_MODE="nonsense")), host.version) == ((3, "upgrade_failed"), "1.0.0")
    assert upgraded(host) == ("1.1.0", True, False)
    shutil.rmtree(host.clone)
    assert code(host.upgrade()) == (3, "upgrade_no_source")


def test_an_editable_install_is_made_again_when_its_pyproject_changes(host):
    host.paste(f"uv pip install --python {host.python} --editable {shlex.quote(str(host.clone))}")
    project = (
        (host.origin / "pyproject.toml")
        .read_text()
        .replace("scripts = {", 'scripts = { tp = "towpath.cli:main",')
    )
    host.release("1.1.0", {"pyproject.toml": project})

    assert upgraded(host) == ("1.1.0", True, False)
    assert host.python.with_name("tp").exists()


@only_long
def test_uv_tool(host):
    host.paste(f"UV_TOOL_DIR={host.root}/tools uv tool install git+{host.url}")
    host.use(host.root / "tools/towpath")
    host.release("1.1.0")

    assert upgraded(host) == ("1.1.0", True, False)
    assert upgraded(host, "--to", "v1.0.0") == ("1.0.0", True, True)
    assert upgraded(host) == ("1.0.0", False, True)


@only_long
def test_pipx(host):
    host.paste(f"PIPX_HOME={host.root}/pipx pipx install --backend uv {shlex.quote(str(host.clone))}")
    host.use(host.root / "pipx/venvs/towpath")
    host.release("1.1.0")

    assert upgraded(host) == ("1.1.0", True, False)
    assert "towpath 1.1.0" in host.paste(f"PIPX_HOME={host.root}/pipx pipx list --short")
