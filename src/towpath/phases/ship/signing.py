"""Sign what leaves, where the owner's git does. Receipts bind to trees, so they carry over."""

from collections.abc import Sequence

from msgspec.structs import replace

from towpath.engine.ledger import Ledger
from towpath.git import Repository
from towpath.git.program import Git, complaint
from towpath.model.errors import Refused
from towpath.model.events import BranchRebuilt
from towpath.phases.build import history
from towpath.phases.launch import TOWPATH

FACTS = "--format=%T%n%P%n%an%n%ae%n%aI%n%B"


def is_wanted(repo: Repository) -> bool:
    return repo.git.line("config", "--type=bool", "--default=false", "commit.gpgsign") == "true"


def sign_branch(ledger: Ledger) -> None:
    """What is published stays as it is."""
    repo, state = ledger.repo, ledger.state
    if not is_wanted(repo):
        return
    before, published = list(state.entries), history.published(state)
    entries, renamed = list(published), dict[str, str]()
    for entry in before[len(published) :]:
        if renamed or not (entry.is_owners or _is_signed(repo, entry.commit)):
            renamed[entry.commit] = _signed(repo, entry.commit, renamed)
        entries.append(replace(entry, commit=renamed.get(entry.commit, entry.commit)))
    with ledger.exclusive():
        if renamed and state.entries == before:
            ledger.record(BranchRebuilt(tuple(entries), "its commits were signed"))


def commit(repo: Repository, tree: str, parents: Sequence[str], message: str) -> str:
    made = repo.commit(tree, parents, message, repo.identity() or TOWPATH)
    return _signed(repo, made, {}) if is_wanted(repo) else made


def tag(repo: Repository, name: str, target: str, message: str) -> str:
    """An annotated tag's object. Its ref is left to arrive with a fetch, once the remote has taken it."""
    ref = f"refs/tags/{name}"
    existing = repo.git.line("for-each-ref", "--format=%(objectname) %(contents:subject)", ref)
    if existing and existing.partition(" ")[2] != message:  # Else we were killed before deleting it.
        fix = f"Delete yours with `git tag -d {name}`, or choose another version."
        raise Refused("tag_exists", f"You have a tag {name} already.", fix=fix)
    _as_owner(repo, {}, "tag", "--force", "--message", message, "--", name, target)
    made = repo.git.line("rev-parse", ref)
    repo.delete_ref(ref)
    return made


def _is_signed(repo: Repository, commit: str) -> bool:
    return b"\ngpgsig" in repo.git("cat-file", "commit", commit).partition(b"\n\n")[0]


def _signed(repo: Repository, commit: str, renamed: dict[str, str]) -> str:
    facts = repo.git.line("rev-list", "-1", "--no-commit-header", FACTS, commit, "--")
    tree, parents, name, email, date, message = facts.split("\n", 5)
    options = [word for parent in parents.split() for word in ("-p", renamed.get(parent, parent))]
    author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": date}
    return _as_owner(repo, author, "commit-tree", "--gpg-sign", *options, "-m", message, tree)


def _as_owner(repo: Repository, variables: dict[str, str], *args: str) -> str:
    owner = repo.identity() or TOWPATH
    committer = {"GIT_COMMITTER_NAME": owner.name, "GIT_COMMITTER_EMAIL": owner.email}
    done = Git(repo.root, variables=variables | committer).run(*args, ok=range(256))
    if done.returncode:
        fix = "Unlock your key, so that `git commit -S` needs no prompt; then give the command again."
        raise Refused("signing_failed", f"git {args[0]} failed: {complaint(done)}", fix=fix)
    return done.stdout.decode().strip()
