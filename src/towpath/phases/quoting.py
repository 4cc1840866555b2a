"""Find quoted words in their source, so that no citation is taken on trust."""

import re
from collections.abc import Iterable, Iterator, Mapping
from unicodedata import normalize

from towpath.git import Repository
from towpath.model.audit import Cited, Quotation

DENIAL = re.compile(
    r"(?:\b(?:no|not|never|without|avoid|instead of)|n['\u2019]t)(?: \w+){0,2} [`'\"]?\Z", re.I
)


def mentions(text: str, words: str) -> list[bool]:
    """For each use of those whole words, whether it stands. Straight after a denial it does not."""
    phrase = r"\s+".join(map(re.escape, words.split()))
    uses = re.finditer(rf"(?<![^\W_]){phrase}(?![^\W_])", text, re.IGNORECASE) if phrase else ()
    return [not DENIAL.search(text, max(0, use.start() - 60), use.start()) for use in uses]


def affirms(text: str, words: str) -> bool:
    return any(mentions(text, words))


class Sources:
    """The files of one commit, and other texts by name."""

    def __init__(self, repo: Repository, commit: str, others: Mapping[str, str] | None = None) -> None:
        self.repo, self.commit = repo, commit
        self._texts: dict[str, str | None] = dict(others or {})

    def text(self, path: str) -> str | None:
        if path not in self._texts:
            content = self.repo.read(self.commit, path)
            self._texts[path] = None if content is None else content.decode(errors="replace")
        return self._texts[path]

    def line(self, path: str, quote: str) -> int:
        """Where it begins, however it is wrapped or indented. 0 if it is not there."""
        text, words = normalize("NFC", self.text(path) or ""), normalize("NFC", quote).split()
        found = re.search(r"\s+".join(map(re.escape, words)), text) if words else None
        return text.count("\n", 0, found.start()) + 1 if found else 0

    def cite(self, quotation: Quotation) -> Cited:
        return Cited(quotation.path, self.line(quotation.path, quotation.quote), quotation.quote)

    def faults(self, quotations: Iterable[Quotation]) -> Iterator[str]:
        for each in quotations:
            if self.text(each.path) is None:
                yield f"It cites {each.path!r:.200}, which does not exist."
            elif not self.line(each.path, each.quote):
                yield f"The words {each.quote!r:.200} are not in {each.path}."
