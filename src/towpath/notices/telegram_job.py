"""A script that sends the notice on its stdin to Telegram, and keeps which message asked what."""

import json
import sys
from pathlib import Path

import msgspec

from towpath.model.errors import TowpathError
from towpath.model.telegram import TelegramSettings
from towpath.notices.apprise_job import text_of
from towpath.notices.telegram import Bot


def main(configured: str, folder: str) -> None:
    settings, notice = msgspec.json.decode(configured, type=TelegramSettings), json.load(sys.stdin)
    bot, text = Bot.of(settings), f"{notice['title']}\n\n{text_of(notice)}"
    if notice["kind"] not in ("needed", "reminder"):
        bot.send(settings.user, text)
        return
    heard = "" if notice["link"] else " It is heard once `towpath serve` is up."
    sent = bot.send(settings.user, f"{text}\n\nOr reply to this message.{heard}")
    Path(folder).mkdir(exist_ok=True)
    Path(folder, bot.name_of(sent)).write_text(notice["key"])


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except TowpathError as error:
        sys.exit(str(error))
