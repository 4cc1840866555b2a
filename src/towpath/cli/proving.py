"""The commands that show why a branch can be trusted."""

import click


@click.command()
def verify() -> None:
    """Check a run's receipts against its commits."""


@click.command()
def report() -> None:
    """Write a run's evidence as Markdown, or as one HTML page."""


@click.command()
def review() -> None:
    """Prove and review work that was done elsewhere."""
