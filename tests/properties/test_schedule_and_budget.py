"""The scheduler and the budget, on random graphs and in random orders. The state is the real fold."""

import asyncio
import random
from types import SimpleNamespace

import pytest

from support.night import LONG
from towpath.engine import budget
from towpath.engine.lanes import Lanes
from towpath.model import events, fold
from towpath.model.config import Config, Limits
from towpath.model.decisions import Decision
from towpath.model.plan import Task
from towpath.model.state import State
from towpath.model.turns import Failure, Report, Usage
from towpath.phases.build.schedule import next_task
from towpath.project.plans import remaining_path

SEEDS = range(5000 if LONG else 150)
FILES = {"api/**": {1, 2, 3}, "api/a.py": {1}, "api/b.py": {2}, "*.md": {3, 4}, "docs/**": {4}}
"""Each glob, with the paths that it covers."""


def planned(chance):
    tasks = []
    for number in range(chance.randint(1, 14)):
        needs = tuple(each.id for each in chance.sample(tasks, min(number, chance.randrange(3))))
        files = tuple(chance.sample(list(FILES), chance.randrange(3)))
        tasks.append(Task(f"t{number}", "Add", "Add.", files, needs, estimate=chance.choice([0.1, 1, 20])))
    state = State(events.RunStarted("run", "0", "Goal", "base", "main", "branch", Config()), 0)
    fold.apply(state, events.PlanAdopted("plan", tuple(chance.sample(tasks, len(tasks)))), 0)
    return state, tasks


def paths(task):
    return {path for glob in task.files for path in FILES[glob]}


def test_the_scheduler_starts_the_most_urgent_task_that_is_safe_and_never_idles():
    for seed in SEEDS:
        chance = random.Random(seed)
        state, tasks = planned(chance)
        urgency, lanes = remaining_path(tasks), chance.randint(1, 6)
        active, begun, landed = [], set(), set()
        if chance.random() < 0.3:
            asking = chance.choice(tasks).id
            fold.apply(state, events.DecisionOpened("d1", Decision("k", "build", "?", {}, task=asking)), 0)
            begun.add(asking)
        while True:
            taken = {path for task in active for path in paths(task)}
            safe = [t for t in tasks if t.id not in begun and landed >= {*t.needs} and not paths(t) & taken]
            chosen = next_task(state, {task.id for task in active}, (), urgency, len(active) < lanes)
            assert bool(chosen) == bool(safe and len(active) < lanes), seed
            if chosen:
                assert chosen.task in safe and urgency[chosen.id] == max(urgency[t.id] for t in safe), seed
                active.append(chosen.task)
                begun.add(chosen.id)
            elif active:
                ended = active.pop(chance.randrange(len(active)))
                state.tasks[ended.id].status = chance.choice(["landed"] * 6 + ["blocked", "skipped"])
                landed |= {ended.id} if state.tasks[ended.id].status == "landed" else set()
            else:
                break


class MustWait(Exception):
    pass


async def spend(chance):
    """Turns start, report their use in steps of at most `step` dollars, and end."""
    state, tasks = planned(chance)
    ceiling, lanes, step = chance.choice([0.05, 1, 25]), chance.randint(1, 8), chance.choice([0.01, 0.4])
    accounts, live, paid = state.accounts, {}, 0

    async def changed():
        raise MustWait

    run = SimpleNamespace(id="run", state=state, limits=Limits(ceiling), turns={}, metered={})
    run.lanes, run.changed = Lanes(lanes, lambda: None), changed
    run.record = lambda event: fold.apply(state, event, 0)
    for number in range(200):
        if not live or (len(live) < lanes and chance.random() < 0.4):
            key, role, task = str(number), chance.choice(["coder", "reviewer"]), chance.choice(tasks).id
            try:
                usd = await budget.next_slice(run, role, "main", task)
            except MustWait:
                assert live, "it waits for nobody"
            except budget.OutOfMoney:
                least = max(budget.LEAST_SLICE, accounts.cheapest.get((role, "main"), 0))
                assert not live and ceiling - paid < least + 1e-6, "it gave up with money left"
                return "out of money"
            else:
                assert 0 < usd <= ceiling - paid - sum(accounts.reserved.values()) + 2e-6
                run.record(events.TurnStarted(key, role, "main", usd, "job", task))
                live[key], run.turns[key] = 0, asyncio.Future()
                continue
        key = chance.choice(list(live))
        live[key] += chance.uniform(0, step)
        may_go_on = budget.may_go_on(run, key, Usage(live[key]))
        assert paid + sum(live.values()) <= ceiling + lanes * step, "past one report for each lane"
        assert not may_go_on or paid + live[key] <= ceiling + 1e-6, "it goes on beyond the ceiling"
        if not may_go_on or chance.random() < 0.3:
            report = Report(usage=Usage(live[key]), failure=None if may_go_on else Failure("slice"))
            run.record(events.TurnEnded(key, report, "commit", 1, "transcript"))
            paid += live.pop(key)
            del run.turns[key], run.metered[key]
        assert (accounts.spent.usd, accounts.reserved.keys()) == (pytest.approx(paid), live.keys())
    return "money left"


def test_the_budget_promises_no_more_than_it_has_and_refuses_only_when_it_is_spent():
    async def endings():
        return {await spend(random.Random(seed)) for seed in SEEDS}

    assert asyncio.run(endings()) == {"out of money", "money left"}
