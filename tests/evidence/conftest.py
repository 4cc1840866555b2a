from pathlib import Path

import pytest


@pytest.fixture
def sample():
    """The output of a real runner."""
    return lambda name: (Path(__file__).parent / "samples" / name).read_text(encoding="utf-8")
