import random

from msgspec import convert

from support import thinker as given
from support.world import task
from towpath.model.plan import Plan
from towpath.project.plans import load_plan, plan_text

PIECES = ('"', '"""', "'''", "\\", "\n", "\r\n", "\t", " ", "é", "\x1b", "\x7f", "[[task]]", "#", "a")


def test_any_plan_is_read_back_as_it_was_written(tmp_path):
    chance, path = random.Random(5), tmp_path / "plan.toml"
    for _ in range(100):
        text = "".join(chance.choices(PIECES, k=4)) + "x" + "".join(chance.choices(PIECES, k=4))
        tasks = [*given.plan()["task"], task("odd", brief=text, estimate=0.5, checks=[text])]
        plan = convert(given.plan(task=tasks, goal=text, vetoes=[text], commands={"test": text}), Plan)
        path.write_bytes(plan_text(plan).encode())

        assert load_plan(path) == plan
