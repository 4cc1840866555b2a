"""The review record: written for people, and validated from the journal."""

from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

import msgspec

from towpath import prompts
from towpath.engine import documents
from towpath.engine.ledger import Ledger
from towpath.model.plan import Plan
from towpath.model.plan_review import LENSES, Critique, LensHeard, PlanReview, ReviewPublished
from towpath.phases.gates import fingerprint
from towpath.project.plans import plan_text
from towpath.views import one_line
from towpath.views.matters import accepted, matters
from towpath.views.plan_review import design_words, lens_state

MARKUP = str.maketrans({sign: f"\\{sign}" for sign in "\\`*[]<>|&"})


def path_of(ledger: Ledger, review: PlanReview) -> Path:
    return documents.path_of(ledger, review.name)


def publish(ledger: Ledger, review: PlanReview, plan: Plan | None, *, export: bool = False) -> None:
    """An export is named by its content and written once, since the owner may edit it."""
    text = prompts.render(
        "plan_review_record",
        review=review,
        design=design_words(review.latest),
        lenses={lens: lens_state(review, lens) for lens in LENSES},
        matters=matters(ledger.state, review),
        inherited=[matter for matter in accepted(ledger.state, review) if matter.review is not review],
        approvals=[each for each in ledger.state.decisions.values() if each.decision.series == review.name],
        plan=plan and plan_text(plan),
        plain=lambda words: one_line(words, 5000).translate(MARKUP),
        link=lambda blob: f"[{blob[:12]}](../../../blobs/{blob})",
    )
    path = documents.write(ledger, review.name, text, plan)
    file = (
        path.with_name(f"reviewed-v{review.latest.version}-{fingerprint(plan)[:6]}.toml") if export else None
    )
    if file and plan and not file.exists():
        file.with_suffix(".part").write_bytes(plan_text(plan).encode())
        file.with_suffix(".part").rename(file)
    published = ReviewPublished(str(path), str(file) if file else None, review=review.name)
    if published != review.published:
        ledger.record(published)


def faults(ledger: Ledger) -> list[str]:
    reviews = ledger.state.reviews.values()
    ids = Counter(item.id for review in reviews for hearing in review.hearings for item in hearing.items)
    repeated = [f"The finding id {name} is used {times} times." for name, times in ids.items() if times > 1]
    if not reviews:
        return ["No plan was read."]
    return repeated + [
        f"In {review.name}, {fault}." for review in reviews for fault in _faults(ledger, review)
    ]


def _faults(ledger: Ledger, review: PlanReview) -> Iterator[str]:
    every = matters(ledger.state, review)
    known = [matter for each in ledger.state.reviews.values() for matter in matters(ledger.state, each)]
    for version in review.versions:
        yield from _damage(
            ledger.project.blobs.path(version.text), version.text, f"version {version.version}"
        )
    for hearing in review.hearings:
        yield from _hearing_faults(ledger, review, hearing)
    cited = [name for version in review.versions for name in (*version.applies, *version.drops)]
    cited += [name for deviation in review.deviations for name in deviation.waives]
    cited += [each.item for each in review.agreements]
    cited += [name for m in every for name in (m.item.folded_into, m.item.resembles) if name]
    yield from (
        f"{name} is cited, and is no finding" for name in sorted(set(cited) - {m.item.id for m in known})
    )
    if not (written := ledger.state.documents.get(review.name)):
        yield "the record has not been written yet"
        return
    yield from _damage(path_of(ledger, review), written.text, "the record")
    yield from _damage(ledger.project.blobs.path(written.data), written.data, "the reviewed plan")


def _hearing_faults(ledger: Ledger, review: PlanReview, hearing: LensHeard) -> Iterator[str]:
    blobs, what = ledger.project.blobs, f"the {hearing.lens} lens at version {hearing.version}"
    if not 0 < hearing.version <= len(review.versions):
        yield f"{what} cites no version"
    for number, voice in enumerate(hearing.voices, 1):
        if not voice.findings:
            continue
        if damage := list(_damage(blobs.path(voice.findings), voice.findings, f"voice {number} of {what}")):
            yield from damage
            continue
        said = msgspec.json.decode(blobs.read(voice.findings), type=Critique).findings
        if Counter(said) != Counter(item.said[number] for item in hearing.items if number in item.said):
            yield f"the findings of {what} are not what voice {number} said"


def _damage(path: Path, name: str, what: str) -> Iterator[str]:
    if not path.is_file():
        yield f"{what} is missing"
    elif sha256(path.read_bytes()).hexdigest() != name:
        yield f"{what} was altered"
