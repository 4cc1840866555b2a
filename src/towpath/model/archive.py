"""What is kept of finished work, and of its failures. Names and fields are the stored format."""

from typing import Annotated, Literal

from msgspec import Meta

from towpath.model import Record

HOME = ".towpath"
"""A program's folder on its branch."""
MANIFEST = "manifest.json"

Closing = Literal["complete", "accepted with gaps", "abandoned"]


class Manifest(Record, frozen=True):
    run: str
    title: str
    outcome: Closing
    tree: str
    """The work as it was when this was archived."""
    files: dict[str, str]
    """The SHA-256 of each other file in the folder."""
    criteria: dict[str, str]
    risks: dict[str, str]
    tasks: dict[str, str]


class Seal(Record, frozen=True):
    """Where an archive is, and what its manifest must hash to."""

    folder: Annotated[str, Meta(pattern=r"\Aarchive/[0-9]+-[a-z0-9-]*\Z")]
    manifest: str
    on_branch: bool


class Archived(Record, frozen=True, tag=True):
    key: str
    seal: Seal
    files: dict[str, str]
    """The blob of each, the manifest too."""


class Setback(Record, frozen=True):
    """One attempt that went back."""

    kind: str
    subject: str
    summary: str


class SetbacksSeen(Record, frozen=True, tag=True):
    """All of one run's, so far. It is an event of the project."""

    run: str
    setbacks: tuple[Setback, ...]
