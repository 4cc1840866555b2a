import os
from contextlib import ExitStack

import pytest

from support.model_server import ModelServer
from support.programs import set_up


@pytest.fixture
def install(world):
    """Gives the world's owner a real agent program, whose model follows a script. Returns the server."""
    with ExitStack() as stack:

        def install(kind, script):
            server = stack.enter_context(ModelServer(script))
            program = set_up(kind, server, world.home)
            world.env |= program.env | {"PATH": f"{program.path}{os.pathsep}{world.env['PATH']}"}
            world.env |= {"HTTPS_PROXY": server.url, "NO_PROXY": "127.0.0.1"}  # Nothing leaves the machine.
            return server

        yield install
