"""Match what two voices found. Every finding ends up in exactly one item, as it was said."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from msgspec.structs import replace

from towpath.model import digest
from towpath.model.plan_review import Agreement, Item, PlanFinding
from towpath.phases.plan_review.outline import TOP, Outline
from towpath.phases.quoting import mentions

FILLER = frozenset(
    ("a", "an", "the", "of", "to", "for", "in", "on", "is", "are", "it", "and", "with", "plan")
)
CONTRAST = frozenset(
    ("over", "instead", "not", "no", "non", "without", "than", "from", "or", "before", "after")
)
ALIKE = 0.5
"""The share of the shorter title's words that the other must have."""

Pair = dict[int, PlanFinding]


def reconcile(
    outline: Outline,
    first: Sequence[PlanFinding],
    second: Sequence[PlanFinding],
    answered: Sequence[Item],
    next_id: int,
) -> tuple[Item, ...]:
    items = []
    for number, said in enumerate(_pairs(outline, first, second), next_id):
        place = _place(outline, next(iter(said.values())))
        item = Item(f"p{number}", place, digest(outline.parts[place]), said, *_agreement(said))
        items.append(_linked(item, answered))
    return tuple(items)


def _place(outline: Outline, finding: PlanFinding) -> str:
    return outline.part_named(finding.place) or TOP


def _pairs(outline: Outline, first: Sequence[PlanFinding], second: Sequence[PlanFinding]) -> Iterator[Pair]:
    """The closest are paired first."""
    closeness = {
        (i, j): (_is_same(a, b), _likeness(a, b), a.kind == b.kind == "challenge")
        for (i, a), (j, b) in product(enumerate(first), enumerate(second))
        if _place(outline, a) == _place(outline, b)
    }
    partner: dict[int, int] = {}
    for (i, j), (is_same, likeness, both_challenge) in sorted(
        closeness.items(), key=lambda c: c[1], reverse=True
    ):
        if (
            (is_same or likeness >= ALIKE or both_challenge)
            and i not in partner
            and j not in partner.values()
        ):
            partner[i] = j
    for i, finding in enumerate(first):
        yield {1: finding, 2: second[partner[i]]} if i in partner else {1: finding}
    yield from ({2: finding} for j, finding in enumerate(second) if j not in partner.values())


def _agreement(said: Pair) -> tuple[Agreement, str]:
    moves = [f"{finding.action} {finding.target}" for finding in said.values()]
    if len(said) == 1:
        return "one voice", f"only voice {next(iter(said))} raised it"
    if _is_same(said[1], said[2]):
        return "confirmed", f"both voices say: {', or '.join(dict.fromkeys(map(str.lower, moves)))}"
    return "disputed", f"the resolutions differ: {moves[0]}, against {moves[1]}"


def _is_same(a: PlanFinding, b: PlanFinding) -> bool:
    """Two models never word a resolution alike, but they can name the same move."""
    if _words(a.resolution) == _words(b.resolution):
        return True
    is_one_action = a.action == b.action or {a.action, b.action} == {"add", "specify"}
    fewer, more = sorted((set(re.findall(r"(?<![\w:.])\d+", each.resolution)) for each in (a, b)), key=len)
    return is_one_action and _is_one_target(a, b) and fewer <= more and _denies(a) == _denies(b)


def _is_one_target(a: PlanFinding, b: PlanFinding) -> bool:
    """One may be more exact, as "request timeout" is than "timeout". But "A over B" is neither A nor B."""
    short, long = sorted((_words(a.target), _words(b.target)), key=len)
    is_qualified = set(short) < set(long) and len(long) - len(short) <= 2 and not CONTRAST & set(long)
    return bool(short) and (short == long or is_qualified)


def _denies(finding: PlanFinding) -> bool:
    uses = mentions(finding.resolution, finding.target)
    return bool(uses) and not any(uses)


def _likeness(a: PlanFinding, b: PlanFinding) -> float:
    ours, theirs = set(_words(a.title)), set(_words(b.title))
    return len(ours & theirs) / max(1, min(len(ours), len(theirs)))


def _words(text: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"[\w+#]+", text.casefold()) if word not in FILLER]


def _linked(item: Item, answered: Sequence[Item]) -> Item:
    links = {finding.repeats for finding in item.said.values()}
    for earlier in answered:
        if links == {earlier.id} and (earlier.kind, earlier.inputs) == (item.kind, item.inputs):
            return replace(item, folded_into=earlier.id)
    rank = {each.id: (each.id in links, _likeness(each.first, item.first)) for each in answered}
    nearest = max(rank, key=rank.__getitem__, default=None)
    return replace(item, resembles=nearest) if nearest and rank[nearest] >= (False, ALIKE) else item
