"""What a plan says of the world, held against a commit before any reviewer is paid."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, pairwise

from towpath.git import Repository
from towpath.phases.plan_review.outline import Outline, Passage
from towpath.phases.plan_review.scope import URL
from towpath.phases.quoting import Sources

MOST_IN_A_SENTENCE = 20
NUMBER = r"\d{1,15}(?:[.,]\d{1,15}){0,5}"
UNIT = (
    r"%|(?:per ?cent|usd|eur|gbp|dollars?|euros?|cents?|(?:nano|micro|milli)?seconds?|[nuµm]s"
    r"|secs?|minutes?|mins?|hours?|hrs?|days?|weeks?|months?|years?"
    r"|[kmgtp]i?b|(?:kilo|mega|giga|tera)?bytes?|rps|qps|req/s"
    r"|(?:(?:api|model|llm|http) )?(?:calls|requests|queries|tokens))\b"
)
FIGURE = re.compile(
    rf"(?i)[$€£] ?{NUMBER}[km]?|(?<![\w.,#])(?<![a-z][/-])"
    rf"(?!(?:4[01]\d|50[1-4]|19\d0|20\d0)s\b|\d\.\d+\.\d)"
    rf"{NUMBER}(?:(?:[km]| million)?\+?[\s-]?(?:{UNIT})| ?[sh](?![\w/'-]))"
)
LABEL = re.compile(
    r"(?i)\b(version|python|node|exit|code|status|http|step|phase|task|line|port|id|pep|rfc)\s$"
)
TAG = re.compile(r"(?i)\[(?:estimated|target|fixture)(?::[^\]]{0,300})?\]|\[measured:([^\]]{0,300})\]")
HASH = re.compile(r"(?i)(?:(?:at|in|commit|sha)\s+)*[0-9a-f]{7,64}")
PATH = r"(?<![\w./~@-])(?:[\w.-]{1,100}/){0,30}[\w.-]{0,100}\.[A-Za-z]\w{0,7}"
CITATION = re.compile(rf"({PATH}|\b(?:Makefile|Dockerfile)):(\d{{1,9}})(?:-(\d{{1,9}}))?\b")
FILE = rf"[`\[]?({PATH})(?![\w(/-]|\.\w)[`\]]?"
EXISTS = [
    re.compile(rf"\]\(({PATH})[#)]"),
    re.compile(
        rf"(?i)\b(?:existing|current)(?: (?:file|module|script|helper|code|tests?)s?)?(?: in)?:?\s{FILE}"
    ),
    re.compile(rf"(?i){FILE}\s(?:\(exist(?:s|ing)\)|(?:which\s)?(?:exists|already|currently)\b)"),
    re.compile(
        rf"(?i)\b(?:(?:is|are|already|currently|as)\s(?:defined|implemented|found)|lives?)\sin\s{FILE}"
    ),
]
SUPPOSING = re.compile(r"(?i)\b(if|whether|when|once|until|unless|will|would|should|must|no|not)\b")
SOURCE_FILE = re.compile(
    r"(?i).*/.*|.+\.(py|[cm]?[jt]sx?|go|rs|java|rb|[ch]|cpp|cs|php|sh|sql|css|html|md|txt|toml|ya?ml|json|csv)"
)
RULE = r"(?:rules?|thresholds?|criteri(?:on|a)|hypothesis|bar)"
WRITTEN_FIRST = re.compile(
    rf"(?i)\bpre-?registered\b|(?:\b{RULE}\b[^.]{{0,60}}\b(?:written|fixed|set|decided|agreed)|\b(?:wrote|fixed|agreed)\b[^.]{{0,40}}\b{RULE})"
    r"\s(?:down\s)?(?:first|before|beforehand|in\sadvance|up\sfront)\b"
)
STATED = re.compile(rf"(?i)[*_]*(?:[\w-]+ ){{0,2}}{RULE}\b[*_]*(?::|$)[*_]*")
SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?]\s+(?=[A-Z])")
CODE = re.compile(r"`([^`]{1,500})`")


@dataclass(frozen=True, order=True)
class Doubt:
    line: int
    what: str
    sentence: str
    """What a deviation excuses, wherever it moves to."""


class Reality:
    def __init__(self, outline: Outline, repo: Repository, commit: str) -> None:
        self.outline, self.sources = outline, Sources(repo, commit)

    def doubts(self) -> list[Doubt]:
        found = set()
        for passage in (each for each in self.outline.passages if each.kind != "code"):
            text = URL.sub(_blank, passage.text)
            is_row = " | " in text
            ends = [] if is_row else [end.end() for end in SENTENCE_END.finditer(text)]
            for start, end in pairwise([0, *ends, len(text)]):
                sentence = text[start:end]
                faults = chain(self._figures(sentence), self._files(sentence), self._rules(sentence, passage))
                for match, what in islice(faults, MOST_IN_A_SENTENCE):
                    line = self.outline.line_of(passage, start + match.start(), match[0])
                    found.add(Doubt(line, " ".join(what.split()), " ".join(sentence.split())[:300]))
        return sorted(found)

    def _figures(self, sentence: str) -> Iterator[tuple[re.Match[str], str]]:
        prose = CODE.sub(lambda span: span[0] if _is_amount(span[1]) else _blank(span), sentence)
        figures = [
            f for f in FIGURE.finditer(prose) if not LABEL.search(prose[max(0, f.start() - 10) : f.start()])
        ]
        if figures and (flaw := self._unsupported(sentence)):
            yield from ((figure, f'"{figure[0]}" {flaw}') for figure in figures)

    def _unsupported(self, sentence: str) -> str | None:
        citations = list(CITATION.finditer(sentence))
        if any(map(self._resolves, citations)):
            return None
        for tag in TAG.finditer(sentence):
            source = tag[1] and tag[1].strip(" `")
            if source is None or (source and not HASH.fullmatch(source) and not CITATION.search(source)):
                return None
        if citations:
            return f"cites {citations[0][0]}, which does not resolve"
        if any(not word.isdigit() and HASH.fullmatch(word) for word in re.findall(r"\w+", sentence)):
            return "has only a commit hash, which is no receipt"
        return "has no receipt and no tag"

    def _files(self, sentence: str) -> Iterator[tuple[re.Match[str], str]]:
        claims = (claim for pattern in EXISTS for claim in pattern.finditer(sentence))
        stated = [c for c in claims if not SUPPOSING.search(sentence[max(0, c.start() - 60) : c.start()])]
        for claim in (*stated, *CITATION.finditer(sentence)):
            if SOURCE_FILE.fullmatch(claim[1]) and not self._named(claim[1]):
                yield claim, f"{claim[1]} is said to exist, and is not in the commit"

    def _rules(self, sentence: str, passage: Passage) -> Iterator[tuple[re.Match[str], str]]:
        if claim := WRITTEN_FIRST.search(sentence):
            _, colon, rest = sentence[claim.end() :].partition(":")
            is_introduced = colon and not rest.strip() and passage is not self.outline.passages[-1]
            if not (is_introduced or len(rest.split()) > 2 or self._states_a_rule):
                yield claim, "a rule is said to have been written first, and the plan does not contain it"

    @cached_property
    def _states_a_rule(self) -> bool:
        """Words after `Rule:`, or under a heading that names one."""
        for passage, following in pairwise([*self.outline.passages, None]):
            if passage and (label := STATED.match(passage.text)):
                below = following.text if following and following.kind != "heading" else ""
                words = passage.text[label.end() :].strip() or below
                if len(words.split()) > 2 and not WRITTEN_FIRST.search(words):
                    return True
        return False

    def _resolves(self, citation: re.Match[str]) -> bool:
        first, last = int(citation[2]), int(citation[3] or citation[2])
        texts = (self.sources.text(path) or "" for path in self._named(citation[1])[:20])
        return any(0 < first <= last <= len(text.splitlines()) for text in texts)

    def _named(self, path: str) -> list[str]:
        """People write the end of a path as often as the whole of it."""
        tail = "/" + re.sub(r"^(\.\.?/)+", "", path)
        return [each for each in self._by_name.get(tail.rpartition("/")[2], ()) if f"/{each}".endswith(tail)]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        files: dict[str, list[str]] = {}
        for path in self.sources.repo.files(self.sources.commit):
            files.setdefault(path.rpartition("/")[2], []).append(path)
        return files


def _is_amount(code: str) -> bool:
    """Backticks do not hide a figure, but `$1` is the shell's."""
    return bool(FIGURE.fullmatch(code)) and not re.fullmatch(r"\$\d", code)


def _blank(match: re.Match[str]) -> str:
    return re.sub(r"\S", " ", match[0])
