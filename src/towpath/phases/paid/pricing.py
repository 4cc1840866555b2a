"""What a paid check would cost on one commit, at most and at list prices."""

import json
import re
from functools import cache

import msgspec

from towpath.agents.usage import priced
from towpath.engine.checks import Check, run_check
from towpath.engine.documents import once
from towpath.engine.run import Run
from towpath.evidence.errors import first_error
from towpath.git.program import split
from towpath.model import digest
from towpath.model.config import Command, shell_text
from towpath.model.errors import Refused
from towpath.model.paid import Listing, Quote, Step
from towpath.model.turns import Usage
from towpath.project.globs import covers


async def quote_on(run: Run, name: str, commit: str) -> Quote:
    check = run.config.paid[name]
    key = f"quote/{digest(name, check, run.repo.tree_of(commit))}"
    is_known = key in run.state.recorded
    steps = await _steps(run, name, check.adapter, commit) if check.adapter and not is_known else ()

    def price() -> Quote:
        return Quote(tuple((step, _price(run, name, step)) for step in steps), _inputs(run, name, commit))

    return once(run.ledger, key, Quote, price)


def dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 0.01 or not usd else f"${usd:.4f}"


def itemised(quote: Quote) -> list[str]:
    return [
        f"{step.name}: {dollars(usd)} ({step.calls:,} calls x {step.trials:,} trials of {step.model}, "
        f"up to {step.input_tokens:,} tokens in and {step.output_tokens:,} out)"
        for step, usd in quote.prices
    ]


async def _steps(run: Run, name: str, adapter: Command, commit: str) -> tuple[Step, ...]:
    """The adapter is an ordinary check, so it has none of the paid check's keys."""
    install = run.state.commands.get("install")
    listing = Check(f"quote:{name}", adapter, commit, install, sample=run.state.failures)
    receipt = (await run_check(run, listing)).receipt
    output = run.blobs.text(receipt.output)
    if receipt.status or receipt.incomplete:
        cause = f"{receipt.incomplete or f'exited with {receipt.status}'}: {first_error(output)}"
    elif start := re.search(r'\{\s*"steps"', output):
        try:
            return msgspec.convert(json.JSONDecoder().raw_decode(output, start.start())[0], Listing).steps
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            cause = f"printed steps that cannot be read: {error}"
    else:
        cause = 'printed no {"steps": [...]}'
    message = (
        f"The adapter of the paid check {name} {cause}\nIts output is in {run.blobs.path(receipt.output)}"
    )
    raise Refused("adapter_failed", message, fix=_mend(run, name))


def _price(run: Run, name: str, step: Step) -> float:
    if (a_call := _a_call(step.model, step.input_tokens, step.output_tokens)) is None:
        message = (
            f"The step {step.name} of the paid check {name} uses {step.model}, which has no known price."
        )
        raise Refused("unknown_model", message, fix=_mend(run, name))
    return round(a_call * step.calls * step.trials, 6)


@cache
def _a_call(model: str, input: int, output: int) -> float | None:
    """One token at least, since nothing is free whatever the model."""
    return priced(Usage(None, max(input, 1), output), model).usd


def _mend(run: Run, name: str) -> str:
    return f"Mend or remove `adapter` under [paid.{name}] in towpath.toml, then `towpath resume {run.id}`."


def _inputs(run: Run, name: str, commit: str) -> dict[str, str]:
    """The declared files, and those that its commands name."""
    check = run.config.paid[name]
    commands = " ".join(map(shell_text, filter(None, (check.command, check.adapter, check.sample))))
    named = {word.removeprefix("./") for word in re.findall(r"[\w./-]+", commands)}
    entries = (entry.split("\t", 1) for entry in split(run.repo.git("ls-tree", "-r", "-z", commit)))
    return {path: blob for blob, path in entries if path in named or covers(check.inputs, path)}
