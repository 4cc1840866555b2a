"""The real agent programs, set up as their user would have them, but talking to a ModelServer."""

import json
from dataclasses import dataclass
from pathlib import Path

BIN = Path(__file__).parents[1] / "programs" / "node_modules" / ".bin"
KINDS = ("claude", "codex", "gemini", "opencode")
KEY = "dummy-key"


@dataclass
class Program:
    path: Path
    """For PATH. It holds this program alone; Codex and Gemini also need `node` on PATH."""
    env: dict[str, str]
    agent: dict
    """Its [agents.X] table."""


def set_up(kind, server, home):
    """Install one program and its settings under an empty HOME."""
    assert (BIN / kind).exists(), "Run: npm install --prefix tests/programs --no-package-lock"
    env, files, agent = globals()[kind](server.url)
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    path = home / ".local" / "bin"
    path.mkdir(parents=True, exist_ok=True)
    (path / kind).symlink_to((BIN / kind).resolve())
    return Program(path, env, agent)


def claude(url):
    env = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    return env, {".claude/settings.json": json.dumps({"model": "claude-sonnet-4-6"})}, {"kind": "claude"}


def codex(url):
    config = f"""
model = "gpt-5.4"
model_provider = "scripted"
analytics.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
"""
    return {"SCRIPTED_KEY": KEY}, {".codex/config.toml": config}, {"kind": "codex"}


def gemini(url):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": "gemini-2.5-pro"},
        "privacy": {"usageStatisticsEnabled": False},
    }
    env = {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url}
    agent = {"kind": "acp", "command": ["gemini", "--acp"]}
    return env, {".gemini/settings.json": json.dumps(settings)}, agent


def opencode(url):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "{env:SCRIPTED_KEY}"},
        "models": {"coder": {"cost": {"input": 3, "output": 15, "cache_read": 0.3}}},
    }
    config = {"model": "scripted/coder", "provider": {"scripted": provider}}
    env = {"SCRIPTED_KEY": KEY, "OPENCODE_DISABLE_MODELS_FETCH": "1"}
    agent = {"kind": "acp", "command": ["opencode", "acp"]}
    return env, {".config/opencode/opencode.json": json.dumps(config)}, agent
