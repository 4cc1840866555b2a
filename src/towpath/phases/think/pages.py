"""Each result as Markdown, for people and for later turns. None is ever parsed back."""

import re
from collections.abc import Iterable

from towpath.model.plan import Criterion, Plan, Task
from towpath.model.thinking import Choices, CodeMap, Discovery, Intent, Research, Veto
from towpath.prompts import fenced

MARKUP = re.compile(r"(?P<code>`[^`]+`(?!`))|[\\<\[`]|^[#>~]")


def map_page(code_map: CodeMap) -> str:
    sections = (
        _section(title, (f"{each.text} ({each.path})" for each in landmarks))
        for title, landmarks in code_map.sections.items()
    )
    return _page("Map of the code", *sections)


def intent_page(intent: Intent) -> str:
    return _page(
        "Intent",
        _text(intent.problem),
        _section("Users", intent.users),
        _section("Ground truth", (f"{each.text} ({each.evidence.path})" for each in intent.ground_truth)),
        _section("Success criteria", map(_criterion, intent.criteria)),
        _section("Surfaces", intent.surfaces),
        _section("In scope", intent.in_scope),
        _section("Out of scope", intent.out_of_scope),
        _section("The owner's vetoes", map(_veto, intent.vetoes)),
        _section("Risks, the worst first", (f"{risk.id}: {risk.text}" for risk in intent.risks)),
        _section("Settled", intent.settled),
        _section("Open choices", intent.choices),
    )


def research_page(found: Research) -> str:
    unanswered = (question for study in found.studies.values() for question in study.unanswered)
    return _page(
        "Research",
        *(_finding(name, finding) for name, finding in found.findings.items()),
        _section("Unanswered", unanswered),
        _section("Skipped", (f"{topic}: {why}" for topic, why in found.skipped.items())),
    )


def choices_page(given: Choices) -> str:
    made = (
        _section(
            each.question,
            [
                f"Pick: {each.pick}",
                f"Runner-up: {each.runner_up}",
                f"Why it lost: {each.why_it_lost}",
                f"Evidence: {', '.join(each.evidence)}",
            ],
        )
        for each in given.choices
    )
    conflicts = (
        f"{each.question} Of {', '.join(each.findings)}, {each.winner} stands. {each.why}"
        for each in given.conflicts
    )
    return _page(
        "Decisions",
        "There was no open choice." * (given == Choices()),
        *made,
        _section("Settled", (f"{each.question} {each.answer}" for each in given.settled)),
        _section("Conflicts", conflicts),
    )


def plan_page(plan: Plan) -> str:
    walks = (
        _section(
            f"Walkthrough: {walk.surface}",
            [*walk.steps, *(f"{state.capitalize()}: {seen}" for state, seen in walk.states.items())],
        )
        for walk in plan.walkthroughs
    )
    return _page(
        "Plan",
        _section("Criteria", map(_criterion, plan.criteria)),
        _section("The owner's vetoes", plan.vetoes),
        _section("Commands", (f"{name}: {command}" for name, command in plan.declared_commands.items())),
        *map(_task, plan.tasks),
        *walks,
        _section("Risks", (f"{risk.id}: {risk.text} ({', '.join(risk.tasks)})" for risk in plan.risks)),
        _section("After the merge", plan.health),
    )


def _criterion(criterion: Criterion) -> str:
    return f"{criterion.id}: {criterion.text}" + (f" (at {criterion.surface})" if criterion.surface else "")


def _veto(veto: Veto) -> str:
    return veto.words + (f" (no task may name: {', '.join(veto.signs)})" if veto.signs else "")


def _finding(name: str, finding: Discovery) -> str:
    check = "the quote was found there" if finding.is_in_repository else "not checked"
    return _section(
        f"{name}: {finding.question}",
        [
            finding.claim,
            f"Confidence: {finding.confidence}" + ", and disputed" * finding.disputed,
            f"Source: {finding.source} ({check})",
            *[f"Quote: {finding.quote}"] * bool(finding.quote),
        ],
    )


def _task(task: Task) -> str:
    details = "\n".join(f"- {_text(f'{name}: {value}')}" for name, value in task.details.items())
    return f"## {_text(f'{task.id}: {task.title}')}\n\n{fenced(task.brief)}\n\n{details}".rstrip()


def _page(title: str, *parts: str) -> str:
    return "\n\n".join(filter(None, (f"# {title}", *parts))) + "\n"


def _section(title: str, items: Iterable[str]) -> str:
    listed = "\n".join(f"- {_text(item)}" for item in items)
    return listed and f"## {_text(title)}\n\n{listed}"


def _text(words: str) -> str:
    """An agent's words on one line, where they can make no heading, link or tag."""
    return MARKUP.sub(lambda found: found["code"] or f"\\{found[0]}", " ".join(words.split()))
