"""Goal loops in a `World`."""

from support.world import writes

CODE = "".join(f"step_{number} = {number}\n" for number in range(10))
SPEC = "# Export\n\nRows are written as CSV.\n"


def loop(world, *conditions, flags=(), goal="Make it work"):
    until = [word for condition in conditions for word in ("--until", condition)]
    return world.towpath("run", goal, *until, "--json", *flags)


def drafting(world, **tables):
    """The first round meets `test -f done.txt` and leaves a spec. The later ones change nothing."""
    world.project(**tables)
    world.script("coder.round-1", writes({"done.txt": "yes\n", "docs/export-spec.md": SPEC}))
    world.script("coder", "true")


def roles(world):
    return [turn.partition(".")[0] for turn in world.turns]
