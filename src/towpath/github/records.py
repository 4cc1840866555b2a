"""What we read of GitHub's answers. Fields have the API's names where they come straight from it."""

from typing import Any, Literal

from towpath.model import Record


class User(Record, frozen=True):
    login: str


class RepositoryFacts(Record, frozen=True):
    id: int
    full_name: str
    private: bool
    default_branch: str
    html_url: str
    clone_url: str
    description: str | None = None
    allow_auto_merge: bool = False
    allow_merge_commit: bool = True
    allow_squash_merge: bool = True


class Side(Record, frozen=True):
    ref: str
    sha: str


class PullRequest(Record, frozen=True):
    number: int
    node_id: str
    html_url: str
    state: Literal["open", "closed"]
    head: Side
    base: Side
    body: str | None = None
    merged_at: str | None = None
    merge_commit_sha: str | None = None
    """Until it is merged, this names only a trial merge."""
    auto_merge: dict[str, Any] | None = None
    mergeable_state: str = "unknown"


class File(Record, frozen=True):
    filename: str
    status: str


class Output(Record, frozen=True):
    title: str | None = None
    summary: str | None = None
    text: str | None = None


class App(Record, frozen=True):
    slug: str = ""


class CheckRun(Record, frozen=True):
    id: int
    name: str
    conclusion: str | None = None
    output: Output = Output()
    app: App | None = None


class Status(Record, frozen=True):
    id: int
    context: str
    state: str
    description: str | None = None


class Job(Record, frozen=True):
    """A check run or a commit status, on one commit."""

    name: str
    result: Literal["pending", "success", "failure", "skipped", "stopped"]
    detail: str = ""
    log: int | None = None
    """The id of the Actions job that holds its log."""


class Context(Record, frozen=True):
    context: str


class RuleParameters(Record, frozen=True):
    required_status_checks: tuple[Context, ...] = ()


class Rule(Record, frozen=True):
    parameters: RuleParameters = RuleParameters()


class RequiredChecks(Record, frozen=True):
    enforcement_level: str = "everyone"
    contexts: tuple[str, ...] = ()


class Protection(Record, frozen=True):
    required_status_checks: RequiredChecks = RequiredChecks()


class Branch(Record, frozen=True):
    protection: Protection = Protection()


class Permission(Record, frozen=True):
    permission: str


class Post(Record, frozen=True):
    """An issue, a comment of either kind, or a review."""

    id: int
    user: User | None
    html_url: str
    body: str | None = None
    title: str = ""
    state: str = ""
    path: str | None = None
    line: int | None = None
    in_reply_to_id: int | None = None


class Comment(Record, frozen=True):
    kind: Literal["comment", "inline", "review"]
    id: int
    author: str
    body: str
    url: str
    place: str = ""
    """The path and line of an inline comment."""
    thread: int | None = None
    """The inline comment that began its thread."""


class Issue(Record, frozen=True):
    title: str
    body: str
    url: str
    author: str
    comments: tuple[Comment, ...]
    """Only those of people with write access."""
    left_out: int = 0
