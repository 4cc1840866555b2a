"""What `verify` found, for a person and for a program."""

from collections.abc import Sequence
from typing import Any

from msgspec import to_builtins

from towpath.model.dossier import Cover, Coverage, Dossier, Outcome
from towpath.views import columns, counted, one_line
from towpath.views.final_review import heading


def coverage_data(dossier: Dossier, coverage: Coverage, again: Sequence[Outcome] | None) -> dict[str, Any]:
    return {
        "run": dossier.run,
        "state": dossier.state,
        "branch": None if dossier.under_review else dossier.branch,
        "base": dossier.base,
        "head": coverage.head,
        "verified": not gaps(coverage, again),
        "commits": [to_builtins(cover) | {"covered": not cover.faults} for cover in coverage.commits],
        "checks": to_builtins(coverage.checks),
        "rerun": to_builtins(again),
        "archives": [seal.folder for seal in dossier.archives],
        "earlier": dossier.earlier,
        "not_met": _not_met(dossier),
        "not_landed": _not_landed(dossier),
        "gaps": gaps(coverage, again),
    }


def coverage_lines(dossier: Dossier, coverage: Coverage, again: Sequence[Outcome] | None) -> list[str]:
    found = gaps(coverage, again)
    what = f"{dossier.base[:12]}..{dossier.under_review[:12]}" if dossier.under_review else dossier.branch
    commits = [[cover.commit[:12], _whose(cover), one_line(cover.subject, 72)] for cover in coverage.commits]
    sections = {
        f"Run {dossier.run}, {what}: {'not verified' if found else 'verified'}.": columns(commits)
        or ["There is no commit to cover."],
        "On the head, by its receipts:": _checks(coverage.checks),
        "On the head, run again just now:": _checks(again or ()),
        "Archives, held to their manifests:": [seal.folder for seal in dossier.archives],
        "Earlier branches have records of their own:": [
            f"towpath verify {one_line(name)}" for name in dossier.earlier
        ],
        "The final review left:": _not_met(dossier),
        "Gaps:": [one_line(gap, 600) for gap in found],
    }
    lines = [
        line
        for title, rows in sections.items()
        if rows
        for line in ("", title, *(f"  {row}" for row in rows))
    ]
    if coverage.commits and not dossier.checks:
        lines += ["", "The project has no check, so none was run."]
    if (missing := _not_landed(dossier)) and not dossier.under_review:
        lines += ["", f"{counted(len(missing), 'task')} did not land: {one_line(', '.join(missing))}"]
    return lines[1:]


def gaps(coverage: Coverage, again: Sequence[Outcome] | None) -> list[str]:
    failed = (f"Run again, {check.name} {check.detail}." for check in again or () if not check.passed)
    return [*coverage.gaps, *failed]


def _whose(cover: Cover) -> str:
    standing = {"owner": "the owner's", "uncovered": "NOT COVERED"}.get(cover.standing, cover.standing)
    return standing + (f" ({one_line(', '.join(cover.tasks), 60)})" if cover.tasks else "")


def _checks(outcomes: Sequence[Outcome]) -> list[str]:
    return columns([[one_line(each.name), one_line(each.detail)] for each in outcomes])


def _not_met(dossier: Dossier) -> list[str]:
    return [heading(result) for review in dossier.reviews for result in review.wanting]


def _not_landed(dossier: Dossier) -> list[str]:
    return [name for name, case in dossier.cases.items() if case.status != "landed"]
