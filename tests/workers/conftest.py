from contextlib import closing

import pytest

from support.cluster import Cluster, Temporal


@pytest.fixture(scope="session")
def temporal(tmp_path_factory):
    with closing(Temporal(tmp_path_factory.mktemp("temporal"))) as server:
        yield server


@pytest.fixture
def cluster(world, temporal):
    """Its remote has a name of its own, and so has its queue."""
    yield Cluster(world, temporal)
    world.release("go")
