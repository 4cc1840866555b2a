"""`secrets` and `sealed` share one reading of what would leave."""

import os
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from towpath.guards import conclude, gap_of, sealed
from towpath.guards.allowed import allowed
from towpath.guards.content import Contents, Hit, hits_in
from towpath.guards.outgoing import Outgoing, Placement
from towpath.guards.redaction import matcher_for, redact, rules_of
from towpath.model.errors import TowpathError
from towpath.model.guards import GuardFinding, GuardResult, Guards, Name, Sealed
from towpath.project.config import FILE_NAME
from towpath.project.globs import covers

LEAK_GUARDS: tuple[Name, ...] = ("secrets", "sealed")
MOST_FINDINGS = 1000

Found = Iterator[tuple[Name, GuardFinding]]


class Scan:
    """Every one of the policies holds."""

    def __init__(
        self, outgoing: Outgoing, policies: Sequence[Guards], only: Collection[Name] = LEAK_GUARDS
    ) -> None:
        self.outgoing, self.repo, self.policies = outgoing, outgoing.repo, policies
        self.names = [name for name in LEAK_GUARDS if name in only]
        self.seals = [each.sealed for each in policies if each.sealed != Sealed() and "sealed" in only]
        rules = tuple(rule for rule in rules_of(policies) if rule.guard in only)
        self.configured = {rule.guard for rule in rules} | ({"sealed"} if self.seals else set())
        limit = min((each.max_bytes for each in self.seals if each.max_bytes), default=None)
        self.contents = Contents(self.repo, matcher_for(rules), limit)
        self.test_keys = allowed(self.repo)

    def results(self) -> list[GuardResult]:
        found: dict[Name, list[GuardFinding]] = {name: [] for name in LEAK_GUARDS}
        gaps = self.contents.gaps
        try:
            if self.configured:
                self.contents.read(self.outgoing)
                for name, finding in self._findings():
                    if len(found[name]) < MOST_FINDINGS:
                        found[name].append(finding)
            found = {name: self._dated(findings) for name, findings in found.items()}
        except TowpathError as error:
            gaps.append(gap_of(error))
        return [
            conclude(name, map(self._discreet, found[name]), islice(gaps, MOST_FINDINGS))
            if name in self.configured
            else GuardResult(name, "not_configured")
            for name in self.names
        ]

    def _findings(self) -> Found:
        contents = self.contents
        in_files = (contents.hits.keys() - contents.messages) | contents.large.keys()
        unplaced = set(in_files)
        if in_files or contents.in_names or any(each.paths or each.allow for each in self.seals):
            for placement in self.outgoing.placements():
                unplaced.discard(placement.blob)
                yield from self._by_path(placement)
                yield from self._by_content(*placement)
        for blob in sorted(unplaced):
            yield from self._by_content(None, None, blob)
        for name in sorted(contents.messages):
            for guard, finding in self._by_content(name, None, name):
                yield guard, replace(finding, current=name in self.outgoing.tips, note="in the message")

    def _by_path(self, placement: Placement) -> Found:
        commit, path, blob = placement
        for rule in (rule for each in self.seals for rule in sealed.broken_by_path(each, path)):
            yield "sealed", GuardFinding(rule, commit, path, blob=blob)
        for hit in hits_in(self.contents.matcher, os.fsencode(path)) if self.contents.in_names else ():
            if self._holds(hit, path, blob):
                yield hit.rule.guard, GuardFinding(hit.rule.name, commit, path, blob=blob, note="in the name")

    def _by_content(self, commit: str | None, path: str | None, blob: str) -> Found:
        hits, size = self.contents.hits.get(blob, []), self.contents.large.get(blob)
        if hits and path == FILE_NAME:
            config = self.repo.git("cat-file", "blob", blob)
            rest = hits_in(self.contents.matcher, sealed.without_declarations(config, self.seals))
            hits = [hit for hit in hits if hit.rule.guard == "secrets"]
            hits += [hit for hit in rest if hit.rule.guard == "sealed"]
        for hit in (hit for hit in hits if self._holds(hit, path, blob)):
            yield hit.rule.guard, GuardFinding(hit.rule.name, commit, path, hit.line or None, blob=blob)
        if size and any(sealed.is_too_large(each, size, path) for each in self.seals):
            yield "sealed", GuardFinding("max_bytes", commit, path, blob=blob, note=f"{size:,} bytes")

    def _holds(self, hit: Hit, path: str | None, blob: str) -> bool:
        if hit.rule.guard == "secrets" and blob in self.test_keys:
            return False
        return not (path and hit.rule.exempt and covers(hit.rule.exempt, path))

    def _dated(self, findings: list[GuardFinding]) -> list[GuardFinding]:
        current = self.outgoing.current(
            {(each.path, each.blob) for each in findings if each.path and each.blob}
        )
        return [
            replace(each, current=(each.path, each.blob) in current) if each.path else each
            for each in findings
        ]

    def _discreet(self, finding: GuardFinding) -> GuardFinding:
        if finding.path and self.contents.in_names:
            return replace(finding, path=redact(finding.path, *self.policies))
        return finding
