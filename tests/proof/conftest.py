import os

import pytest


@pytest.fixture
def world(world):
    """remove_guards.py points the command at its own copy of the source."""
    if source := os.environ.get("SOURCE_UNDER_TEST"):
        world.env["PYTHONPATH"] = source
    return world
