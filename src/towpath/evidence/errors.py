"""Find the cause in the output of a command that failed."""

import re
from collections.abc import Iterable, Iterator

ESCAPES = re.compile(
    r"\x1b\[[0-?]*+[ -/]*+[@-~]|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)?|\x1b\(B|[\x00-\x08\x0b-\x1f\x7f-\x9f]"
)
LINE_LIMIT = 500

CAUSES = (  # From the most telling kind of line to the least.
    re.compile(r"E {2,}\S"),
    re.compile(
        r"(# )?[\w.]*(Error|Exception)( \[\w+\])?: |(?i:error|fatal|fatal error|panic)(\[\w+\])?: "
        r"|npm (error|ERR!) \S|\[?ERR_PNPM_|thread '.*panicked at |\S+\.go:\d+:\d+: |go: (?!down|find|found)"
        r"|\S+: (fatal )?error\b|g?make\S*: \*\*\* No |\S+:\d+: \*\*\* |\S+: (can't open|cannot open) "
        r"|.*(: not found|command not found|No such file or directory|Permission denied|: No module named )"
    ),
    re.compile(r"(FAIL|FAILED|ERROR|not ok|--- FAIL)\b|[✖✕\u00d7●] |\S+:\d+:\d+: |.* FAILED\b"),
    re.compile(r"(?i).*\b(error|failed|failure|fatal|cannot)\b"),
)
NO_CAUSE = re.compile(
    r"(npm )?(?i:warn|notice|deprecat)|\S+ warning: |(ok|PASS|PASSED|# Subtest:|=== RUN|--- PASS:|[✔✓▶]) "
    r"|.*( PASSED\b|\.\.\. ok$)|ERROR: (\w+ \([\w.]+\)|Ignored the following|Command errored|Exception:$)"
    r"|error: (subprocess-exited-with-error|'test failed')|ImportError: Failed to import test module"
    r"|npm (error|ERR!) (code|errno|syscall|path|command|A complete log)\b|g?make\S*: \*\*\* \["
)
SAYS_MORE_BELOW = re.compile(r"error: [|>]-?$|thread '.*:$")
PASSING = re.compile(r"PASSED \S|\[gw\d+\].* PASSED |\S+::.* PASSED\b|\s*([✔✓]|--- PASS:) |.* \.\.\. ok$")

NOT_FOUND = re.compile(
    r"command not found: (\S+)"
    r"|(?:^|: |execvp |run command )['\u2018\"]?([^\s:'\u2018\u2019\"]+)['\u2019\"]?"
    r": (?:(?i:command )?not found|No such file or directory)$"
)
RELAYED_127 = re.compile(r"(?:\] Error|code|status) 127\b|ELIFECYCLE|spawn ENOENT")
NOT_INSTALLED = re.compile(r"\S*python[\d.]*: No module named ([\w.]+)$|error: no such command: `(\S+)`")
NO_SUCH_TARGET = re.compile(r"No rule to make target|Missing script:")
NO_SUCH_FILE = re.compile(r"(?i)can(no|')t (open|find)|could not find|no such file|not found")


def plain(output: str) -> str:
    """Without colours or anything else that a terminal would act on."""
    return ESCAPES.sub("", output.replace("\r\n", "\n").replace("\r", "\n"))


def first_error(output: str) -> str:
    """The first line that gives a cause; the last line if none does."""
    lines = _lines(output)
    if not lines:
        return ""
    index = _first_error_at(lines)
    shown = lines[index : index + 2] if SAYS_MORE_BELOW.match(lines[index].strip()) else [lines[index]]
    text = " ".join(line.strip() for line in shown)
    return re.sub(r"^(E {2,}|# |error: [|>]-? )", "", text)


def _lines(output: str) -> list[str]:
    return [line[:LINE_LIMIT].rstrip() for line in plain(output).split("\n") if line.strip()]


def _first_error_at(lines: list[str]) -> int:
    def matches() -> Iterator[int]:
        for cause in CAUSES:
            for index, line in enumerate(map(str.lstrip, lines)):
                if cause.match(line) and not NO_CAUSE.match(line):
                    yield index

    return next(matches(), len(lines) - 1)


def missing_program(output: str, status: int) -> str | None:
    """What a command needed and did not find. Exit 127 always gives an answer, if a vague one."""
    if status == 0:
        return None
    lines = _lines(output)
    for match in filter(None, map(NOT_INSTALLED.match, lines)):
        return match[1] or match[2]
    if status == 127 or any(map(RELAYED_127.search, lines[-20:])):
        for match in filter(None, map(NOT_FOUND.search, reversed(lines))):
            return match[1] or match[2]
    return "a program that it runs" if status == 127 else None


def lacks_command(output: str, status: int, absent: Iterable[str]) -> bool:
    """It failed for want of a program, a target, or one of these files."""
    if missing_program(output, status) or NO_SUCH_TARGET.search(output):
        return True
    complaints = "\n".join(filter(NO_SUCH_FILE.search, _lines(output)))
    return any(path in complaints for path in absent)


def excerpt(output: str, limit: int = 6000) -> str:
    """At most `limit` characters: what surrounds the first error, then the end."""
    text = plain(output).strip("\n")
    if len(text) <= limit:
        return text
    lines = [line for line in _lines(text) if not PASSING.match(line)] or _lines(text) or [""]
    text = "\n".join(lines)
    gap = "\n[...]\n"
    error = sum(len(line) + 1 for line in lines[: _first_error_at(lines)])
    start = text.find("\n", error - limit // 5 - 1) + 1 if error > limit // 5 else 0
    start = min(start, error)
    if len(text) - start <= limit:
        return text[-limit:] if limit else ""
    around = text[start : start + limit * 2 // 3] + gap
    return (around + text[len(text) - limit + len(around) :])[:limit]
