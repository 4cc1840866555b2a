"""Linux, with mount and PID namespaces."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from towpath.sandbox.policy import Policy
from towpath.sandbox.programs import through_shell, works

ROOT, TMP = Path("/"), Path("/tmp")
# Without its capabilities, a job that is root cannot unmount a cover.
ISOLATION = ("--unshare-pid", "--unshare-ipc", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
SYSTEM = ("--dev", "/dev", "--proc", "/proc")
SCRATCH_TMP = ("--overlay-src", str(TMP), "--tmp-overlay", str(TMP))


@dataclass(frozen=True)
class Bubblewrap:
    program: str
    overlays: bool
    """Whether /tmp can take writes that vanish with the job."""

    name = "bubblewrap"
    unprotected = None

    @classmethod
    def probe(cls, environ: Mapping[str, str]) -> "Bubblewrap | None":
        if program := shutil.which("bwrap", path=environ.get("PATH", os.defpath)):
            for overlay in (SCRATCH_TMP, ()):
                if works([program, *ISOLATION, "--ro-bind", "/", "/", *SYSTEM, *overlay]):
                    return cls(program, bool(overlay))
        return None

    def wrap(self, argv: Sequence[str], policy: Policy) -> list[str]:
        mounts = [str(word) for mount in self._mounts(policy) for word in mount]
        return [self.program, *ISOLATION, *mounts, "--", *through_shell(argv)]

    def _mounts(self, policy: Policy) -> Iterator[tuple[str | Path, ...]]:
        yield "--bind" if policy.access(ROOT) == "write" else "--ro-bind", ROOT, ROOT
        yield SYSTEM
        if self.overlays and policy.access(TMP) == "read":
            yield SCRATCH_TMP
            # A socket does not work through an overlay, and databases listen here.
            for entry in os.scandir(TMP):
                if entry.name.startswith((".s.PGSQL.", "mysql.sock")) and not entry.is_symlink():
                    yield "--ro-bind-try", entry.path, entry.path
        covers = []
        for path, access in policy.rules.items():
            if path == ROOT:
                continue
            if access == "write":
                yield "--dev-bind" if path.is_relative_to("/dev") else "--bind", path, path
            elif access == "read":
                yield "--ro-bind", path, path
            elif path.is_dir():
                covers.append(path)
                yield "--tmpfs", path
            else:
                yield "--ro-bind", os.devnull, path
        for link, target in policy.links.items():
            if policy.access(link) == "hide":
                yield "--symlink", target, link
        for path in covers:
            yield "--remount-ro", path
