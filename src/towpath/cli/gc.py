"""The command that frees disk space."""

from dataclasses import asdict

import click

from towpath.cli.output import json_option, show
from towpath.engine.project import Project
from towpath.upkeep.garbage import Collection
from towpath.views import columns


@click.command()
@click.option(
    "--days",
    type=click.IntRange(0, 100_000),
    default=14,
    show_default=True,
    metavar="N",
    help="Keep the transcripts of runs that ended less than N days ago.",
)
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@json_option
def gc(days: int, dry_run: bool) -> None:
    """Free idle workspaces and old transcripts, and never any work."""
    collection = Collection(Project.here(), days, dry_run)
    collection.collect()
    freed, kept = collection.freed, collection.kept
    total = sum(haul.bytes for haul in freed.values())
    rows = [["", kind, str(haul.count), _amount(haul.bytes)] for kind, haul in freed.items()]
    headline = f"{'Would free' if dry_run else 'Freed'} {_amount(total)}." if freed else "Nothing to free."
    hauls = {kind: asdict(haul) for kind, haul in freed.items()}
    show(
        lambda: {"dry_run": dry_run, "bytes": total, "freed": hauls, "kept": kept},
        lambda: [headline, *columns(rows), *["Kept:"] * bool(kept), *(f"  {line}" for line in kept)],
    )


def _amount(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} kB"
