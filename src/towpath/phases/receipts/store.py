"""A dossier in git: a commit under its receipts ref, with `dossier.json`, `outputs/` and `archive/`."""

import hashlib
import io
import time
from collections.abc import Iterable

import msgspec

from towpath.engine.ledger import Ledger
from towpath.git import Repository
from towpath.git.program import split
from towpath.model import Record
from towpath.model.dossier import FORMAT, Dossier
from towpath.model.errors import Failed, Refused
from towpath.views.dossier import dossier_of

DOSSIER = "dossier.json"
FETCH = "git fetch origin '+refs/towpath/*/receipts:refs/towpath/*/receipts'"


class Versioned(Record, frozen=True):
    format: int


def ref_of(run: str) -> str:
    return f"refs/towpath/{run}/receipts"


def stored_runs(repo: Repository) -> list[str]:
    """Oldest first."""
    refs = repo.git.line("for-each-ref", "--sort=committerdate", "--format=%(refname)", ref_of("*"))
    return [ref.split("/")[2] for ref in refs.split()]


def keep(ledger: Ledger, unstopped: str = "unfinished") -> None:
    for line in ledger.lines:
        if line.state.tasks and not line.state.started.under_review:
            save(line, dossier_of(line, unstopped))


def save(ledger: Ledger, dossier: Dossier) -> None:
    """Each version is a child of the last, so that pushing it again needs no force."""
    repo, blobs, ref = ledger.repo, ledger.project.blobs, ref_of(dossier.run)
    held, text = _listing(repo, ref), msgspec.json.format(msgspec.json.encode(dossier), indent=1)
    paths = {f"outputs/{name}": name for name in sorted(dossier.outputs)}
    for archive in ledger.state.archives.values():
        if archive.seal in dossier.archives and not archive.seal.on_branch:
            paths |= {f"{archive.seal.folder}/{name}": blob for name, blob in archive.files.items()}
    new = [path for path, name in paths.items() if path not in held and blobs.path(name).exists()]
    if not new and held.get(DOSSIER) == _blob_id(repo, text):
        return
    stream = [
        f"commit {ref}\ncommitter Towpath <towpath@towpath.invalid> {int(time.time())} +0000\n".encode(),
        _data(f"Receipts of run {ledger.id}\n".encode()),
        f"from {ref}^0\n".encode() if held else b"",
        *(f"D {path}\n".encode() for path in held if path.startswith("outputs/") and path not in paths),
        _file(DOSSIER, text),
        *(_file(path, blobs.read(paths[path])) for path in new),
        b"done\n",
    ]
    repo.await_ref(ref)
    repo.git("fast-import", "--quiet", "--done", input=b"".join(stream))


def load(repo: Repository, run: str) -> Dossier:
    text = read(repo, run, [DOSSIER]).get(DOSSIER, b"")
    try:
        if (found := msgspec.json.decode(text, type=Versioned).format) > FORMAT:
            message = f"The record of run {run} has format {found}, and this Towpath reads up to {FORMAT}."
            raise Refused("record_too_new", message, fix="Install the newer Towpath that wrote it.")
        return msgspec.json.decode(text, type=Dossier)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Failed(
            "record_unusable", f"{ref_of(run)} holds no usable record: {error}.", fix=FETCH
        ) from error


def read(repo: Repository, run: str, paths: Iterable[str]) -> dict[str, bytes]:
    """Those of these files that the run's ref holds."""
    return _contents(repo, _listing(repo, ref_of(run)), paths)


def read_folder(repo: Repository, commit: str, folder: str) -> dict[str, bytes]:
    held = _listing(repo, f"{commit}:{folder}")
    return _contents(repo, held, held)


def _contents(repo: Repository, held: dict[str, str], paths: Iterable[str]) -> dict[str, bytes]:
    wanted = [path for path in paths if path in held]
    batch = io.BytesIO(
        repo.git("cat-file", "--batch", input="".join(f"{held[p]}\n" for p in wanted).encode())
    )
    contents = {}
    for path in wanted:
        if (size := batch.readline().split()[-1]).isdigit():  # Otherwise it is the word "missing".
            contents[path] = batch.read(int(size))
            batch.readline()
    return contents


def _listing(repo: Repository, tree: str) -> dict[str, str]:
    """The id of each file. There is none if the tree does not exist."""
    listed = repo.git.run("ls-tree", "-r", "-z", tree, ok=(0, 128)).stdout
    entries = (entry.partition("\t") for entry in split(listed))
    return {path: facts.split()[2] for facts, _, path in entries}


def _blob_id(repo: Repository, content: bytes) -> str:
    return hashlib.new(repo.object_format, b"blob %d\0%b" % (len(content), content)).hexdigest()


def _file(path: str, content: bytes) -> bytes:
    return f"M 100644 inline {path}\n".encode() + _data(content)


def _data(content: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(content), content)
