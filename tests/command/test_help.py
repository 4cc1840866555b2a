import re

import click

from towpath.cli import MODULES, towpath


def test_the_help_is_short_and_names_every_command_once(world):
    text = world.towpath("--help", cwd=world.root).out
    first_day, later = text.partition("Your first day:")[2].split("Later")
    named = re.findall(r"(?m)^  (\w+)", first_day) + re.findall(
        r"(?<!To) (?!To )([a-z]+)", later.partition(":")[2]
    )
    assert named[:5] == ["demo", "doctor", "run", "status", "resume"]
    assert sorted(named) == sorted(MODULES)
    assert len(text.splitlines()) < 30


def test_every_command_says_what_it_is_for():
    context = click.Context(towpath)
    assert [name for name in MODULES if not towpath.get_command(context, name).help] == []
