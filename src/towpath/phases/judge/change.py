"""A patch, seen as work, tests and what judges them."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from towpath.engine.run import Run
from towpath.evidence.manifests import with_base_judge
from towpath.evidence.paths import Kind, classify, holds_inline_tests, named_by
from towpath.model.config import checks_among
from towpath.model.evidence import Patch
from towpath.model.plan import Task
from towpath.project.globs import covers
from towpath.runners.instructions import role_identity

Splice = Callable[[str, bytes | None, bytes | None], bytes | None]
"""From a manifest's path, its old content and its new, to the content that an experiment needs."""

REACHES_OUT = re.compile(
    rb"(?m)^\s*(?!self\.|this\.|module\.|exports\.)[\w$]+(\(.*\))?(\.[\w$]+|\[.*\])+\s*=[^=]"
    rb"|(?<!monkeypatch\.)setattr|sys\.modules|__dict__|__code__|\.start\(\)|require\.cache"
    rb"|Object\.(assign|defineProperty)|\b(exec|eval)\("
)
"""Signs that a test changes something that other tests use."""


class Change:
    def __init__(self, run: Run, task: Task, patch: Patch) -> None:
        self.run, self.repo, self.task, self.patch = run, run.repo, task, patch
        self.status = {change.path: change.status for change in self.repo.changes(patch.base, patch.commit)}
        self.kinds: dict[str, Kind] = {path: classify(path) for path in self.status}

    def of_kind(self, *kinds: Kind) -> list[str]:
        return [path for path, kind in self.kinds.items() if kind in kinds]

    def before(self, path: str) -> bytes | None:
        return self.repo.read(self.patch.base, path)

    def after(self, path: str) -> bytes | None:
        return self.repo.read(self.patch.commit, path)

    @cached_property
    def diff(self) -> str:
        return self.repo.diff(self.patch.base, self.patch.commit)

    @cached_property
    def judge_files(self) -> list[str]:
        """What defines the checks, or could, among the files that it changes."""
        commands = checks_among(self.run.state.commands).values()
        is_run = named_by(commands, self.before) if self.of_kind("code", "test") else set()
        manifests = (path for path in self.of_kind("manifest") if self._edits_scripts(path))
        return sorted({*self.of_kind("judge"), *manifests, *(is_run & self.status.keys())})

    @cached_property
    def edited_tests(self) -> list[str]:
        return [path for path in self.of_kind("test") if self.status[path] != "A"]

    @cached_property
    def added_tests(self) -> list[str]:
        return [path for path in self.of_kind("test") if self.status[path] == "A"]

    @cached_property
    def inline_tests(self) -> list[str]:
        """The files of code that hold tests too, or did."""
        versions = ((path, read) for path in self.of_kind("code") for read in (self.after, self.before))
        return sorted({path for path, read in versions if holds_inline_tests(path, read(path) or b"")})

    @property
    def outside(self) -> list[str]:
        return [path for path in self.status if self.task.files and not covers(self.task.files, path)]

    @property
    def reaches_far(self) -> bool:
        """It may alter tests that no scoped command would pick."""
        if self.judge_files or self.of_kind("manifest", "lock"):
            return True
        signs = ((self.before(path), self.after(path)) for path in self.of_kind("test"))
        return any(
            len(REACHES_OUT.findall(new or b"")) > len(REACHES_OUT.findall(old or b"")) for old, new in signs
        )

    def is_named(self, path: str) -> bool:
        """The plan names that very path, and not a glob that happens to match it."""
        return path in {entry.removeprefix("./").removeprefix("/") for entry in self.task.files}

    def without(self, paths: Iterable[str], splice: Splice) -> str:
        """A commit in which these paths are as on the base, but for what `splice` keeps of a manifest."""
        undone, spliced = list(paths), {}
        for path in (path for path in undone if self.kinds[path] == "manifest"):
            if (content := splice(path, self.before(path), self.after(path))) is not None:
                spliced[path] = content
        return self.variant(self.repo.graft(self.patch.commit, self.patch.base, undone), spliced)

    def variant(self, tree: str, contents: dict[str, bytes]) -> str:
        tree = self.repo.write(tree, contents) if contents else tree
        return self.repo.commit(tree, [self.patch.base], "An experiment", role_identity("runner"))

    def _edits_scripts(self, path: str) -> bool:
        new = self.after(path)
        return with_base_judge(path, self.before(path), new) != new
