"""What `[guards]` can say, and what a guard answers."""

from typing import Annotated, Any, Literal, get_args

from msgspec import Meta

from towpath.model import Record, Written

Name = Literal["secrets", "sealed", "generated", "manifests", "migrations", "plugins"]
NAMES: tuple[Name, ...] = get_args(Name)

Outcome = Literal["pass", "fail", "incomplete", "not_configured"]
Text = Annotated[str, Meta(min_length=1, max_length=1000)]


class Secrets(Written, frozen=True):
    enabled: bool = True
    exceptions: dict[str, tuple[str, ...]] = {}
    """For a rule's name, the paths at which it does not hold."""


class Sealed(Written, frozen=True):
    paths: tuple[Text, ...] = ()
    text: tuple[Text, ...] = ()
    patterns: tuple[Text, ...] = ()
    local_paths: tuple[Text, ...] = ()
    allow: tuple[Text, ...] = ()
    """If there are any, only these paths may leave."""
    max_bytes: Annotated[int, Meta(ge=1)] | None = None
    exceptions: dict[str, tuple[str, ...]] = {}
    """For an entry as it is written above, or for `max_bytes`, the paths at which it does not hold."""


class Manifest(Written, frozen=True):
    files: Annotated[tuple[Text, ...], Meta(min_length=1)]
    list: Text
    row: Text = "{path}"


class Migrations(Written, frozen=True):
    folders: tuple[Text, ...] = ()
    """Beyond those with a usual name."""
    target: Text | None = None
    """A branch at the remote, if not its default one."""
    pull_requests: bool = True


class Guards(Written, frozen=True):
    secrets: Secrets = Secrets()
    sealed: Sealed = Sealed()
    generated: dict[str, str | tuple[str, ...]] = {}
    """Commands, by name, that must change no file."""
    manifests: dict[str, Manifest] = {}
    migrations: Migrations | None = None
    plugins: dict[str, dict[str, Any]] = {}
    """The settings of each guard that another package adds."""


class GuardFinding(Record, frozen=True, omit_defaults=False):
    """Where a rule is broken. It never holds the text that broke it."""

    rule: str
    commit: str | None = None
    path: str | None = None
    line: int | None = None
    current: bool = True
    """Otherwise it is only in history."""
    blob: str | None = None
    """The object that holds the text: a file's content, or for a message, the commit or the tag."""
    note: str = ""

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line) if part)
        commit = self.commit and f"in {self.commit[:12]} ({'current' if self.current else 'historical'})"
        found = " ".join(filter(None, (self.rule, self.path and f"at {place}", commit)))
        return f"{found}: {self.note}" if self.note else found


class Gap(Record, frozen=True):
    """Something that a guard could not look at."""

    cause: str
    fix: str


class GuardResult(Record, frozen=True, omit_defaults=False):
    name: Name
    result: Outcome
    findings: tuple[GuardFinding, ...] = ()
    gaps: tuple[Gap, ...] = ()
    published: tuple[GuardFinding, ...] = ()
    """Findings in what the destination has already. They are told, and stop nothing."""

    @property
    def stops(self) -> bool:
        return self.result in ("fail", "incomplete")


class GuardReceipt(Record, frozen=True):
    """What `secrets` and `sealed` made of one push."""

    destination: str
    refs: dict[str, str]
    """Each ref at the destination, with the object that it is to name."""
    policy: str
    scanner: str
    results: tuple[GuardResult, ...]

    @property
    def passed(self) -> bool:
        return not any(result.stops for result in self.results)

    @property
    def keys(self) -> tuple[GuardFinding, ...]:
        """The findings that the owner may declare to be test keys."""
        found = (each for result in self.results if result.name == "secrets" for each in result.findings)
        return tuple(finding for finding in found if finding.blob)
