import pytest

from support.night import LONG
from support.world import World


def pytest_collection_modifyitems(config, items):
    if not LONG:
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("long")])
        items[:] = [item for item in items if not item.get_closest_marker("long")]


@pytest.fixture
def world(tmp_path):
    world = World(tmp_path)
    yield world
    world.close()
