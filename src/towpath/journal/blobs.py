"""Large payloads, whole, in files named by their SHA-256."""

import hashlib
import os
import tempfile
from pathlib import Path


class Blobs:
    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def path(self, name: str) -> Path:
        return self.directory / name

    def read(self, name: str) -> bytes:
        return self.path(name).read_bytes()

    def text(self, name: str) -> str:
        return self.read(name).decode(errors="replace")

    def put(self, content: bytes) -> str:
        name = hashlib.sha256(content).hexdigest()
        if not self.path(name).exists():
            self.directory.mkdir(exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self.directory, prefix=".", delete=False) as aside:
                aside.write(content)
            Path(aside.name).replace(self.path(name))
        return name

    def keep(self, finished: Path) -> str:
        """Take in a file that nothing writes to any more, without copying it."""
        finished.touch()
        with finished.open("rb") as file:
            name = hashlib.file_digest(file, "sha256").hexdigest()
        self.directory.mkdir(exist_ok=True)
        try:
            os.link(finished, self.path(name))
        except FileExistsError:
            self.path(name).touch()
        return name
