"""A Telegram bot of the owner's, and the little that we read of the Bot API's types."""

from typing import Annotated

from msgspec import Meta, field

from towpath.model import Record, Written


class TelegramSettings(Written, frozen=True):
    token: str
    """`$NAME`: the variable that holds it."""
    user: Annotated[int, Meta(gt=0)]
    api: str = "https://api.telegram.org"


class Party(Record, frozen=True):
    """A user or a chat."""

    id: int


class Message(Record, frozen=True):
    message_id: int
    chat: Party
    sender: Party | None = field(name="from", default=None)
    text: str = ""
    reply_to_message: "Message | None" = None
    forward_origin: dict[str, object] | None = None


class Update(Record, frozen=True):
    update_id: int
    message: Message | None = None
