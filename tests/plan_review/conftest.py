import pytest

from support.voices import Voices
from support.world import task


class Desk:
    """A project with a plan file of three tasks, and two scripted voices."""

    def __init__(self, world):
        self.world, self.voices = world.project(), Voices(world, usd=0.1)
        self.tasks = {name: task(name) for name in ("store", "api", "docs")}
        self.file = world.plan(*self.tasks.values())

    def edit(self, **changes):
        """None removes a task."""
        for name, fields in changes.items():
            self.tasks[name] = fields and self.tasks.get(name, task(name)) | fields
        self.world.plan(*filter(None, self.tasks.values()))

    def review(self, *flags):
        return self.world.towpath("plan", "review", self.file, "--json", *flags)

    def revise(self, *flags):
        return self.world.towpath("plan", "revise", self.file, "--json", *flags)


@pytest.fixture
def desk(world):
    return Desk(world)
