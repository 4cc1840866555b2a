"""Tests, and repeats of one, that run only with TOWPATH_LONG=1."""

import pytest

from support.night import LONG

only_long = pytest.mark.long


def then_long(quick, *more):
    """Parameters, of which the later ones are for TOWPATH_LONG=1."""
    return [*quick, *more * LONG]
