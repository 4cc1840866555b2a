"""The `towpath` command. Each door parses, calls and renders, and loads only when it is used."""

import os
import pkgutil
import sys
from gc import freeze, set_threshold
from typing import NoReturn

import click

from towpath import __version__
from towpath.cli.output import fail, wants_json
from towpath.model.errors import BadInput, Refused, TowpathError

FIRST_DAY = {
    "demo": "See the whole job on a sample repository, with no key.",
    "doctor": "Say whether a run would work here.",
    "run": "Take a goal to a checked and reviewed branch.",
    "status": "Show where a run stands, and what to do next.",
    "resume": "Go on from where a run stopped, paying for nothing twice.",
}
LATER = {
    "To start": "init plan team audit",
    "To follow": "log why cost runs ask serve",
    "To steer": "answer tell retry skip undo cancel policy facts message ratify abandon",
    "To prove": "verify report review guard",
    "To ship": "ship watch new",
    "To connect": "skill mcp next submit completion schema worker",
    "To maintain": "gc upgrade prompt eval case",
}
DOORS = {
    "abandon": "abandon",
    "asking": "ask",
    "auditing": "audit",
    "demo": "demo",
    "doctor": "doctor",
    "driving": "run resume cancel",
    "editors": "completion schema",
    "gc": "gc",
    "guard": "guard",
    "hosting": "next submit",
    "init": "init",
    "mcp": "mcp",
    "planning": "plan",
    "prompting": "prompt eval case",
    "proving": "verify report review",
    "ratify": "ratify",
    "reading": "status log cost why runs",
    "serving": "serve",
    "shipping": "ship watch new",
    "skill": "skill",
    "steering": "answer tell retry skip undo policy facts",
    "team": "team message",
    "upgrade": "upgrade",
    "worker": "worker",
}
MODULES = {name: module for module, names in DOORS.items() for name in names.split()}


class Doors(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return (
            pkgutil.resolve_name(f"{__name__}.{MODULES[cmd_name]}:{cmd_name}")
            if cmd_name in MODULES
            else None
        )

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Your first day"):
            formatter.write_dl(list(FIRST_DAY.items()))
        with formatter.section("Later, each with its own --help"):
            formatter.write_dl([(purpose, ", ".join(names.split())) for purpose, names in LATER.items()])


@click.group(cls=Doors, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="towpath %(version)s")
def towpath() -> None:
    """Drive coding agents from a goal to a checked and reviewed branch."""
    freeze()  # The command's modules are loaded. Collecting them at exit was a quarter of a short command.


def main() -> NoReturn:
    """The one place where an error becomes a message and an exit status."""
    if sys.getfilesystemencoding() != "utf-8":  # Or no command or file name could hold an accent.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    set_threshold(200_000)  # Modules and events stay for good, so looking for garbage among them is wasted.
    try:
        sys.exit(towpath.main(prog_name="towpath", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        fix = f"{context.command_path if context else 'towpath'} --help"
        fail(BadInput("bad_usage", error.format_message(), fix=fix))
    except TowpathError as error:
        fail(error)
    except (click.Abort, KeyboardInterrupt):
        fail(Refused("interrupted", "Interrupted.", fix="towpath status"), 130)
    except OSError as error:
        fail(
            Refused("system_error", f"{error}", fix="Mend that (a full disk? a permission?), and try again.")
        )
    except Exception as error:
        if os.environ.get("TOWPATH_DEBUG") and not wants_json():
            raise
        message = f"Towpath itself failed with {type(error).__name__}: {error}"
        fail(TowpathError("internal_error", message, fix="Set TOWPATH_DEBUG=1 for a traceback to report."), 1)
