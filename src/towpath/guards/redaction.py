"""Take what must not leave out of text that is to be shown or sent."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from towpath.guards import sealed, secrets
from towpath.guards.matcher import Matcher, Rule
from towpath.model.guards import Guards


def rules_of(policies: Iterable[Guards]) -> tuple[Rule, ...]:
    rules = (rule for each in policies for rule in (*secrets.rules(each.secrets), *sealed.rules(each.sealed)))
    return tuple(dict.fromkeys(rules))


@lru_cache(maxsize=16)
def matcher_for(rules: tuple[Rule, ...]) -> Matcher:
    return Matcher(rules)


def redact(text: str, *policies: Guards) -> str:
    """Each secret, and what these policies seal, becomes `[RULE removed]`. No setting spares a secret."""
    data = text.encode(errors="surrogatepass")
    clean = redact_bytes(data, *policies)
    return text if clean is data else clean.decode(errors="replace")


def redact_bytes(data: bytes, *policies: Guards) -> bytes:
    pieces, done = [], 0
    matches = matcher_for(rules_of((Guards(), *policies))).matches(data)
    for rule, start, end in sorted(matches, key=lambda match: match.start):
        if start >= done:
            pieces += [data[done:start], f"[{rule.name} removed]".encode()]
        done = max(done, end)
    return b"".join((*pieces, data[done:])) if pieces else data


def redact_within(value: Any, *policies: Guards) -> Any:
    """Every string in a record, or in decoded JSON."""
    if isinstance(value, str):
        return redact(value, *policies)
    if isinstance(value, list | tuple):
        return type(value)(redact_within(each, *policies) for each in value)
    if isinstance(value, dict):
        return dict(redact_within(list(value.items()), *policies))
    if isinstance(value, Struct):
        return replace(value, **{k: redact_within(v, *policies) for k, v in asdict(value).items()})
    return value


def scrubbed(finished: Path, *policies: Guards) -> Path:
    """Redact a file that nothing writes to any more, before it is kept."""
    data = finished.read_bytes() if finished.exists() else b""
    if (clean := redact_bytes(data, *policies)) is not data:
        aside = finished.with_suffix(".clean")
        aside.write_bytes(clean)
        aside.replace(finished)
    return finished
