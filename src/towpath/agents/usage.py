"""Arithmetic on usage, and list prices for the programs that report none."""

from typing import Annotated

from msgspec import Meta

Tokens = Annotated[int, Meta(ge=0, le=10**15)]
Dollars = Annotated[float, Meta(ge=0, le=1e9)]
