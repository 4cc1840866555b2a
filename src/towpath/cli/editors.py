"""What a shell or an editor needs to know of us."""

import json

import click
import msgspec
from click.shell_completion import get_completion_class

from towpath.cli.output import json_option, show
from towpath.model.config import Config
from towpath.model.plan import Plan

DIALECT = "https://json-schema.org/draft/2020-12/schema"


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@json_option
def completion(shell: str) -> None:
    """Print a script that completes commands and flags in that shell."""
    root, kind = click.get_current_context().find_root().command, get_completion_class(shell)
    assert kind
    script = kind(root, {}, "towpath", "_TOWPATH_COMPLETE").source()
    show(lambda: {"shell": shell, "script": script}, lambda: [script])


@click.command()
@click.argument("file", type=click.Choice(["config", "plan"]), default="config")
@json_option
def schema(file: str) -> None:
    """Print the JSON Schema of towpath.toml, or of a plan file."""
    made = {"$schema": DIALECT, **msgspec.json.schema(Config if file == "config" else Plan)}
    show(lambda: {"schema": made}, lambda: [json.dumps(made, indent=2)])
