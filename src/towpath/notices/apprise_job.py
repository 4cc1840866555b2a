"""A script that sends the notice on its stdin through Apprise. It names a URL only by its number."""

import json
import logging
import os
import re
import sys
from typing import Any

URLS = "TOWPATH_NOTICE_URLS"
NOT_INSTALLED = 3
LONGEST_BODY = 1400
"""With the title and the command, it fits one message of the usual chats."""
LIVE = re.compile(r"@(?=[\w&])|<(?=[!@#]|\w+:)|\](?=\()")
"""What starts a mention or a disguised link in a chat that reads them even in plain text."""


def text_of(notice: dict[str, Any]) -> str:
    body = LIVE.sub("\\g<0>\N{ZERO WIDTH SPACE}", notice["body"][:LONGEST_BODY])
    verb = "To reverse it, in" if notice["kind"] == "answered" else "In"
    command = notice["command"] and f"{verb} {notice['repository']}:\n{notice['command']}"
    return "\n\n".join(filter(None, (body, notice.get("link"), command)))


def send(urls: list[str], notice: dict[str, Any] | None) -> list[str]:
    """What went wrong. With no notice, the URLs are only read."""
    from apprise import Apprise

    faults = []
    for number, url in enumerate(urls, 1):
        service = Apprise()
        if not service.add(url):
            faults.append(f"entry {number} is not a URL that Apprise can use")
        elif notice and not service.notify(text_of(notice), notice["title"], body_format="text"):
            faults.append(f"entry {number} could not be reached, or refused it")
    return faults


def main() -> int:
    logging.disable()  # Apprise's messages quote URLs.
    try:
        faults = send(json.loads(os.environ[URLS]), None if sys.argv[1:] else json.load(sys.stdin))
    except ImportError:
        print("Apprise is not installed")
        return NOT_INSTALLED
    print("; ".join(faults))
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
