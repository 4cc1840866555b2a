"""The blocks of a Markdown text. What would silently swallow the rest of it is refused."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token

from towpath.model.errors import BadInput

MOST_CHARACTERS = 1_000_000
MOST_LINES = 30_000
DEEPEST = 100
"""A quotation is one level, and a list two. The parser drops all that follows a deeper one."""
STRUCTURE = re.compile(r"^(#{2,6} |[-*+] \[.\])", re.MULTILINE)


def blocks(text: str, source: str, code: str, *, html: bool = False) -> list[Token]:
    """With `html`, what a tag or a comment holds is not read as Markdown."""
    if len(text) > MOST_CHARACTERS or text.count("\n") > MOST_LINES:
        message = f"{source} is over the limit of {MOST_CHARACTERS:,} characters or {MOST_LINES:,} lines."
        raise BadInput("file_too_large", message, fix="Shorten it, or split it into several runs.")
    tokens = MarkdownIt("commonmark", {"html": html, "maxNesting": DEEPEST}).disable("inline").parse(text)
    for token in tokens:
        start, end = token.map or (0, 0)
        if token.nesting == 1 and token.level >= DEEPEST - 1:
            message = f"{source}: line {start + 1} is nested beyond the limit of {DEEPEST // 2 - 1} lists."
            raise BadInput(code, message, fix="Flatten it.")
        if token.type == "fence" and _is_left_open(token, end - start) and STRUCTURE.search(token.content):
            message = f"{source}: the code block on line {start + 1} is never closed, so it hides the rest."
            raise BadInput(code, message, fix=f"End it with a line of {token.markup:.20}.")
        if token.type == "html_block" and "<!--" not in token.content and STRUCTURE.search(token.content):
            message = f"{source}: the HTML tag on line {start + 1} hides the lines that follow it."
            raise BadInput(code, message, fix="Leave a blank line after the tag.")
    return tokens


def _is_left_open(fence: Token, lines: int) -> bool:
    return fence.content.removesuffix("\n").count("\n") + 2 == lines
