import json
import string

import pytest

from support.keys import noise, private_key, token
from towpath.guards.redaction import redact, redact_within, scrubbed
from towpath.guards.secrets import RULE_NAMES
from towpath.model.guards import Guards, Sealed
from towpath.model.turns import Report

UPPER, HEX = string.ascii_uppercase + "234567", "0123456789abcdef"
AWS = "AKIA" + noise(16, alphabet=UPPER)
KEYS = {
    "age-key": "AGE-SECRET-KEY-1" + noise(58, alphabet=UPPER),
    "anthropic-key": "sk-ant-api03-" + noise(95),
    "aws-access-key": AWS,
    "azure-storage-key": "AccountKey=" + noise(86) + "==",
    "digitalocean-token": "dop_v1_" + noise(64, alphabet=HEX),
    "docker-token": "dckr_pat_" + noise(27),
    "github-fine-grained-token": f"github_pat_{noise(22)}_{noise(59)}",
    "github-token": token(),
    "gitlab-token": "glpat-" + noise(20),
    "google-api-key": "AIza" + noise(35),
    "google-oauth-secret": "GOCSPX-" + noise(28),
    "huggingface-token": "hf_" + noise(34),
    "npm-token": "npm_" + noise(36),
    "openai-key": "sk-proj-" + noise(120),
    "openrouter-key": "sk-or-v1-" + noise(64, alphabet=HEX),
    "pypi-token": "pypi-Ag" + noise(150),
    "sendgrid-key": f"SG.{noise(22)}.{noise(43)}",
    "shopify-token": "shpat_" + noise(32, alphabet=HEX),
    "slack-token": f"xoxb-{noise(12, 0, string.digits)}-{noise(13, 0, string.digits)}-{noise(24)}",
    "slack-webhook": f"hooks.slack.com/services/T{noise(8, 1, UPPER)}/B{noise(8, 2, UPPER)}/{noise(24)}",
    "stripe-key": "sk_live_" + noise(24),
}


@pytest.mark.parametrize("rule", [name for name in RULE_NAMES if name != "private-key"])
def test_each_format_is_found_whole(rule):
    assert redact(f'key = "{KEYS[rule]}"') == f'key = "[{rule} removed]"'


@pytest.mark.parametrize(
    "quote",
    [
        str,
        json.dumps,
        lambda key: key.replace("\n", "\r\n    "),
        lambda key: key.replace("\n", '\\n" +\n  "'),
        lambda key: key.replace("-\n", "-\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00FF\n\n", 1),
    ],
)
def test_a_private_key_goes_to_its_last_line_however_it_is_quoted(quote):
    clean = redact(quote(private_key()))
    assert "[private-key removed]" in clean
    assert not any(line in clean for line in private_key().splitlines()[1:-1])


@pytest.mark.parametrize("context", ["\\n{}\\n", "Credential%3D{}%2F2024", "id={}/2024/eu", "\0{}\0"])
def test_an_escape_does_not_hide_a_short_prefix(context):
    assert AWS not in redact(context.format(AWS))


@pytest.mark.parametrize(
    "text",
    [
        "AKIAIOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        "ghp_" + "0" * 36,
        "ghp_" + string.ascii_lowercase + string.digits,
        "ghp_16C7e42F292c6912E7710c838347Ae178B4a",
        "sk-ant-api03-your-api-key-goes-here-and-it-is-quite-long-as-well",
        "https://hooks.slack.com/services/T00000000/B00000000/" + "X" * 24,
        "-----BEGIN RSA PRIVATE KEY-----\n...\n-----END RSA PRIVATE KEY-----",
        'if text.startswith("-----BEGIN PRIVATE KEY-----"):',
        'password = "correct horse battery staple"',
        "sha512-" + noise(40) + AWS + noise(26),
        "npm_config_user_agent_and_other_long_variable_names",
        "task-proj-" + "planning-and-review-of-the-quarterly-road-map",
        "ASIAPACIFICDATACENTR",
    ],
)
def test_ordinary_code_and_placeholders_pass(text):
    assert redact(text) == text


def test_records_and_files_are_redacted(tmp_path):
    policy = Guards(sealed=Sealed(text=("THE ANSWER",)))
    report = Report({"summary": [f"Used {token()} for THE ANSWER"], "line": 3}, denials=(token(),))
    assert redact_within(report, policy) == Report(
        {"summary": ["Used [github-token removed] for [text.1 removed]"], "line": 3},
        denials=("[github-token removed]",),
    )
    (tmp_path / "output").write_bytes(b"\xff " + token().encode() + b"\n")
    assert scrubbed(tmp_path / "output").read_bytes() == b"\xff [github-token removed]\n"
