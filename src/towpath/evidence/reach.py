"""Signs that a test changes something that other tests use, which running it alone would hide."""

import re

IMPORT = re.compile(r"(?m)^[ \t]*+(?:(?:from|import) .*|(?:const|let|var) .*\b(?:require|import)\(.*)")
ASSIGNMENT = re.compile(
    r"(?m)(?:^|[;{:])[ \t]*+([\w$]++)(?:\([^()\n]*+\)|\.[\w$]++|\[[^\]\n]*+\])++ *+=(?![=>])"
)
SHARED = {"global", "globalThis", "process", "require", "Object", "Array", "Math", "Date", "__import__"}
MEDDLING = re.compile(
    r"(?<!monkeypatch\.)setattr|sys\.modules|__dict__|__code__|patch.{0,200}\.start\(\)|require\.cache"
    r"|Object\.(assign|defineProperty)|(?<![\w.])(exec|eval|vars)\("
)


def reaches_out(source: bytes | None) -> int:
    """How many such signs a test file shows."""
    text = (source or b"").decode(errors="replace")
    shared = SHARED.union(re.findall(r"[\w$]+", "\n".join(IMPORT.findall(text))))
    return sum(owner in shared for owner in ASSIGNMENT.findall(text)) + len(MEDDLING.findall(text))
