"""The login that the doctor names is the one that the real program sends."""

import os
from unittest import mock

import pytest

from support.model_server import Error
from towpath.agents.billing import billed

SUBSCRIPTION = {
    "accessToken": "subscribed",
    "expiresAt": 4e12,
    "scopes": ["user:inference"],
    "subscriptionType": "max",
}


def named_and_sent(owner):
    with mock.patch.dict(os.environ, owner.environ | {"HOME": str(owner.home)}, clear=True):
        named = billed(owner.agent)
    owner.turn(Error(400))
    headers = owner.server.requests[0].headers
    return named, headers.get("authorization", "").removeprefix("Bearer ") or headers["x-api-key"]


@pytest.mark.parametrize(
    ("variables", "settings", "words", "secret"),
    [
        ({"ANTHROPIC_API_KEY": "shell"}, {}, "$ANTHROPIC_API_KEY", "shell"),
        ({"ANTHROPIC_API_KEY": "shell"}, {"env": {"ANTHROPIC_API_KEY": "set"}}, "settings.json", "set"),
        ({"CLAUDE_CODE_OAUTH_TOKEN": "token"}, {"apiKeyHelper": "echo helped"}, "apiKeyHelper", "helped"),
        ({}, {}, "max subscription", "subscribed"),
    ],
)
def test_claude_with_a_subscription(owner_of, variables, settings, words, secret):
    owner = owner_of("claude")
    owner.environ |= {"ANTHROPIC_API_KEY": ""} | variables
    owner.write(owner.home / ".claude/.credentials.json", {"claudeAiOauth": SUBSCRIPTION})
    owner.write(owner.home / ".claude/settings.json", settings)
    named, sent = named_and_sent(owner)
    assert (words in named, sent) == (True, secret)


@pytest.mark.parametrize(
    ("variable", "words", "secret"),
    [("OPENAI_API_KEY", "auth.json", "saved"), ("CODEX_API_KEY", "$CODEX_API_KEY", "shell")],
)
def test_codex_with_a_saved_key(owner_of, variable, words, secret):
    owner = owner_of("codex")
    owner.environ[variable] = "shell"
    config = f'openai_base_url = "{owner.server.url}/v1"\nfeatures.enable_request_compression = false'
    owner.write(owner.home / ".codex/config.toml", f"{config}\nanalytics.enabled = false")
    owner.write(owner.home / ".codex/auth.json", {"OPENAI_API_KEY": "saved"})
    named, sent = named_and_sent(owner)
    assert (words in named, sent) == (True, secret)
