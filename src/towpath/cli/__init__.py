"""The `towpath` command. Each door parses, calls and renders, and loads only when it is used."""

import os
import pkgutil
import sys
from typing import NoReturn

import click

from towpath import __version__
from towpath.cli.output import fail, wants_json
from towpath.model.errors import BadInput, Refused, TowpathError

SECTIONS = {
    "Start": {"demo": "demo", "init": "init", "run": "driving", "resume": "driving", "cancel": "driving"},
    "Team": dict.fromkeys(("team", "message"), "team"),
    "Plan": {"plan": "planning"},
    "Read": dict.fromkeys(("status", "log", "cost", "why", "runs"), "reading") | {"serve": "serving"},
    "Prove": dict.fromkeys(("verify", "report", "review"), "proving"),
    "Ship": dict.fromkeys(("ship", "watch", "new"), "shipping"),
    "Look into": {"ask": "asking", "audit": "auditing"},
    "Keep": {"guard": "guard", "gc": "gc", "doctor": "doctor", "upgrade": "upgrade"},
    "Steer": {"ratify": "ratify"}
    | dict.fromkeys(("answer", "tell", "retry", "skip", "undo", "policy", "facts"), "steering")
    | {"abandon": "abandon"},
}
MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()}


class Doors(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in MODULES else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name, _load(name).get_short_help_str(70)) for name in names])


def _load(name: str) -> click.Command:
    command: click.Command = pkgutil.resolve_name(f"{__name__}.{MODULES[name]}:{name}")
    return command


@click.group(cls=Doors, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="towpath %(version)s")
def towpath() -> None:
    """Drive coding agents from a goal to a checked and reviewed branch."""


def main() -> NoReturn:
    """The one place where an error becomes a message and an exit status."""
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
