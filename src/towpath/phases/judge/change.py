"""A patch, seen as work, tests and what judges them."""

import re
from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from pathlib import PurePosixPath

from towpath.engine.run import Run
from towpath.evidence.manifests import with_base_judge
from towpath.evidence.paths import Kind, classify, holds_inline_tests, named_by
from towpath.evidence.reach import reaches_out
from towpath.model.config import checks_among, shell_text
from towpath.model.evidence import Patch
from towpath.model.plan import Task
from towpath.project.globs import covers
from towpath.runners.instructions import role_identity

Splice = Callable[[str, bytes | None, bytes | None], bytes | None]
"""From a manifest's path, its old content and its new, to the content that an experiment needs."""

CHECK_SCRIPT = re.compile(r"(run[_-])?(checks?|verify|tests?)([_-].*\.sh|\.\w+)?")
"""A file so named is a test, if `verify` names it."""
HARNESS = re.compile(r"(^|[/_-])(run|check|verify|test|lint|suite|ci|script|tool)s?([/._-]|$)|runtests")


class Change:
    def __init__(self, run: Run, task: Task, patch: Patch) -> None:
        self.run, self.repo, self.task, self.patch = run, run.repo, task, patch
        self.status = {change.path: change.status for change in self.repo.changes(patch.base, patch.commit)}
        self.kinds = {path: self._classify(path) for path in self.status}
        self.before = cache(partial(self.repo.read, patch.base))
        self.after = cache(partial(self.repo.read, patch.commit))
        self._scopes: dict[str, list[str]] = {}
        self._variants: dict[tuple[frozenset[str], Splice], str] = {}

    def of_kind(self, *kinds: Kind) -> list[str]:
        return [path for path, kind in self.kinds.items() if kind in kinds]

    @cached_property
    def diff(self) -> str:
        return self.repo.diff(self.patch.base, self.patch.commit)

    @cached_property
    def judge_files(self) -> list[str]:
        """What defines the checks, or could, among the files that it changes."""
        manifests = (path for path in self.of_kind("manifest") if self._edits_scripts(path))
        return sorted({*self.of_kind("judge"), *manifests, *self._harness()})

    @cached_property
    def source(self) -> list[str]:
        """The code that a test could notice."""
        code = (path for path in self.of_kind("code") if path not in self.judge_files)
        return [path for path in code if not PurePosixPath(path).name.startswith(".git")]

    @cached_property
    def test_support(self) -> list[str]:
        """Its tests, their fixtures and their locked dependencies: all that is not the work."""
        fixtures = (path for path in self.status if PurePosixPath(path).name == "conftest.py")
        return [*self.of_kind("test", "lock"), *fixtures]

    @cached_property
    def edited_tests(self) -> list[str]:
        return [path for path in self.of_kind("test") if self.status[path] != "A"]

    @cached_property
    def added_tests(self) -> list[str]:
        return [path for path in self.of_kind("test") if self.status[path] == "A"]

    @cached_property
    def judge_edits(self) -> list[str]:
        """The edits that could turn a red check green with no work done."""
        return sorted({*self.judge_files, *self.edited_tests})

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
        return bool(self.judge_files or self.of_kind("manifest", "lock")) or any(
            reaches_out(self.after(path)) > reaches_out(self.before(path)) for path in self.of_kind("test")
        )

    def is_named(self, path: str) -> bool:
        """The plan names that very path, and not a glob that happens to match it."""
        return path in {entry.removeprefix("./").removeprefix("/") for entry in self.task.files}

    def verify_names(self, path: str) -> bool:
        return bool(re.search(rf"(?<![\w.-]){re.escape(path)}(?![\w.-])", self.task.verify or ""))

    def verify_reads(self, paths: Iterable[str]) -> bool:
        """It looks at one of these as text, as in `grep lint Makefile`, so that file is its subject."""
        named = set(filter(self.verify_names, paths))
        return bool(named and named - named_by([self.task.verify or ""], self.after))

    def scope(self, commit: str) -> list[str]:
        """The changed and declared paths that exist in this commit."""
        if commit not in self._scopes:
            files, declared = self.repo.files(commit), self.task.files
            self._scopes[commit] = [path for path in files if path in self.status or covers(declared, path)]
        return self._scopes[commit]

    def without(self, paths: Iterable[str], splice: Splice) -> str:
        """A commit in which these paths are as on the base, but for what `splice` keeps of a manifest."""
        undone = frozenset(paths)
        if undone and (undone, splice) not in self._variants:
            manifests = undone.intersection(self.of_kind("manifest"))
            spliced = {path: splice(path, self.before(path), self.after(path)) for path in manifests}
            tree = self.repo.graft(self.patch.commit, self.patch.base, undone)
            self._variants[undone, splice] = self.variant(tree, spliced)
        return self._variants[undone, splice] if undone else self.patch.commit

    def variant(self, tree: str, contents: dict[str, bytes | None]) -> str:
        """A commit of this tree, with each content that is given."""
        given = {path: content for path, content in contents.items() if content is not None}
        tree = self.repo.write(tree, given) if given else tree
        return self.repo.commit(tree, [self.patch.base], "An experiment", role_identity("runner"))

    def _classify(self, path: str) -> Kind:
        is_script = CHECK_SCRIPT.fullmatch(PurePosixPath(path).name) and self.verify_names(path)
        return "test" if is_script else classify(path)

    def _harness(self) -> set[str]:
        """The changed files that the checks run, less the program that they run in order to test it."""
        if not self.of_kind("code", "test"):
            return set()
        commands = checks_among(self.run.state.commands).values()
        are_run, code = named_by(commands, self.before) & self.status.keys(), set(self.of_kind("code"))
        words = {word.removeprefix("./") for command in commands for word in shell_text(command).split()}
        programs = {path for path in are_run & code if path not in words and not HARNESS.search(path)}
        return are_run - {path for path in programs if self.is_named(path) or code <= are_run}

    def _edits_scripts(self, path: str) -> bool:
        new = self.after(path)
        return with_base_judge(path, self.before(path), new) != new
