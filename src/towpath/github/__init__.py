"""GitHub, through the `gh` program and the login that its owner gave it."""

from towpath.github.api import Api, GitHubError
from towpath.github.client import GitHub
from towpath.github.records import Comment, Issue, Job, PullRequest, RepositoryFacts

__all__ = ["Api", "Comment", "GitHub", "GitHubError", "Issue", "Job", "PullRequest", "RepositoryFacts"]
