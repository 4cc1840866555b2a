"""The `generated` guard outside a run: the generators run in a scratch checkout, and must change nothing."""

import asyncio
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from towpath.git import Repository
from towpath.git.program import PRIVATE_INDEX_SETTINGS, Git, split, without_repository
from towpath.guards import conclude, gap_of
from towpath.guards.redaction import redact
from towpath.model.config import Command, Config, shell_text
from towpath.model.errors import Refused
from towpath.model.guards import Gap, GuardFinding, GuardResult
from towpath.process import Process, Spec


def check(repo: Repository, configs: list[Config], heads: list[str], *, consent: bool) -> GuardResult:
    """The last config is the one whose `install` and time limit count."""
    generators = list(dict.fromkeys(item for each in configs for item in each.guards.generated.items()))
    install, seconds = configs[-1].commands.get("install"), configs[-1].limits.check_seconds

    if not consent:
        commands = "; ".join(
            shell_text(command) for command in (install, *(each for _, each in generators)) if command
        )
        cause = f"It would run commands that the repository declares: {redact(commands)}"
        return conclude("generated", gaps=[Gap(cause, "If you trust them, add --trust.")])
    findings: list[GuardFinding] = []
    try:
        for head in heads:
            with tempfile.TemporaryDirectory(prefix="towpath-", ignore_cleanup_errors=True) as folder:
                scratch = Scratch(repo, head, Path(folder), seconds)
                if install:
                    scratch.changed_by("install", install)
                for name, command in generators:
                    findings += scratch.findings(name, command)
    except Refused as error:
        return conclude("generated", findings, [gap_of(error)])
    return conclude("generated", findings)


class Scratch:
    """A clone that borrows the repository's objects."""

    def __init__(self, repo: Repository, head: str, folder: Path, seconds: float) -> None:
        self.folder, self.seconds = folder, seconds
        self.commit = None if repo.tree_of(head) == head else head
        self.git = Git(folder / "checkout", (*PRIVATE_INDEX_SETTINGS, f"lfs.storage={repo.common_dir}/lfs"))
        repo.git("clone", "--quiet", "--shared", "--no-checkout", "--", str(repo.root), str(self.git.cwd))
        if self.commit:
            self.git("update-ref", "--no-deref", "HEAD", self.commit)
        self.git("read-tree", "--reset", "-u", head)
        self.tree = self._snapshot()

    def findings(self, name: str, command: Command) -> Iterator[GuardFinding]:
        for path in self.changed_by(name, command):
            yield GuardFinding(name, self.commit, path, note=f"`{redact(shell_text(command))}` changes it")

    def changed_by(self, name: str, command: Command) -> list[str]:
        process = Process(Path(tempfile.mkdtemp(dir=self.folder)))
        argv = ("/bin/sh", "-c", command) if isinstance(command, str) else command
        variables = without_repository(os.environ)
        process.start(Spec(argv, self.git.cwd, variables, seconds=self.seconds, merge_output=True, tied=True))
        ended = asyncio.run(process.wait())
        if ended.status or ended.ended != "exited":
            how = f"exited with {ended.status}" if ended.ended == "exited" else f"did not end ({ended.ended})"
            output = redact(process.stdout.read_bytes().decode(errors="replace"))[-1000:].strip()
            fix = f"Make `{redact(shell_text(command))}` work in a fresh checkout."
            raise Refused("generator_failed", f"{name} {how}. {output}".strip(), fix=fix)
        before, self.tree = self.tree, self._snapshot()
        return split(self.git("diff-tree", "-r", "-z", "--name-only", before, self.tree))

    def _snapshot(self) -> str:
        self.git("add", "--all")
        return self.git.line("write-tree")
