"""Gemini CLI, beyond what the protocol covers."""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from towpath.agents import home
from towpath.agents.acp_wire import Calls, Dialect
from towpath.agents.base import Invocation, Launch
from towpath.agents.files import UNREADABLE, Logs
from towpath.agents.login import Login
from towpath.agents.usage import Tokens
from towpath.model.turns import Usage

VARIABLES = (
    "GEMINI_API_KEY*",
    "GEMINI_MODEL",
    "GOOGLE_API_KEY",
    "GOOGLE_CLOUD_*",
    "GOOGLE_GENAI_*",
    "GOOGLE_*_BASE_URL",
)
SETTINGS = ("security", "model", "modelConfigs", "privacy", "billing")
FIXED = {
    "general": {"maxAttempts": 1, "enableAutoUpdate": False},
    "hooksConfig": {"enabled": False},
    "advanced": {"ignoreLocalEnv": True},
}
CHATS = ".gemini/tmp/workspace/chats"


class Counts(Struct):
    input: Tokens
    output: Tokens
    cached: Tokens = 0
    thoughts: Tokens = 0


class Message(Struct):
    id: str
    model: str
    tokens: Counts


class Gemini(Dialect):
    def __init__(self) -> None:
        self.chats = Logs()
        self.seen: Calls = {}

    def login(self, turn: Invocation) -> Login:
        name = ".gemini/oauth_creds.json"
        return Login(turn.owner_path("GEMINI_CLI_HOME", "") / name, turn.home, name, "expiry_date")

    def prepare(self, turn: Invocation) -> Launch:
        theirs, ours = turn.owner_path("GEMINI_CLI_HOME", "") / ".gemini", turn.home / ".gemini"
        settings = home.settings(theirs / "settings.json", SETTINGS)
        tools = {"allowed": ["activate_skill", *(f"mcp_{name}_*" for name in turn.mcp)]}
        home.write(ours / "settings.json", settings | FIXED | {"tools": tools})
        readable = home.share(theirs, ours, "*.md", ".env", "skills", "gemini-credentials.json")
        readable += home.share(turn.owner_home, turn.home, ".agents/skills")
        env = turn.variables(VARIABLES)
        if settings.get("security", {}).get("auth", {}).get("selectedType") == "vertex-ai":
            env |= turn.variables(["GOOGLE_APPLICATION_CREDENTIALS"])
            readable += home.share(turn.owner_home, turn.home, ".config/gcloud")

        # It files conversations under a name for the workspace's path, which differs between turns.
        home.write(ours / "projects.json", {"projects": {str(turn.workspace.resolve()): "workspace"}})
        home.claim(turn.home, str(Path(CHATS).parent))
        home.keep(turn.home / CHATS, turn.memory / "gemini")

        env |= {
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "GEMINI_SANDBOX": "false",
        }
        argv = [*turn.agent.command, *(f"--allowed-mcp-server-names={name}" for name in turn.mcp or ["-"])]
        argv += [f"--model={turn.agent.model}"] if turn.agent.model else []
        return Launch(argv, env, readable=readable)

    def calls(self) -> Calls:
        for line in self.chats.new_lines((Path.home() / CHATS).rglob("*.jsonl")):
            with suppress(*UNREADABLE):
                message = msgspec.json.decode(line, type=Message)
                counts = message.tokens
                fresh = max(counts.input - counts.cached, 0)
                usage = Usage(None, fresh, counts.output + counts.thoughts, 0, counts.cached)
                self.seen[message.id] = (message.model, usage)
        return self.seen
