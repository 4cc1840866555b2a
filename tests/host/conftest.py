import json
from pathlib import Path

import pytest

from support.world import task


class Host:
    """It has nothing but the command."""

    def __init__(self, world):
        self.world = world.project(agents={"me": {"kind": "host"}})

    def begin(self, *names, **fields):
        begun = self.world.build(*(task(name, **fields) for name in names))
        assert (begun.status, begun.json["error"]["code"]) == (4, "host_turn"), begun
        return begun

    def next(self, *flags):
        return self.world.towpath("next", "--json", *flags)

    def take(self):
        """The next turn, however long the machine takes over it."""
        done = self.next()
        assert done.json["next"] == "turn", done
        return done.json["turn"]

    def submit(self, turn, result=None, *flags):
        if result is not None:
            file = self.world.root / "result"
            file.write_bytes((result if isinstance(result, str) else json.dumps(result)).encode())
            flags = (*flags, "--result", file)
        return self.world.towpath("submit", turn["id"], "--json", *flags)

    def code(self, turn, text="made\n"):
        Path(turn["workspace"], f"{turn['task']}.txt").write_text(text)
        return self.submit(turn)

    def carry(self, answer):
        """Answers every turn, until the run has something else to say."""
        while (done := self.next()).json["next"] == "turn":
            submitted = answer(done.json["turn"])
            assert submitted.status == 0, submitted
        return done


@pytest.fixture
def host(world):
    return Host(world)
