"""The command that frees disk space."""

import click


@click.command()
def gc() -> None:
    """Free what ended runs no longer need."""
