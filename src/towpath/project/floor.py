"""`min_version`: the oldest Towpath that a repository accepts."""

import re

from towpath import __version__
from towpath.model.errors import BadInput, Refused


def numbers(version: str) -> tuple[int, ...]:
    """The first three in it, so that versions compare."""
    return (*map(int, re.findall(r"\d{1,9}", version)), 0, 0, 0)[:3]


def require_floor(floor: object, source: str) -> None:
    """It comes before all other reading, since the rest may use keys that only the newer version knows."""
    if floor is None:
        return
    if not isinstance(floor, str) or not re.fullmatch(r"\s*(>=)?\s*[vV]?\d{1,9}(\.\d{1,9}){0,2}\s*", floor):
        message = f"{source}, min_version: {floor!r:.80} is not a version."
        raise BadInput("bad_config", message, fix=f'Write it in quotes, as in min_version = "{__version__}".')
    if numbers(__version__) < numbers(floor):
        message = f"{source} needs Towpath {floor.strip()} or newer, and this is {__version__}."
        raise Refused("version_too_old", message, fix="towpath upgrade")
