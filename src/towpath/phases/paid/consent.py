"""When a paid check needs the owner's word, and asking for it."""

from collections.abc import Iterator

from towpath.engine.decisions import decide
from towpath.engine.run import Run
from towpath.model import digest
from towpath.model.decisions import Decision
from towpath.model.paid import PaidCheck, Quote
from towpath.phases.judge.verdict import some
from towpath.phases.paid.payment import UNPRICED, begin, outcome, receipt_of
from towpath.phases.paid.pricing import dollars, itemised

OPTIONS = {"a": "Pay for it", "b": "Go on without it"}
SAMPLE = {"c": "First pay for its two-item sample, then ask again"}


def concerns(check: PaidCheck, quote: Quote, first: Quote) -> Iterator[str]:
    """`first` is the quote from before the plan."""
    if quote.usd is None:
        yield "It has no adapter, so its cost is unknown."
    if over := [
        f"{step.name} ({dollars(usd)})" for step, usd in quote.prices if check.cap and usd > check.cap
    ]:
        yield f"Over the cap of {dollars(check.cap or 0)} a step: {some(over)}."
    paths = sorted({path for path, _ in quote.inputs.items() ^ first.inputs.items()})
    if changed := paths + ["its steps"] * (list(dict(quote.prices)) != list(dict(first.prices))):
        earlier = "Your consent" if first.usd is None else f"The quote of {dollars(first.usd)}"
        yield f"{earlier} is void, since this changed: {some(changed)}."


async def is_agreed(
    run: Run, name: str, commit: str, quote: Quote, why: list[str], occasion: str = ""
) -> bool:
    """With no reason to ask, the owner's config is their word. An answer covers this quote alone."""
    if not why:
        return True
    check = run.config.paid[name]
    key = f"paid/{digest(name, check, quote, why, occasion)}"
    price = "" if quote.usd is None else f" for up to {dollars(quote.usd)}"
    question = f"Run the paid check {name}{price}? {' '.join(why)}"

    def ask(key: str, question: str, options: dict[str, str]) -> str | None:
        steps = "\n".join(itemised(quote))
        return decide(
            run.ledger, Decision(key, "build", question, options, reserved="money", document=steps)
        ).option

    option = ask(key, question, OPTIONS | SAMPLE if check.sample else OPTIONS)
    if option == "c" and check.sample:
        if key not in run.state.accounts.started:
            begin(run, key, name, check.sample, commit, UNPRICED)
        receipt = await receipt_of(run, key)
        question += f" Its sample {outcome(run, receipt)}; the output is in {run.blobs.path(receipt.output)}"
        option = ask(f"{key}/sampled", question, OPTIONS)
    return option == "a"
