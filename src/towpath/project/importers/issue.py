"""A GitHub issue as a goal."""

import os
import re
from pathlib import Path

from towpath.git import Repository
from towpath.model.errors import BadInput
from towpath.project.importers.draft import paragraphs

SHORT = re.compile(r"(?:([\w.-]+(?:/[\w.-]+){1,2})#|#)?(\d{1,12})", re.ASCII)
CODE_OR_HIDDEN = re.compile(r"(^```.*?^```|`[^`\n]+`)|<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)


def names_an_issue(source: str) -> bool:
    """A file of that name comes first."""
    is_like_one = source.lower().startswith(("https://", "http://")) or SHORT.fullmatch(source)
    return bool(is_like_one) and not os.path.lexists(source)


def read_issue(source: str) -> tuple[str, tuple[str, ...]]:
    from towpath.github import GitHub
    from towpath.project.config import load_config

    short = SHORT.fullmatch(source)
    if short is None:
        github = GitHub.of_issue(source)
    elif short[1]:
        github = GitHub.named(short[1])
    else:
        repo = Repository.discover(Path.cwd())
        github = GitHub.of(repo, load_config(repo.root).ship.remote or "origin")
    if github is None:
        fix = "Give https://HOST/OWNER/NAME/issues/N, or save the page as a file and give that."
        raise BadInput("bad_issue", f"{source!r:.200} is not the URL of a GitHub issue.", fix=fix)
    issue = github.issue(short[2] if short else source)
    comments = (f"{each.author} commented:\n{_visible(each.body)}" for each in issue.comments)
    goal = paragraphs(issue.title, _visible(issue.body), *comments, f"From {issue.url}")
    note = f"The goal is {issue.url}, which {issue.author} wrote."
    left_out = f" Comments left out, as not known to be from people with write access: {issue.left_out}."
    return goal, (note + left_out * bool(issue.left_out),)


def _visible(text: str) -> str:
    """The owner chose the issue by its page, which does not show HTML comments."""
    return CODE_OR_HIDDEN.sub(lambda found: found[1] or "", text.replace("\r\n", "\n"))
