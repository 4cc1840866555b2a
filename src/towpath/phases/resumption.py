"""Take a run up again, under the config as the owner now has it."""

from msgspec.structs import replace

from towpath import __version__
from towpath.engine.ledger import Ledger
from towpath.model import digest
from towpath.model.config import Config
from towpath.model.events import RunResumed
from towpath.phases.defaults import commands_in, with_defaults
from towpath.phases.launch import written_config
from towpath.phases.repositories import read_again
from towpath.project.config import differences


def resume(ledger: Ledger, overrides: dict[str, float]) -> None:
    """The caller holds the run's lock."""
    state, written = ledger.state, written_config(ledger.repo)
    old = state.config
    # What was found at the start holds once it is proved.
    found = {name: command for name, command in old.commands.items() if name != "services"}
    new, _ = with_defaults(
        written, lambda: found if state.base else commands_in(ledger.repo, state.started.base)
    )
    new = read_again(ledger, replace(new, agents=new.agents or old.agents))
    unchanged = {
        name: value
        for name, value in ledger.state.overrides.items()
        if getattr(old.limits, name) == getattr(new.limits, name)
    }
    changes = differences(_briefly(old), _briefly(new))
    changes += [f"limits.{name}: now {value:g}" for name, value in overrides.items()]
    with ledger.commanding():
        ledger.record(RunResumed(__version__, new, unchanged | overrides, tuple(changes)))


def _briefly(config: Config) -> Config:
    return replace(
        config, prompts={name: f"version {digest(text)[:8]}" for name, text in config.prompts.items()}
    )
