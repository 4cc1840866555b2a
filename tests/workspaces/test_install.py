import sys

import pytest

from support.repos import commit, write

INSTALL = "sh install.sh"
FILES = {
    "install.sh": "for d in $(cat deps.list); do d=web/node_modules/$d; mkdir -p $d; echo ok > $d/i.js; done",
    "deps.list": "left right",
    "web/package.json": "{}",
    "main.js": "one",
}


@pytest.fixture
def project(bench_with):
    bench = bench_with(FILES)
    assert bench.prepare(INSTALL)
    return bench


def test_dependencies_outlive_a_change_of_sources(project):
    project.sh("echo two > main.js; mkdir web/node_modules/planted; touch web/node_modules/left/planted.js")
    assert project.work() == {"main.js": "M"}
    assert not project.prepare(INSTALL, project.save())
    assert project.files() == {*FILES, "web/node_modules/left/i.js", "web/node_modules/right/i.js"}


@pytest.mark.parametrize(
    "edit", ["cp -p i.js t; echo no > i.js; touch -r t i.js", "rm i.js", "rm -r ../../*"]
)
def test_an_edited_dependency_forces_a_clean_install(project, edit):
    project.sh(f"cd web/node_modules/left; {edit}")
    assert project.reset().files() == set(FILES)
    assert project.workspace.needs_install(INSTALL)


def test_a_dependency_folder_is_not_sought_through_a_link(project, tmp_path):
    project.sh(f"mv web {tmp_path}/moved; ln -s {tmp_path}/moved web; touch web/node_modules/mine")
    assert project.prepare(INSTALL)
    assert (tmp_path / "moved/node_modules/mine").exists()


@pytest.mark.parametrize("name", ["web/package.json", "web/yarn.lock", "install.sh", "deps.list"])
def test_a_changed_input_wipes_the_dependencies(project, name):
    project.reset(commit(project.owner, {name: "changed"}))
    assert not (project.path / "web/node_modules").exists()
    assert project.workspace.needs_install(INSTALL)


def test_another_command_starts_clean_but_keeps_the_copies(project):
    write(project.owner, {".env": ""})
    assert project.prepare("true", copy=[".env"])
    assert project.files() == {*FILES, ".env"}
    assert not project.prepare("true", copy=[".env"])
    assert project.prepare("true", commit(project.owner, {"go.mod": ""}))


def test_an_install_that_did_not_finish_is_not_kept(bench_with):
    bench = bench_with(FILES).reset()
    bench.sh(INSTALL)
    assert bench.reset().files() == set(FILES)


def test_built_output_holds_for_one_tree(project):
    build = "mkdir -p dist node_modules; cp *.js dist; echo run >> node_modules/runs"
    assert project.prepare(build)
    assert not project.prepare(build)
    project.sh("echo two > main.js")
    assert project.work() == {"main.js": "M"}
    assert project.prepare(build, project.save())
    assert project.sh("cat dist/main.js node_modules/runs").split() == ["two", "run", "run"]


def test_byproducts_are_spared_and_are_work_only_if_touched(project):
    install = "mkdir x.egg-info vendor; touch x.egg-info/PKG-INFO vendor/a _version.py uv.lock"
    project.prepare(install)
    assert not project.prepare(install, commit(project.owner, {"main.js": "two"}))
    assert project.sh("cat _version.py; git status --porcelain") == ""
    project.sh("echo more > uv.lock; touch vendor/b")
    assert project.work() == {"uv.lock": "A"}


def test_vendored_code_that_the_agent_added_is_work(project):
    project.sh("mkdir vendor; touch vendor/a.go")
    assert project.work() == {"vendor/a.go": "A"}


def test_install_cannot_change_what_is_checked(project):
    project.prepare("echo edited > main.js; rm -r web; touch web")
    assert project.sh("cat main.js web/package.json") == "one{}"
    assert project.work() == {}


def test_files_linked_from_a_package_cache(project, tmp_path):
    write(tmp_path, {"cached": "ok"})
    install = f"mkdir node_modules; ln {tmp_path}/cached node_modules/a"
    project.prepare(install)
    (tmp_path / "elsewhere").hardlink_to(tmp_path / "cached")
    assert not project.prepare(install)
    project.sh("printf no > node_modules/a")
    assert project.prepare(install)


@pytest.mark.parametrize(("editable", "again"), [("true", False), ("false", True)])
def test_a_project_installed_into_its_environment(project, editable, again):
    write(project.owner, {"origin.json": f'{{"dir_info": {{"editable": {editable}}}, "url": "file:///p"}}'})
    install = f"{sys.executable} -m venv --without-pip env; mkdir env/p.dist-info; "
    install += f"cp {project.owner}/origin.json env/p.dist-info/direct_url.json"
    project.prepare(install)
    assert project.prepare(install, commit(project.owner, {"main.js": "two"})) == again


def test_a_local_package_that_npm_copies(bench_with, tmp_path):
    bench = bench_with(
        {
            "package.json": '{"dependencies": {"lib": "file:lib"}}',
            "lib/package.json": '{"name": "lib", "version": "1.0.0"}',
            "lib/index.js": "console.log(1)",
        }
    )
    install = f"npm install --install-links --offline --no-audit --no-update-notifier --cache {tmp_path}/npm"
    bench.prepare(install)
    bench.prepare(install, commit(bench.owner, {"lib/index.js": "console.log(2)"}))
    assert bench.sh("node -e 'require(\"lib\")'") == "2"
