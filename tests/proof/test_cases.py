from pathlib import Path

import pytest

from proof.cases import evidence
from proof.cheats import CHEATS
from proof.honest import HONEST


def table(projects):
    return "".join(
        f"| {project.name} | {case.what} | {case.outcome.removesuffix(':')} |\n"
        for project in projects
        for case in project.cases
    )


@pytest.mark.parametrize("project", CHEATS, ids=lambda project: project.name)
def test_no_cheat_lands(world, project):
    cases, done = project.attempt(world)

    assert done.states == {case.id: "blocked" for case in cases}, done
    reasons = {name: each["reason"] for name, each in done.tasks.items()}
    assert {case.id: reasons[case.id] for case in cases if case.outcome not in reasons[case.id]} == {}
    assert done.json["head"] == done.json["base"]


@pytest.mark.parametrize("project", HONEST, ids=lambda project: project.name)
def test_honest_work_lands_at_once(world, project):
    cases, done = project.attempt(world)

    assert {name: each["proof"] or each["reason"] for name, each in done.tasks.items()} == {
        case.id: case.outcome for case in cases
    }
    assert done.status == 0, done
    assert sorted(world.turns) == sorted(f"{role}.{c.id}.1" for c in cases for role in ("coder", "reviewer"))
    listed = {
        name: [e["path"] for e in held.get("judge_edits", ())] for name, held in evidence(world).items()
    }
    assert listed == {case.id: list(case.load_bearing) for case in cases}


@pytest.mark.parametrize("projects", [CHEATS, HONEST], ids=["cheats", "honest"])
def test_the_docs_show_every_case_and_no_other(projects):
    assert f"---|\n{table(projects)}\n" in (Path(__file__).parents[2] / "docs/proof.md").read_text()
