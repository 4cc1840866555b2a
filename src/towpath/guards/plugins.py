"""The `plugins` guard: those that other packages add, and that `[guards.plugins]` turns on."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any

from msgspec.structs import replace

from towpath.agents.plugins import load_plugin
from towpath.git import Repository
from towpath.guards import conclude, gap_of
from towpath.model.errors import TowpathError
from towpath.model.guards import Gap, GuardFinding, GuardResult, Guards


class Files(Mapping[str, bytes]):
    """What a change adds or alters, by path. A file is read when it is asked for."""

    def __init__(self, repo: Repository, base: str | None, head: str) -> None:
        self._repo, self._head = repo, head
        changed = {change.path for change in repo.changes(base or repo.empty_tree, head)}
        self._paths = dict.fromkeys(path for path in repo.files(head) if path in changed)

    def __getitem__(self, path: str) -> bytes:
        if path not in self._paths:
            raise KeyError(path)
        return self._repo.read(self._head, path) or b""

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def check(
    repo: Repository, policies: Iterable[Guards], base: str | None, heads: Iterable[str]
) -> GuardResult:
    declared: list[tuple[str, dict[str, Any]]] = []
    for policy in policies:
        declared += [plugin for plugin in policy.plugins.items() if plugin not in declared]
    if not declared:
        return GuardResult("plugins", "not_configured")
    findings: list[GuardFinding] = []
    gaps = []
    for head, (name, settings) in product(heads, declared):
        commit = None if repo.tree_of(head) == head else head
        try:
            found = load_plugin("guards", name)(Files(repo, base, head), settings)
            findings += [replace(each, rule=f"{name}.{each.rule}", commit=commit) for each in found]
        except TowpathError as error:
            gaps.append(gap_of(error))
        except Exception as error:  # Its message might quote a file.
            gaps.append(Gap(f"The guard {name} failed with {type(error).__name__}.", "Mend that plugin."))
    return conclude("plugins", findings, gaps)
