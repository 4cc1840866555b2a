"""The files through which one turn goes to the host, and comes back."""

from pathlib import Path

from towpath.model.host import Submission
from towpath.workspaces.disk import load


class Tray:
    def __init__(self, job_directory: Path) -> None:
        self.offer = job_directory / "offer.json"
        self.taken = job_directory / "taken"
        self.answer = job_directory / "answer.json"

    @property
    def is_open(self) -> bool:
        return self.offer.exists() and not self.answer.exists()

    @property
    def submission(self) -> Submission | None:
        return load(self.answer, Submission)
