"""Take what must not leave out of text that is to be shown or sent."""

from collections.abc import Iterable
from functools import lru_cache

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
    data, pieces, done = text.encode(errors="surrogatepass"), [], 0
    matches = matcher_for(rules_of((Guards(), *policies))).matches(data)
    for rule, start, end in sorted(matches, key=lambda match: match.start):
        if start >= done:
            pieces += [data[done:start], f"[{rule.name} removed]".encode()]
        done = max(done, end)
    return b"".join((*pieces, data[done:])).decode(errors="replace") if pieces else text
