"""The `secrets` guard: credentials whose format leaves no doubt of what they are."""

import re
from itertools import pairwise

from towpath.guards.matcher import Rule
from towpath.model.guards import Secrets

ALNUM, URLSAFE, BASE64, HEX = "[A-Za-z0-9]", "[A-Za-z0-9_-]", "[A-Za-z0-9+/=]", "[0-9a-f]"

TOKENS = {
    "age-key": ("AGE-SECRET-KEY-1", "[A-Z0-9]{58}"),
    "anthropic-key": ("sk-ant-", f"[a-z]{{3,6}}[0-9]{{2}}-{URLSAFE}{{40,}}"),
    "aws-access-key": ("A[KS]IA", "[A-Z0-9]{16}"),
    "azure-storage-key": ("AccountKey=", "[A-Za-z0-9+/]{86}=="),
    "digitalocean-token": ("do[opr]_v1_", f"{HEX}{{64}}"),
    "docker-token": ("dckr_[op]at_", f"{URLSAFE}{{27,}}"),
    "github-fine-grained-token": ("github_pat_", "[A-Za-z0-9_]{70,}"),
    "github-token": ("gh[oprsu]_", f"{ALNUM}{{36,}}"),
    "gitlab-token": ("gl(?:pat|ptt|dt|rt)-", f"{URLSAFE}{{20,}}"),
    "google-api-key": ("AIza", f"{URLSAFE}{{35}}"),
    "google-oauth-secret": ("GOCSPX-", f"{URLSAFE}{{28}}"),
    "huggingface-token": ("hf_", f"{ALNUM}{{34}}"),
    "npm-token": ("npm_", f"{ALNUM}{{36}}"),
    "openai-key": (
        "sk-",
        f"(?:(?:proj|svcacct|admin)-{URLSAFE}{{40,}}|{ALNUM}{{20}}T3BlbkFJ{ALNUM}{{20}})",
    ),
    "openrouter-key": ("sk-or-v1-", f"{HEX}{{64}}"),
    "pypi-token": ("pypi-Ag", f"{URLSAFE}{{60,}}"),
    "sendgrid-key": (r"SG\.", rf"{URLSAFE}{{22}}\.{URLSAFE}{{43}}"),
    "shopify-token": ("shp(?:at|ca|pa|ss)_", f"{HEX}{{32}}"),
    "slack-token": ("xox[abeprs]-", f"(?:[0-9]{{8,14}}-){{1,3}}{ALNUM}{{20,}}"),
    "slack-webhook": (r"hooks\.slack\.com/services/", f"T[A-Z0-9]{{8,}}/B[A-Z0-9]{{8,}}/{ALNUM}{{24}}"),
    "stripe-key": ("[rs]k_live_", f"{ALNUM}{{24,}}"),
}
"""Each is a prefix and a body."""

SHORT_PREFIXES = ("aws-access-key", "google-api-key", "huggingface-token", "npm-token", "sendgrid-key")
"""These turn up by chance inside encoded data and long names, so they count only where they stand alone."""

BREAK = r"""(?:\s|\\+[nr]|\\|["'`,+#*>]|//|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*)*"""
"""What parts the lines of a key, in a file of its own or quoted in code."""
KEY_LEAD = "PRIVATE KEY(?: BLOCK)?-----"
KEY = f"{KEY_LEAD}{BREAK}{BASE64}{{40}}(?:{BREAK}{BASE64}{{16,}})+(?:{BREAK}{BASE64}*{BREAK}-----END)?"

RULE_NAMES = (*TOKENS, "private-key")

WORDS = "example|sample|placeholder|your[_-]?(?:api|key|token)|dummy|redacted|changeme|xxxxxx"
DOCUMENTED = "16C7e42F292c6912E771|1B4a2e77838347a7E420|rYxrNYD/iT5CZVpRJu4r|Eby8vdM02xNOcqFlqUwJ"
"""From the tokens and the key in GitHub's manual, and from the fixed key of Azure's storage emulator."""
PROSE = "^ASIA[A-Z]+$|(?:[-_][a-z]+){5}$"
PLACEHOLDER = re.compile(f"(?i:{WORDS})|{DOCUMENTED}|{PROSE}".encode())
ENCODED = re.compile(rb"[A-Za-z0-9][A-Za-z0-9+/_-]{2}")


def rules(settings: Secrets) -> list[Rule]:
    if not settings.enabled:
        return []
    formats = [
        (name, prefix + body, prefix, _stands_alone if name in SHORT_PREFIXES else _is_random)
        for name, (prefix, body) in TOKENS.items()
    ]
    return [
        Rule("secrets", name, pattern.encode(), lead.encode(), settings.exceptions.get(name, ()), confirm)
        for name, pattern, lead, confirm in (*formats, ("private-key", KEY, KEY_LEAD, _is_key))
    ]


def _is_random(data: bytes, start: int, end: int) -> bool:
    """People make placeholders from words, from one character, or by counting."""
    token = data[start : min(end, start + 200)]
    tail = token[-max(16, len(token) // 2) :]
    steps = sum(after - before in (0, 1) for before, after in pairwise(tail))
    return not PLACEHOLDER.search(token) and steps < 0.7 * len(tail)


def _stands_alone(data: bytes, start: int, end: int) -> bool:
    """Three characters of context tell a longer run from an escape, such as `\\n` or `%3D`."""
    before, after = data[max(start - 3, 0) : start][::-1], data[end : end + 3]
    return not ENCODED.match(before) and not ENCODED.match(after) and _is_random(data, start, end)


def _is_key(data: bytes, start: int, end: int) -> bool:
    return len(set(data[start + 24 : end][:400])) > 30 and not PLACEHOLDER.search(data, start, start + 100)
