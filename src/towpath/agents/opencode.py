"""OpenCode, beyond what the protocol covers."""

import hashlib
import json
import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from towpath.agents import home
from towpath.agents.acp_wire import Calls, Dialect
from towpath.agents.base import Invocation, Launch
from towpath.agents.failures import classify
from towpath.agents.files import UNREADABLE, Logs
from towpath.agents.login import Login
from towpath.agents.usage import Dollars, Tokens
from towpath.model.turns import Failure, Usage

SETTINGS = ("provider", "model", "small_model", "*abled_providers", "instructions")
CONFIG, DATA = ".config/opencode", ".local/share/opencode"
DATABASE = f"{DATA}/conversations/opencode.db"
NOT_CONVERSATION = ("account", "account_state", "control_account", "credential", "permission")
STREAM_ERROR = re.compile(r'message="stream error".* small=false .*error\.error="(.*)"')
RETRIES = 1


class Cache(Struct):
    write: Tokens
    read: Tokens


class Counts(Struct):
    input: Tokens
    output: Tokens
    reasoning: Tokens
    cache: Cache


class Message(Struct):
    model: str = msgspec.field(name="modelID")
    cost: Dollars
    tokens: Counts


class OpenCode(Dialect):
    def __init__(self) -> None:
        self.logs = Logs()
        self.seen: Calls = {}
        self.errors: list[Failure] = []

    def login(self, turn: Invocation) -> Login:
        owners = turn.owner_path("XDG_DATA_HOME", ".local/share") / "opencode" / "auth.json"
        return Login(owners, turn.home, f"{DATA}/auth.json", "expires")

    def prepare(self, turn: Invocation) -> Launch:
        theirs, ours = turn.owner_path("XDG_CONFIG_HOME", ".config") / "opencode", turn.home / CONFIG
        config = _owners_config(turn, theirs)
        home.claim(turn.home, CONFIG)
        home.write(ours / "opencode.json", config)
        readable = home.share(theirs, ours, "*.md", "skill", "skills")
        readable += home.share(
            turn.owner_home, turn.home, ".agents/skills", ".claude/skills", ".claude/CLAUDE.md"
        )

        # A lock file that names its plugin library spares each turn an npm install of it.
        (ours / "node_modules").mkdir(exist_ok=True)
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        home.write(ours / "package-lock.json", lock)

        # A loaded session works in the directory where it began, so each workspace has its own sessions.
        place = hashlib.sha256(bytes(turn.workspace)).hexdigest()[:16]
        home.keep((turn.home / DATABASE).parent, turn.memory / f"opencode-{place}")

        provider = (turn.agent.model or config.get("model", "")).partition("/")[0].upper().replace("-", "_")
        named = re.findall(r"\{env:(\w+)\}", json.dumps(config))
        env = turn.variables(["OPENCODE_API_KEY", "OPENCODE_DISABLE_*", f"{provider}_*API_KEY", *named]) | {
            "OPENCODE_CONFIG_CONTENT": json.dumps(_overrides(turn)),
            "OPENCODE_DB": str(turn.home / DATABASE),
            "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
            "OPENCODE_PURE": "1",
            "XDG_CONFIG_HOME": str(ours.parent),
            "XDG_DATA_HOME": str((turn.home / DATA).parent),
        }
        return Launch(list(turn.agent.command), env, readable=readable)

    def tidy(self) -> None:
        for table in NOT_CONVERSATION:
            _query(f"DELETE FROM {table}")

    def calls(self) -> Calls:
        for key, data in _query("SELECT id, data FROM message ORDER BY id"):
            with suppress(*UNREADABLE):
                message = msgspec.json.decode(data, type=Message)
                counts, cache = message.tokens, message.tokens.cache
                output = counts.output + counts.reasoning
                usage = Usage(message.cost or None, counts.input, output, cache.write, cache.read)
                if usage.tokens and key not in self.seen:
                    self.errors.clear()
                    self.seen[key] = (message.model, usage)
        return self.seen

    def stuck(self) -> Failure | None:
        """No setting limits its retries, and only its log tells of them. A limit can mean an hour's wait."""
        for line in self.logs.new_lines((Path.home() / DATA).glob("log/*.log")):
            if found := STREAM_ERROR.search(line.decode(errors="replace")):
                self.errors.append(classify(found[1]))
        if self.errors and (self.errors[-1].kind == "limit" or len(self.errors) > RETRIES):
            return self.errors[-1]
        return None


def _query(statement: str) -> list[Any]:
    with suppress(sqlite3.Error):
        address = f"{(Path.home() / DATABASE).as_uri()}?mode=rw"
        with closing(sqlite3.connect(address, uri=True, isolation_level=None)) as database:
            return database.execute(statement).fetchall()
    return []


def _owners_config(turn: Invocation, directory: Path) -> dict[str, Any]:
    files = [directory / name for name in ("config.json", "opencode.json", "opencode.jsonc")]
    if named := turn.environ.get("OPENCODE_CONFIG"):
        files.append(Path(named))
    if inline := turn.environ.get("OPENCODE_CONFIG_CONTENT"):
        files.append(home.write(turn.exchange / "OPENCODE_CONFIG_CONTENT", inline))
    return {key: value for file in files for key, value in home.settings(file, SETTINGS).items()}


def _overrides(turn: Invocation) -> dict[str, Any]:
    """The project's config would bring its MCP servers, so its instructions are named here instead."""
    instructions = [turn.workspace / name for name in ("AGENTS.md", "CLAUDE.md")]
    ask = dict.fromkeys(("edit", "bash", "webfetch", "external_directory"), "ask")
    return {
        "instructions": [str(path) for path in instructions if path.is_file()][:1],
        "skills": {"paths": [str(path) for path in turn.workspace.glob(".opencode/skill*")]},
        "permission": ask,
        "experimental": {"continue_loop_on_deny": True},
        "agent": {"title": {"disable": True}},
        "autoupdate": False,
        "share": "disabled",
        "snapshot": False,
    } | ({"model": turn.agent.model} if turn.agent.model else {})
