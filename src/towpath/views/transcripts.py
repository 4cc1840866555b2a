"""What a turn printed, for people: what the agent said, what it ran, and what came back."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from towpath.engine.ledger import Ledger
from towpath.guards.redaction import redact
from towpath.runners.local import job_directory

TAIL_BYTES = 256 << 10
MOST_PASSAGES = 300
LONGEST_PASSAGE = 4000
COLOUR = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


@dataclass
class Passage:
    kind: Literal["says", "runs", "gets", "prints"]
    text: str


def transcript_path(ledger: Ledger, key: str) -> Path:
    if ended := ledger.state.accounts.ended.get(key):
        return ledger.project.blobs.path(ended.transcript)
    return job_directory(ledger.directory, key) / "agent" / "stdout"


def tail(ledger: Ledger, path: Path, most: int = TAIL_BYTES) -> tuple[str, bool]:
    """The last lines of a file that may be growing or gone, and whether more came before them."""
    try:
        with path.open("rb") as file:
            start = file.seek(max(0, path.stat().st_size - most))
            text = file.read(most).decode(errors="replace")
    except OSError:
        return "", False
    whole = text.partition("\n")[2] if start else text
    return redact(COLOUR.sub("", whole), ledger.state.config.guards), bool(start)


def passages(ledger: Ledger, key: str, most: int = TAIL_BYTES) -> tuple[list[Passage], bool]:
    """The latest, and whether any were left out. A line that is still being written waits."""
    text, is_cut = tail(ledger, transcript_path(ledger, key), most)
    *lines, last = text.split("\n")
    accounts = ledger.state.accounts
    agent = ledger.state.config.agents.get(accounts.started[key].agent)
    found: list[Passage] = []
    for line in lines + [last] * (bool(last) and key in accounts.ended):
        for passage in read_line(line) if agent and agent.kind != "command" else [Passage("prints", line)]:
            if agent and agent.kind == "acp" and found and found[-1].kind == passage.kind == "says":
                found[-1].text += passage.text  # It speaks a few words at a time.
            elif passage.text.strip():
                found.append(passage)
    shown = [Passage(each.kind, _clipped(each.text.rstrip())) for each in found[-MOST_PASSAGES:]]
    return shown, is_cut or len(found) > MOST_PASSAGES


def read_line(line: str) -> Iterator[Passage]:
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        yield Passage("prints", line)
        return
    match event:
        case {"type": "assistant" | "user", "message": {"content": list(blocks)}}:
            yield from filter(None, map(_claude, blocks))
        case {"type": "item.started", "item": {"command": str(command)}}:
            yield Passage("runs", command)
        case {"type": "item.completed", "item": dict(item)}:
            yield from _codex(item)
        case {"type": "update", "update": {"title": str(title), "sessionUpdate": "tool_call"}}:
            yield Passage("runs", title)
        case {"type": "update", "update": {"content": {"text": str(text)}}}:
            yield Passage("says", text)
        case {"error": {"message": str(text)}} | {"failure": {"detail": str(text)}}:
            yield Passage("prints", text)


def _claude(block: object) -> Passage | None:
    match block:
        case {"type": "text", "text": str(text)}:
            return Passage("says", text)
        case {"type": "tool_use", "name": str(tool), "input": dict(given)}:
            subject = next((given[key] for key in ("command", "file_path", "pattern") if key in given), None)
            return Passage("runs", f"{tool} {subject or json.dumps(given, ensure_ascii=False)}")
        case {"type": "tool_result", "content": str(text) | [{"text": str(text)}, *_]}:
            return Passage("gets", text)
    return None


def _codex(item: dict[str, Any]) -> Iterator[Passage]:
    match item:
        case {"aggregated_output": str(text)}:
            yield Passage("gets", text)
        case {"changes": list(changes)}:
            yield from (
                Passage("runs", f"Edit {each.get('path')}") for each in changes if isinstance(each, dict)
            )
        case {"tool": str(tool)}:
            yield Passage("runs", tool)
        case {"text": str(text)} | {"message": str(text)}:
            yield Passage("says", text)


def _clipped(text: str) -> str:
    extra = len(text) - LONGEST_PASSAGE
    return f"{text[:LONGEST_PASSAGE]}\n[{extra:,} more characters]" if extra > 0 else text
