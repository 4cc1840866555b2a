import pytest

from towpath.evidence.manifests import FORMATS, with_base_judge, with_new_dependencies

TEMPLATES = {
    "package.json": '{"version": "OTHER",   "scripts": {"test": "JUDGE"}, "devDependencies": {"NEED": "1"}}',
    "pyproject.toml": """[project]  # ours
version = "OTHER"
dependencies = ["NEED"]
entry-points.pytest11.plugin = "JUDGE"
[tool.pytest.ini_options]
addopts = "JUDGE"
""",
    "setup.cfg": "[options]\nX = OTHER%\ninstall_requires =\n NEED\n a\n[tool:pytest]\naddopts = JUDGE",
    "Cargo.toml": '[package]\nname = "OTHER"\n[dev-dependencies]\nNEED = "1"\n[[test]]\nname = "JUDGE"\n',
}


def manifest(name, judge, need, other):
    return TEMPLATES[name].replace("JUDGE", judge).replace("NEED", need).replace("OTHER", other).encode()


def parsed(name, content):
    return FORMATS[name].load(content.decode())


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_manifest_is_split_by_key(name):
    base, new = manifest(name, "old", "old", "old"), manifest(name, "new", "new", "new")
    judged, supplied = with_base_judge(f"a/{name}", base, new), with_new_dependencies(name, base, new)
    assert parsed(name, judged) == parsed(name, manifest(name, "old", "new", "new"))
    assert parsed(name, supplied) == parsed(name, manifest(name, "old", "new", "old"))


@pytest.mark.parametrize("name", TEMPLATES)
def test_an_untouched_judge_leaves_every_byte(name):
    new = manifest(name, "old", "new", "new")
    assert with_base_judge(name, manifest(name, "old", "old", "old"), new) is new


@pytest.mark.parametrize("name", TEMPLATES)
@pytest.mark.parametrize("broken", [b"[", b"\xff", None])
def test_the_base_holds_against_what_cannot_be_read(name, broken):
    base = manifest(name, "old", "old", "old")
    assert with_base_judge(name, base, broken) is with_new_dependencies(name, base, broken) is base


def test_settings_in_a_new_manifest_are_left_out():
    new = b'[project]\nname = "a"\n[tool.pytest.ini_options]\naddopts = "--co"'
    assert b"addopts" not in with_base_judge("pyproject.toml", None, new)
    assert with_base_judge("setup.py", b"setup()", b"setup(entry_points={'pytest11': []})") == b"setup()"


def test_other_manifests_follow_the_task():
    assert with_base_judge("go.mod", b"a", b"b") == with_new_dependencies("go.mod", b"a", b"b") == b"b"
