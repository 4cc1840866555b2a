"""Only the owner can defer a draft, and only on a list that we wrote."""

from towpath.engine.ledger import Ledger
from towpath.model.decisions import Answer, Decision
from towpath.model.errors import Refused
from towpath.model.events import DecisionAnswered, DecisionOpened
from towpath.model.loops import Draft, list_id
from towpath.model.state import State

KEY = "drafts/"


def undeferred(state: State) -> tuple[Draft, ...]:
    lines = {
        line
        for asked in state.decisions.values()
        if asked.decision.key.startswith(KEY) and asked.answer and asked.answer.option == "a"
        for line in asked.decision.document.split("\n")
    }
    return tuple(draft for draft in state.loop.drafts if _line(draft) not in lines)


def ratify_command(state: State) -> str:
    return f"towpath ratify {list_id(undeferred(state))} --run {state.id}"


def ratify(ledger: Ledger, name: str, answer: Answer) -> tuple[Draft, ...]:
    """It is recorded as a reserved decision, so it can be taken back as any answer can."""
    with ledger.commanding() as state:
        drafts, show = undeferred(state), f"towpath ratify --run {state.id}"
        if answer.by != "human":
            raise Refused(
                "decision_reserved", "Only the owner can defer work.", fix=f"Ask them to run `{show}`."
            )
        if not drafts or name.lower() != list_id(drafts):
            raise Refused("list_changed", f"{name!r:.40} is not the list of what is unbuilt now.", fix=show)
        decision = Decision(
            key=KEY + list_id(drafts),
            phase="build",
            question="Defer what was drafted and not built?",
            options={"a": "Defer it", "b": "It has to be built"},
            reserved="deferral",
            document="\n".join(map(_line, drafts)),
        )
        reopened = [asked.id for asked in state.open_decisions if asked.decision.key == decision.key]
        number = reopened[0] if reopened else f"d{len(state.decisions) + 1}"
        ledger.record(*[DecisionOpened(number, decision)] * (not reopened), DecisionAnswered(number, answer))
    return drafts


def _line(draft: Draft) -> str:
    return f"{draft.path!r}, version {draft.content}"
