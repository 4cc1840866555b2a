"""The three judges. Each prompt is rendered from one typed case, and from nothing else."""

from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from towpath import prompts
from towpath.engine.run import Run
from towpath.engine.turns import Reply, Role, Turn, take
from towpath.model import rulings

Case = TypeVar("Case")
Ruling = TypeVar("Ruling")


@dataclass(frozen=True)
class Judge(Generic[Case, Ruling]):
    role: Role[Ruling]
    case: type[Case]

    def prompt(self, case: Case) -> str:
        return prompts.render(self.role.name, case=case)

    async def rule(self, run: Run, key: str, case: Case, commit: str) -> Reply[Ruling]:
        return await take(run, Turn(key, self.role, partial(self.prompt, case), commit))


COMPLETION = Judge(Role("completion_judge", rulings.CompletionRuling), rulings.CompletionCase)
STOP = Judge(Role("stop_judge", rulings.StopRuling), rulings.StopCase)
ACTION = Judge(Role("action_judge", rulings.ActionRuling), rulings.ActionCase)
