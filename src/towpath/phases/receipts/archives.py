"""Hold each archive to its manifest, and the manifest to the hash in the dossier."""

from collections.abc import Iterator
from hashlib import sha256

import msgspec

from towpath.model.archive import HOME, MANIFEST, Manifest, Seal
from towpath.phases.receipts import store
from towpath.phases.receipts.source import Source


def faults(source: Source, head: str) -> Iterator[str]:
    for seal in source.dossier.archives:
        for fault in _faults(seal, _files(source, seal, head)):
            yield f"In {seal.folder}, {fault}."


def _faults(seal: Seal, files: dict[str, bytes]) -> Iterator[str]:
    hashes = {name: sha256(content).hexdigest() for name, content in files.items()}
    expected = {MANIFEST: seal.manifest}
    if hashes.get(MANIFEST) == seal.manifest:
        try:
            expected |= msgspec.json.decode(files[MANIFEST], type=Manifest).files
        except (msgspec.DecodeError, UnicodeDecodeError):
            yield "the manifest cannot be read"
        yield from (f"{name} was added" for name in hashes if name not in expected)
    for name in (name for name in expected if hashes.get(name) != expected[name]):
        yield f"{name} {'was altered' if name in hashes else 'is missing'}"


def _files(source: Source, seal: Seal, head: str) -> dict[str, bytes]:
    repo, blobs = source.project.repo, source.project.blobs
    if seal.on_branch:
        return store.read_folder(repo, head, f"{HOME}/{seal.folder}")
    if stored := store.read_folder(repo, store.ref_of(source.dossier.run), seal.folder):
        return stored
    archives = source.ledger.state.archives.values() if source.ledger else ()  # The run has yet to stop.
    files = (pair for archive in archives if archive.seal == seal for pair in archive.files.items())
    return {name: blobs.read(blob) for name, blob in files if blobs.path(blob).exists()}
