"""Durable storage: append-only journals of typed events, and the blobs beside them."""

from towpath.journal.blobs import Blobs
from towpath.journal.log import Journal

__all__ = ["Blobs", "Journal"]
