"""A script: `restrict.py ACCESS:PATH... -- COMMAND...` enters a Landlock domain and becomes the command.

It starts once for every job, so it imports as little as it can.
"""

import ctypes
import fcntl
import os
import signal
import stat
import struct
import sys
import termios
from contextlib import suppress

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
PR_SET_NO_NEW_PRIVS = 38
CAPABILITIES_V3 = 0x20080522

EXECUTE, WRITE_FILE, READ_FILE, READ_DIR = 1, 2, 4, 8
MAKE_AND_REMOVE = 0x3FF0
TRUNCATE, IOCTL_DEV, CONNECT = 1 << 14, 1 << 15, 1 << 16
OF_FILES = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | IOCTL_DEV | CONNECT
SINCE = {
    2: EXECUTE | WRITE_FILE | READ_FILE | READ_DIR | MAKE_AND_REMOVE,
    3: TRUNCATE,
    5: IOCTL_DEV,
    9: CONNECT,
}
OWN_SIGNALS_AND_ABSTRACT_SOCKETS = 3

# Listing is allowed everywhere: a right is inherited, and tools list the parents of their directory.
RIGHTS = {"hide": READ_DIR, "read": READ_DIR | READ_FILE | EXECUTE | CONNECT, "write": sum(SINCE.values())}

libc = ctypes.CDLL(None, use_errno=True)


def checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def landlock_version() -> int:
    """Negative where there is none."""
    return int(libc.syscall(CREATE_RULESET, None, 0, 1))


class Ruleset:
    def __init__(self, rules: dict[str, int]) -> None:
        version = landlock_version()
        self.rules = rules
        self.handled = sum(rights for since, rights in SINCE.items() if version >= since)
        scopes = OWN_SIGNALS_AND_ABSTRACT_SOCKETS if version >= 6 else 0
        attributes = struct.pack("QQQ", self.handled, 0, scopes)
        self.descriptor = checked(libc.syscall(CREATE_RULESET, attributes, len(attributes), 0))

    def allow(self, target: int, rights: int) -> None:
        if not stat.S_ISDIR(os.fstat(target).st_mode):
            rights &= OF_FILES
        if rights := rights & self.handled:
            checked(libc.syscall(ADD_RULE, self.descriptor, 1, struct.pack("=Qi", rights, target), 0))

    def grant(self, path: str, rights: int) -> None:
        """Landlock can only add rights, so around a stricter rule each neighbour is granted by itself."""
        inside = path.rstrip("/") + "/"
        common = rights
        for other, limit in self.rules.items():
            if other.startswith(inside):
                common &= limit
        with suppress(OSError):  # what has gone, or is closed to us, gets no rights
            target = os.open(path, getattr(os, "O_PATH", 0) | os.O_NOFOLLOW)
            try:
                self.allow(target, common)
            finally:
                os.close(target)
            for name in os.listdir(path) if common != rights else ():  # noqa: PTH208
                if inside + name not in self.rules:
                    self.grant(inside + name, rights)


def restrict(rules: dict[str, int]) -> None:
    ruleset = Ruleset(rules)
    for path, rights in rules.items():
        ruleset.grant(path, rights)
    if stat.S_ISREG(os.fstat(0).st_mode):
        ruleset.allow(0, READ_FILE)  # for /dev/stdin
    with suppress(OSError):  # input can be faked only on a controlling terminal
        fcntl.ioctl(os.open("/dev/tty", os.O_RDONLY), termios.TIOCNOTTY)
    checked(libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    checked(libc.capset(struct.pack("Ii", CAPABILITIES_V3, 0), bytes(24)))
    checked(libc.syscall(RESTRICT_SELF, ruleset.descriptor, 0))


def main(words: list[str]) -> int:
    split = words.index("--")
    argv = words[split + 1 :]
    restrict({path: RIGHTS[access] for access, path in (word.split(":", 1) for word in words[:split])})
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvp(argv[0], argv)
    except OSError as error:
        print(f"{argv[0]}: {error.strerror}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
