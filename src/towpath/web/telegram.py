"""Hear the owner's replies to the Telegram messages that asked for a decision."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import closing

from towpath.engine import replies
from towpath.engine.ledger import Ledger
from towpath.engine.project import state_directory
from towpath.model.errors import BadInput, Refused, TowpathError
from towpath.model.state import Asked
from towpath.model.telegram import Message
from towpath.notices.due import asking_key
from towpath.notices.telegram import FOLDER, Bot
from towpath.web import commands
from towpath.web.shelf import Shelf, open_run

LOOK_SECONDS = 2
RETRY_SECONDS = 5

Say = Callable[[str], None]


async def attend(shelf: Shelf, say: Say) -> None:
    """Listen to a bot from when one of its runs first asks. Telegram allows each bot one listener."""
    bots: set[Bot] = set()
    while True:
        for settings in {card.telegram for card in shelf.survey()[0] if card.telegram and card.asking}:
            try:
                if (bot := Bot.of(settings)) not in bots:
                    bots.add(bot)
                    threading.Thread(target=_listen, args=(bot, say), daemon=True).start()
            except TowpathError as error:
                say(f"Replies on Telegram are not heard. {error} {error.problem.fix}")
        await asyncio.sleep(LOOK_SECONDS)


def _listen(bot: Bot, say: Say) -> None:
    offset = 0
    while True:
        try:
            updates, offset = bot.updates(offset), 0  # After an idle week, the ids start again at random.
            for update in updates:
                offset = update.update_id + 1
                if (message := update.message) and (words := _hear(bot, message)):
                    bot.send(message.chat.id, words, reply_parameters={"message_id": message.message_id})
        except (TowpathError, OSError) as error:
            say(str(error))
            time.sleep(RETRY_SECONDS)


def _hear(bot: Bot, message: Message) -> str | None:
    """What to say back. Anything but the owner's own reply to a question of ours meets silence."""
    if not (message.reply_to_message and message.sender) or message.forward_origin:
        return None
    for kept in state_directory().glob(f"*/runs/*/{FOLDER}/{bot.name_of(message.reply_to_message)}"):
        with closing(open_run(kept.parents[1].name)) as ledger:
            settings = ledger.state.config.notices.telegram
            if settings and message.sender.id == message.chat.id == settings.user:
                try:
                    reply = _reply(_asked(ledger, kept.read_text()), message.text.strip())
                    return commands.answer(ledger, reply, "", "telegram")
                except TowpathError as error:
                    return f"Nothing was recorded. {error}"
    return None


def _asked(ledger: Ledger, notice: str) -> Asked:
    for asked in ledger.state.decisions.values():
        if notice.startswith(asking_key(asked)):
            return asked
    message = "That question has since been opened again: reply to the newer message."
    raise Refused("decision_superseded", message, fix=f"towpath status {ledger.id}")


def _reply(asked: Asked, text: str) -> replies.Reply:
    """Words alone never pick an option, as an "ok" that turned down a plan would."""
    decision, said = asked.decision, text.casefold().rstrip(".!")
    for letter, words in decision.options.items():
        if said in (letter, words.casefold().rstrip(".!")):
            return replies.Reply({asked.id: letter})
    reply = replies.parse([text])
    if list(reply.picks) == [asked.id] and not reply.everything:
        return reply
    must_pick = decision.options and (decision.reserved or decision.free_text or len(said) == 1)
    if reply.picks or reply.everything or must_pick or not text:
        tokens = " or ".join(asked.id + letter for letter in decision.options) or asked.id
        message = f"Reply with {tokens}, and then any note."
        raise BadInput("bad_answer", message, fix=message)
    return replies.Reply({asked.id: None}, words=text)
