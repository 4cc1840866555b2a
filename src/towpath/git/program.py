"""Run git so that it never prompts, signs, collects garbage or starts a hook."""

import os
import subprocess
from collections.abc import Container, Iterable, Mapping
from pathlib import Path

from towpath.model import Record
from towpath.model.errors import Refused

DEADLINE_SECONDS = 3600

INHERITED = (
    "GIT_ALLOW_PROTOCOL",
    "GIT_ATTR_NOSYSTEM",
    "GIT_CEILING_DIRECTORIES",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_KEY_",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_VALUE_",
    "GIT_EXEC_PATH",
    "GIT_HTTP_",
    "GIT_LFS_SKIP_SMUDGE",
    "GIT_SSH",
    "GIT_SSL_",
)
"""How the names of the GIT_ variables that we pass on begin. Any other may point at another repository."""

VARIABLES = {
    "GIT_ASKPASS": "",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "SSH_ASKPASS_REQUIRE": "never",
}

SETTINGS = (
    "core.filesRefLockTimeout=250",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.quotePath=false",
    "credential.interactive=false",
    "gc.auto=0",
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
    "maintenance.auto=false",
    "reftable.lockTimeout=5000",
    "submodule.recurse=false",
)

PRIVATE_INDEX_SETTINGS = (
    "core.checkStat=default",
    "core.fileMode=true",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.symlinks=true",
    "core.trustctime=true",
    "core.untrackedCache=false",
    "index.sparse=false",
)


class Git(Record, frozen=True):
    """One way to start git: where, with what settings, and holding which locks until it ends."""

    cwd: Path
    settings: tuple[str, ...] = ()
    variables: Mapping[str, str] = {}
    locks: tuple[int, ...] = ()

    def __call__(self, *args: str, input: bytes | None = None) -> bytes:
        return self.run(*args, input=input).stdout

    def line(self, *args: str, input: bytes | None = None) -> str:
        return os.fsdecode(self(*args, input=input)).removesuffix("\n")

    def run(
        self, *args: str, input: bytes | None = None, ok: Container[int] = (0,)
    ) -> subprocess.CompletedProcess[bytes]:
        options = [word for setting in (*SETTINGS, *self.settings) for word in ("-c", setting)]
        try:
            done = subprocess.run(
                ["git", *options, *args],
                cwd=self.cwd,
                env={**_environment(), **self.variables},
                input=input or b"",
                capture_output=True,
                pass_fds=self.locks,
                start_new_session=True,
                timeout=DEADLINE_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            fix = "Check that `git --version` works and says 2.39 or newer."
            raise Refused("git_failed", f"git could not run: {error}", fix=fix) from error
        if done.returncode not in ok:
            fix = "Mend what git reports (`git status` and `git fsck` may say more), then try again."
            raise Refused("git_failed", f"git {args[0]} failed: {complaint(done)}", fix=fix)
        return done


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return done.stderr.decode(errors="replace").strip()


def split(output: bytes) -> list[str]:
    """The items of git's -z output."""
    return os.fsdecode(output).split("\0")[:-1]


def join(items: Iterable[str]) -> bytes:
    """Git's -z input."""
    return os.fsencode("".join(f"{item}\0" for item in items))


def without_repository(environ: Mapping[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in environ.items()
        if not name.startswith("GIT_") or name.startswith(INHERITED)
    }


def _environment() -> dict[str, str]:
    # A relative entry would find programs in a workspace.
    path = os.pathsep.join(entry for entry in os.get_exec_path() if entry.startswith("/"))
    return without_repository(os.environ) | VARIABLES | {"PATH": path}
