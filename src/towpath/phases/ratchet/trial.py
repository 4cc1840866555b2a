"""A run that tries a candidate prompt against the current one, and builds nothing."""

import math
from functools import partial

import msgspec
from msgspec.structs import replace

from towpath import prompts
from towpath.engine.budget import OutOfMoney
from towpath.engine.office import Office
from towpath.engine.run import Run, together
from towpath.engine.turns import Turn, take
from towpath.model.errors import BadInput, Failed
from towpath.model.ratchet import Cell, Sampled, Side, TrialBegun
from towpath.phases.judges import JUDGES
from towpath.phases.ratchet.pricing import Price, rates
from towpath.phases.setup.needs import require_agent
from towpath.upkeep.history import recent
from towpath.views.ratchet import tally

UNREADABLE = "unreadable"
"""A result that will not fit its schema counts against the prompt that drew it."""


async def evaluate(run: Run) -> None:
    ratchet = run.state.ratchet
    if not (trial := ratchet.trial):
        raise Failed(
            "eval_incomplete", "Its cases were never recorded.", fix="towpath eval ROLE --against FILE"
        )
    _isolate(run, trial)
    cells, known = list(ratchet.cells.values()), rates(recent(run.project), trial.role)
    pilots = [cell for cell in cells[: len(trial.agents)] if cell.agent not in known]
    _require_money(run, Price.of(cells, known))
    await together(*(_sample_wanted(run, trial, cell) for cell in pilots))
    price = Price.of(cells, known | rates([run.state], trial.role))
    if price.least_turns:
        run.note(str(price))
    _require_money(run, price)
    await together(*(_settle(run, trial, cell, cell in pilots) for cell in cells))
    if ratchet.verdict == "incomplete":
        raise Failed(
            "eval_incomplete", tally(ratchet), fix=f"Mend what failed, then `towpath resume {run.id}`."
        )
    if ratchet.verdict != "wins":
        fix = f"Change it, then `towpath eval {trial.role} --against FILE`."
        raise Failed(
            "candidate_not_better", "A candidate wins only with some fixed and none regressed.", fix=fix
        )


def _isolate(run: Run, trial: TrialBegun) -> None:
    """A cell is answered by its own agent, with no stand-in, and with no tool that acts on the project."""
    for name in trial.agents:
        if name not in run.config.agents:
            message = f"The eval is on the agent {name}, which towpath.toml no longer has."
            raise BadInput("bad_config", message, fix=f"Put it back, then `towpath resume {run.id}`.")
        require_agent(name, run.config.agents[name])
    agents = {name: replace(agent, fallback=None) for name, agent in run.config.agents.items()}
    run.config, run.office = replace(run.config, agents=agents), Office()


def _require_money(run: Run, price: Price) -> None:
    spent = run.state.accounts.spent.usd
    if price.least_usd and price.most_usd and round(spent + price.least_usd, 6) > run.limits.usd:
        message = f"{price} That is over what is left of the ceiling of ${run.limits.usd:g}."
        fix = f"towpath resume {run.id} --budget {math.ceil(spent + price.most_usd)}"
        raise OutOfMoney("eval_over_budget", message, fix=fix)


async def _settle(run: Run, trial: TrialBegun, cell: Cell, is_begun: bool) -> None:
    if not (is_begun or cell.is_disputed):
        await _sample_wanted(run, trial, cell)
    if cell.is_disputed:
        await _sample_wanted(run, trial, cell)


async def _sample_wanted(run: Run, trial: TrialBegun, cell: Cell) -> None:
    await together(*(_sample(run, trial, cell, side, number) for side, number in cell.wanted))


async def _sample(run: Run, trial: TrialBegun, cell: Cell, side: Side, number: int) -> None:
    judge, case = JUDGES[trial.role], cell.case
    shown = msgspec.msgpack.decode(case.shown, type=judge.case)
    prompt = partial(
        prompts.fill, trial.role, trial.templates[side], judge.values(shown), f"The {side} prompt"
    )
    key = f"eval/{cell.agent}/{case.id}/{side}/{number}"
    reply = await take(run, Turn(key, judge.role, prompt, case.commit, agent=cell.agent))
    sampled = partial(Sampled, cell.agent, case.id, side, number)
    if reply.result is not None:
        run.record(sampled(judge.verdict(shown, reply.result)))
    elif reply.failure and reply.failure.kind == "malformed":
        run.record(sampled(UNREADABLE))
    else:
        run.record(sampled(None, str(reply.failure)))
