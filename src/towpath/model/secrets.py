"""The URL of a notifier is its password."""

import re

URL = re.compile(r"(?<=\w://)[^\s\"]+")


def masked(text: str) -> str:
    """Of each URL, only the scheme is left."""
    return URL.sub("***", text)
