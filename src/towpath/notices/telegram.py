"""Calls to Telegram's Bot API. Their URLs hold the bot's token, so no error quotes one."""

import os
import re
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import msgspec

from towpath.model import digest
from towpath.model.errors import BadInput, Refused
from towpath.model.telegram import Message, TelegramSettings, Update

T = TypeVar("T")

FOLDER = "telegram"
"""In a run's directory: one file for each message that asked for a decision."""
POLL_SECONDS = 25
API = re.compile(r"https://[\w.-]+(:\d+)?/?|http://(127\.0\.0\.1|localhost)(:\d+)?/?", re.ASCII)


class Outcome(msgspec.Struct):
    ok: bool
    result: msgspec.Raw = msgspec.Raw(b"null")
    description: str = ""


@dataclass(frozen=True)
class Bot:
    api: str
    token: str = field(repr=False)

    @classmethod
    def of(cls, settings: TelegramSettings) -> Self:
        def bad(key: str, cause: str, fix: str) -> BadInput:
            return BadInput("bad_notifier", f"towpath.toml, notices.telegram.{key}: {cause}.", fix=fix)

        if not re.fullmatch(r"\$[A-Za-z_]\w*", settings.token):
            fix = 'Export it as TELEGRAM_TOKEN, and write token = "$TELEGRAM_TOKEN".'
            raise bad("token", "it must name a variable, since agents can read this file", fix)
        token = os.environ.get(settings.token[1:], "").strip()
        if not re.fullmatch(r"\d+:[\w-]+", token, re.ASCII):
            cause = f"{settings.token} {'does not hold the token of a bot' if token else 'is not set'}"
            raise bad("token", cause, f"Export {settings.token[1:]}, with the token that BotFather gave you.")
        if not API.fullmatch(settings.api):
            raise bad(
                "api", "it is neither https://HOST nor on loopback", "Remove it, to use Telegram's own."
            )
        return cls(settings.api.rstrip("/"), token)

    def name_of(self, message: Message) -> str:
        """A message's id is unique only within one bot's chat."""
        return digest(self.api, self.token.partition(":")[0], message.chat.id, message.message_id)

    def send(self, chat: int, text: str, **options: Any) -> Message:
        """With no `parse_mode`, the text is never markup."""
        plain = {"chat_id": chat, "text": text, "link_preview_options": {"is_disabled": True}}
        return self._call("sendMessage", Message, plain | options)

    def updates(self, offset: int) -> list[Update]:
        """Waits for some. Asking from an offset confirms all that came before it."""
        wanted = {"offset": offset, "timeout": POLL_SECONDS, "allowed_updates": ["message"]}
        return self._call("getUpdates", list[Update], wanted)

    def _call(self, method: str, kind: type[T], parameters: dict[str, Any]) -> T:
        from http.client import HTTPException
        from urllib.error import HTTPError
        from urllib.request import Request, urlopen

        url, headers = f"{self.api}/bot{self.token}/{method}", {"Content-Type": "application/json"}
        try:
            try:
                response = urlopen(
                    Request(url, msgspec.json.encode(parameters), headers), timeout=2 * POLL_SECONDS
                )
            except HTTPError as refusal:
                response = refusal
            with response:
                outcome = msgspec.json.decode(response.read(), type=Outcome)
            if outcome.ok:
                return msgspec.json.decode(outcome.result, type=kind)
            cause = outcome.description
        except (OSError, HTTPException, msgspec.DecodeError) as error:
            cause = str(error)
        message = f"Telegram's {method} failed: {cause.replace(self.token, '***')}"
        raise Refused(
            "telegram_failed", message, fix="Check the token, and that you have sent the bot /start."
        )
