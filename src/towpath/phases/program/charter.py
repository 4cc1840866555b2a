"""What holds for the whole of a program: its scope and the owner's vetoes."""

from collections import Counter
from collections.abc import Iterator

from towpath import prompts
from towpath.engine import documents
from towpath.engine.facts import settled_for
from towpath.engine.run import Run
from towpath.engine.turns import Role, Turn
from towpath.model.program import Charter
from towpath.phases.gates import approval, approved, refusal
from towpath.phases.think import veto_faults
from towpath.phases.think.plan_gate import broken_vetoes
from towpath.views.program import charter_document

CHARTER = Role("charter", Charter)
MOST_CAPABILITIES = 60


async def charter_of(run: Run) -> Charter:
    def prompt() -> str:
        return prompts.render("charter", goal=run.state.started.goal, settled=settled_for(run.ledger))

    base = documents.once(run.ledger, "define/charter", str, lambda: run.state.started.base)
    turn = Turn("define/charter", CHARTER, prompt, base, gate=lambda given: refusal(_faults(run, given)))
    decision = approval("define", "Is this the charter?", "Every milestone is held to it.")
    return await approved(run, "define", "charter", turn, charter_document, lambda _: decision)


def _faults(run: Run, charter: Charter) -> Iterator[str]:
    words = (word for each in charter.scope for word in (each.id, each.text))
    if not (charter.scope and all(map(str.strip, (charter.purpose, *words)))):
        yield "It needs a purpose, and a scope in which each entry has an id and a text."
    if len(charter.scope) > MOST_CAPABILITIES:
        yield f"Its scope has {len(charter.scope)} entries. Group them into {MOST_CAPABILITIES} or fewer."
    ids = Counter(each.id for each in charter.scope)
    yield from (f"The id {name!r:.80} is used twice." for name, times in ids.items() if times > 1)
    for each in (each for each in charter.scope if each.text in charter.out_of_scope):
        yield f"{each.text!r:.200} is both in and out of scope."
    yield from veto_faults(run, charter.vetoes)
    yield from broken_vetoes(charter.vetoes, "The scope", (each.text for each in charter.scope))
