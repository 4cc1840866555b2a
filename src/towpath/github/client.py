"""One repository on GitHub."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, Self
from urllib.parse import quote, urlencode

from towpath.git import Repository
from towpath.github import records as r
from towpath.github.api import Api, GitHubError, incomplete
from towpath.model.errors import BadInput

NAME = r"(?!\.\.?(?:/|$))[\w.-]+"
REMOTE = re.compile(
    rf"(?:(?:https?|ssh|git)://(?:[^/]*@)?(?P<host>\w[\w.-]*)(?::\d+)?/|(?:[^/:]*@)?(?P<scp>\w[\w.-]*):/?)"
    rf"(?P<name>{NAME}/{NAME}?)(?:\.git)?/?",
    re.ASCII,
)
SHORT = re.compile(rf"(?:(\w[\w.-]*)/)?({NAME}/{NAME})", re.ASCII)
ISSUE = re.compile(rf"https://(\w[\w.-]*)/({NAME}/{NAME})/(?:issues|pull)/(\d+)/?(?:[?#].*)?", re.ASCII)
MOST_FILES = 3000
"""GitHub lists no more than this for one pull request, and does not say when it stops."""

RESULTS: dict[str | None, Any] = {
    **dict.fromkeys((None, "pending"), "pending"),
    **dict.fromkeys(("failure", "error", "timed_out"), "failure"),
    **dict.fromkeys(("neutral", "skipped"), "skipped"),
    "success": "success",
}
AUTO_MERGE = """mutation($input: EnablePullRequestAutoMergeInput!) {
  enablePullRequestAutoMerge(input: $input) { clientMutationId }
}"""
NO_AUTO_MERGE = """mutation($input: DisablePullRequestAutoMergeInput!) {
  disablePullRequestAutoMerge(input: $input) { clientMutationId }
}"""


class GitHub:
    def __init__(self, host: str, name: str, on_call: Callable[[str], object] = str) -> None:
        self.api, self.name, self._path = Api(host, on_call), name, f"repos/{name}"
        self._writers: dict[str, bool] = {}

    @classmethod
    def named(cls, name: str, on_call: Callable[[str], object] = str) -> Self:
        """From [HOST/]OWNER/NAME."""
        if not (found := SHORT.fullmatch(name)):
            raise BadInput("bad_repository", f"{name!r} is not OWNER/NAME.", fix="Write it like `acme/shop`.")
        return cls(found[1] or os.environ.get("GH_HOST") or "github.com", found[2], on_call)

    @classmethod
    def of(cls, repo: Repository, remote: str, on_call: Callable[[str], object] = str) -> Self:
        """The one behind a remote, given by name or URL. As with `gh`, GH_REPO outranks it."""
        if chosen := os.environ.get("GH_REPO"):
            return cls.named(chosen, on_call)
        if not (found := REMOTE.fullmatch(repo.config.get(f"remote.{remote}.url", remote))):
            fix = "Set GH_REPO to OWNER/NAME, if it has another address there. `--ship push` needs no GitHub."
            raise GitHubError("not_github", "The remote is not a repository on GitHub.", fix=fix)
        return cls((found["host"] or found["scp"]).removeprefix("ssh."), found["name"], on_call)

    @classmethod
    def of_issue(cls, url: str) -> Self | None:
        found = ISSUE.fullmatch(url)
        return cls(found[1], found[2]) if found else None

    def facts(self) -> r.RepositoryFacts:
        return self.api.get(self._path, r.RepositoryFacts)

    def find(self) -> r.RepositoryFacts | None:
        with _absent_if(404):
            return self.facts()
        return None

    def create(self, description: str, *, private: bool) -> None:
        owner, name = self.name.split("/")
        place = "user" if self.login().lower() == owner.lower() else f"orgs/{owner}"
        fields = {"name": name, "description": description, "private": private}
        self.api.request("POST", f"{place}/repos", fields)

    def describe(self, description: str) -> None:
        self.api.request("PATCH", self._path, {"description": description})

    def login(self) -> str:
        return self.api.get("user", r.User).login

    def may_write(self, login: str) -> bool:
        if login not in self._writers:
            granted = ""
            with _absent_if(404):
                path = f"{self._path}/collaborators/{quote(login)}/permission"
                granted = self.api.get(path, r.Permission).permission
            self._writers[login] = granted in ("admin", "write")
        return self._writers[login]

    def issue(self, number_or_url: int | str) -> r.Issue:
        """A URL may name another repository."""
        number = str(number_or_url).removeprefix("#")
        if found := ISSUE.fullmatch(number):
            return GitHub(found[1], found[2], self.api.on_call).issue(found[3])
        if not (number.isascii() and number.isdigit()):
            message = f"{number_or_url!r} is neither the number nor the URL of an issue."
            raise BadInput("bad_issue", message, fix="gh issue list")
        path = f"{self._path}/issues/{number}"
        post = self.api.get(path, r.Post)
        posts, comments = self.api.pages(f"{path}/comments", r.Post), tuple[r.Comment, ...]()
        with _absent_if(403):  # Only those who may write can learn who else may.
            comments = tuple(self._of_writers("comment", posts))
        author = post.user.login if post.user else "ghost"
        return r.Issue(
            post.title, post.body or "", post.html_url, author, comments, len(posts) - len(comments)
        )

    def pull_request(self, number: int) -> r.PullRequest:
        return self.api.get(f"{self._path}/pulls/{number}", r.PullRequest)

    def pull_requests_from(self, branch: str) -> list[r.PullRequest]:
        """Open or not, the newest first."""
        query = urlencode({"state": "all", "head": f"{self.name.partition('/')[0]}:{branch}"})
        return self.api.pages(f"{self._path}/pulls?{query}", r.PullRequest)

    def open_pull_request_files(self, but: str | None = None) -> dict[int, list[str]]:
        """By number, the paths that each adds or changes. `but` names a head branch to leave out."""
        ours = {each.number for each in self.pull_requests_from(but)} if but else set()
        found = {}
        for each in self.api.pages(f"{self._path}/pulls?state=open", r.PullRequest):
            if each.number not in ours:
                files = self.api.pages(f"{self._path}/pulls/{each.number}/files", r.File)
                if len(files) >= MOST_FILES:
                    raise incomplete(f"Pull request {each.number} has more files than GitHub will list.")
                found[each.number] = [file.filename for file in files if file.status != "removed"]
        return found

    def open_pull_request(self, branch: str, target: str, title: str, body: str) -> r.PullRequest:
        fields = {"head": branch, "base": target, "title": title, "body": body}
        return self.api.send("POST", f"{self._path}/pulls", fields, r.PullRequest)

    def set_body(self, number: int, body: str) -> None:
        self.api.request("PATCH", f"{self._path}/pulls/{number}", {"body": body})

    def required_checks(self, branch: str) -> set[str]:
        """By branch protection or by a ruleset."""
        name = quote(branch, safe="")
        required = self.api.get(f"{self._path}/branches/{name}", r.Branch).protection.required_status_checks
        names = set(required.contexts if required.enforcement_level != "off" else ())
        with _absent_if(403, 404):  # Not every plan or server has rulesets.
            for rule in self.api.pages(f"{self._path}/rules/branches/{name}", r.Rule):
                names.update(check.context for check in rule.parameters.required_status_checks)
        return names

    def arm_auto_merge(self, pull: r.PullRequest, method: str) -> None:
        given = {
            "pullRequestId": pull.node_id,
            "mergeMethod": method.upper(),
            "expectedHeadOid": pull.head.sha,
        }
        self.api.request("POST", "graphql", {"query": AUTO_MERGE, "variables": {"input": given}})

    def disarm_auto_merge(self, pull: r.PullRequest) -> None:
        given = {"pullRequestId": pull.node_id}
        self.api.request("POST", "graphql", {"query": NO_AUTO_MERGE, "variables": {"input": given}})

    def merge(self, pull: r.PullRequest, method: str) -> None:
        fields = {"sha": pull.head.sha, "merge_method": method}
        self.api.request("PUT", f"{self._path}/pulls/{pull.number}/merge", fields)

    def jobs(self, commit: str) -> list[r.Job]:
        """The latest result of each. An empty list means only that none has reported yet."""
        path, found = f"{self._path}/commits/{commit}", []
        for run in self.api.pages(f"{path}/check-runs?filter=latest", r.CheckRun, "check_runs"):
            detail = "\n".join(filter(None, (run.output.title, run.output.summary, run.output.text)))
            log = run.id if run.app and run.app.slug == "github-actions" else None
            found.append(r.Job(run.name, RESULTS.get(run.conclusion, "stopped"), detail, log))
        for status in self.api.pages(f"{path}/status", r.Status, "statuses"):
            found.append(
                r.Job(status.context, RESULTS.get(status.state, "stopped"), status.description or "")
            )
        return found

    def log_of(self, job: r.Job) -> str:
        """Empty where it has none, or it has expired."""
        if job.log:
            with _absent_if(403, 404, 410):
                _, body = self.api.request("GET", f"{self._path}/actions/jobs/{job.log}/logs")
                return body.decode(errors="replace")
        return ""

    def comments(self, number: int) -> list[r.Comment]:
        """Top-level, inline and in the summary of a review. Only from people with write access."""
        self._writers.clear()  # It may have been taken away since the last look.
        top, inline, reviews = (
            self.api.pages(f"{self._path}/{path}", r.Post)
            for path in (f"issues/{number}/comments", f"pulls/{number}/comments", f"pulls/{number}/reviews")
        )
        standing = (review for review in reviews if review.state not in ("PENDING", "DISMISSED"))
        return [
            *self._of_writers("comment", top),
            *self._of_writers("inline", inline),
            *self._of_writers("review", standing),
        ]

    def reply(self, number: int, thread: int | None, body: str) -> None:
        path = f"pulls/{number}/comments/{thread}/replies" if thread else f"issues/{number}/comments"
        self.api.request("POST", f"{self._path}/{path}", {"body": body})

    def _of_writers(
        self, kind: Literal["comment", "inline", "review"], posts: Iterable[r.Post]
    ) -> Iterator[r.Comment]:
        for post in posts:
            if post.user and post.body and post.body.strip() and self.may_write(post.user.login):
                place = ":".join(str(part) for part in (post.path, post.line) if part)
                thread = (post.in_reply_to_id or post.id) if kind == "inline" else None
                yield r.Comment(kind, post.id, post.user.login, post.body, post.html_url, place, thread)


@contextmanager
def _absent_if(*statuses: int) -> Iterator[None]:
    try:
        yield
    except GitHubError as error:
        if error.status not in statuses or error.is_passing:
            raise
