"""The checks and the experiments on one patch, under way side by side."""

import asyncio
from dataclasses import dataclass

from towpath.engine.run import abandon
from towpath.model.evidence import Fault
from towpath.phases.judge.change import Change
from towpath.phases.judge.edits import Audit, audit
from towpath.phases.judge.proof import Trial, prove
from towpath.phases.judge.suite import Suite
from towpath.phases.judge.verdict import Verdict


@dataclass(frozen=True)
class Known:
    """What the examination has shown so far."""

    faults: list[Fault]
    verdicts: list[Verdict]
    trial: Trial | None
    audit: Audit


class Examination:
    def __init__(self, suite: Suite, change: Change) -> None:
        self.suite, self.change = suite, change
        commit = change.patch.commit
        self._checks = {name: asyncio.create_task(suite.steadily(name, commit)) for name in suite.names}
        self._proof = asyncio.create_task(prove(suite, change))
        self._audit = asyncio.create_task(audit(suite, change))

    async def before_review(self) -> Known:
        """What is quick to learn, and what the reviewer may have to rule on. Slow checks go on meanwhile."""
        suite, change = self.suite, self.change
        verdicts = [await check for name, check in self._checks.items() if suite.is_quick(name)]
        if not all(verdict.passed for verdict in verdicts):
            return self._known(verdicts, None, Audit())
        all_quick = len(verdicts) == len(self._checks)
        proof_is_quick = all_quick or change.task.verify or not change.of_kind("test")
        trial = await self._proof if proof_is_quick else None
        may_need_consent = not all(map(change.is_named, change.judge_edits))
        return self._known(verdicts, trial, await self._audit if all_quick or may_need_consent else Audit())

    async def in_full(self) -> Known:
        verdicts = [await check for check in self._checks.values()]
        return self._known(verdicts, await self._proof, await self._audit)

    async def close(self) -> None:
        await abandon(*self._checks.values(), self._proof, self._audit)

    def _known(self, verdicts: list[Verdict], trial: Trial | None, audited: Audit) -> Known:
        failed: dict[str, Fault] = {}  # By receipt, which `verify` may share with a check.
        for verdict in (verdict for verdict in verdicts if not verdict.passed):
            failed.setdefault(verdict.receipt.key, self.suite.fault(verdict))
        faults = [*failed.values(), *audited.faults, *(trial.faults if trial else ())]
        return Known(faults, verdicts, trial, audited)
