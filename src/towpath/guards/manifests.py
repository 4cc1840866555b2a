"""The `manifests` guard: each file of a kind has a row in a list, and each row has its file."""

import re
from collections.abc import Iterable, Iterator

from towpath.git import Repository
from towpath.guards import conclude
from towpath.model.guards import GuardFinding, GuardResult, Manifest
from towpath.project.globs import covers

PLACE = "{path}"


def check(repo: Repository, manifests: Iterable[Manifest], heads: Iterable[str]) -> GuardResult:
    if not (declared := list(dict.fromkeys(manifests))):
        return GuardResult("manifests", "not_configured")
    findings: list[GuardFinding] = []
    for head in heads:
        files, commit = repo.files(head), None if repo.tree_of(head) == head else head
        for manifest in declared:
            text = (repo.read(head, manifest.list) or b"").decode("utf-8-sig", errors="surrogateescape")
            findings += _findings(manifest, text, files, commit)
    return conclude("manifests", findings)


def _findings(manifest: Manifest, text: str, files: list[str], commit: str | None) -> Iterator[GuardFinding]:
    pattern = _row_pattern(manifest.row)
    matches = ((number, pattern.match(line)) for number, line in enumerate(text.split("\n"), 1))
    rows = {found[1].strip(): number for number, found in matches if found}
    for path in files:
        if path not in rows and path != manifest.list and covers(manifest.files, path):
            note = f"add this row to {manifest.list}: {manifest.row.replace(PLACE, path)}"
            yield GuardFinding("missing_row", commit, path, note=note)
    for path in sorted(rows.keys() - set(files), key=rows.__getitem__):
        if covers(manifest.files, path):
            yield GuardFinding("stale_row", commit, manifest.list, rows[path], note=f"{path} does not exist")


def _row_pattern(row: str) -> re.Pattern[str]:
    """A row begins as the template does, and its path runs up to the template's next mark."""
    before, _, after = row.partition(PLACE)
    opening = r"\s*".join(map(re.escape, before.split()))
    mark = after.strip()[:1]
    closing = r"\s" if mark.isalnum() else re.escape(mark) or "$"
    return re.compile(rf"\s*{opening}\s*([^#\s].*?)(?:{closing}|$)")
