"""Where a run's time went: its turns and checks on one axis, with the long pauses cut out."""

from collections import defaultdict
from collections.abc import Collection

from msgspec.structs import replace

from towpath.model import Record
from towpath.model.dossier import Span

LONGEST_PAUSE = 60
MOST_LANES = 16
"""With more tasks than this, they share a lane for the agents and one for the checks."""
MOST_SLIVERS = 200


class Lane(Record, frozen=True):
    """One task's spans, or with no task the run's, in rows of turns and then of checks. None overlaps."""

    task: str | None
    rows: tuple[tuple[Span, ...], ...]


class Timeline(Record, frozen=True):
    seconds: float
    paused: float
    """What was cut out."""
    lanes: tuple[Lane, ...]
    totals: dict[str, float]
    """The time of each role, and of the checks. What ran side by side counts twice."""


def timeline_of(spans: Collection[Span]) -> Timeline:
    end, paused = 0.0, 0.0
    lanes: dict[str | None, list[list[Span]]] = defaultdict(list)
    totals: dict[str, float] = defaultdict(float)
    is_crowded = len({span.task for span in spans} - {None}) > MOST_LANES
    for recorded in sorted(spans, key=lambda span: span.start):
        if (pause := recorded.start - paused - end) > LONGEST_PAUSE:
            paused += pause
        span = replace(recorded, start=recorded.start - paused)
        end = max(end, span.start + span.seconds)
        totals["checks" if span.kind == "check" else span.name] += span.seconds
        rows = lanes[{"turn": "agents", "check": "checks"}[span.kind] if is_crowded else span.task]
        alike = (row for row in rows if row[0].kind == span.kind)
        if row := next((row for row in alike if row[-1].start + row[-1].seconds <= span.start), None):
            row.append(span)
        else:
            rows.append([span])
    grain = end / MOST_SLIVERS if is_crowded else 0
    packed = tuple(
        Lane(
            task, tuple(_visible(row, grain) for row in sorted(rows, key=lambda row: row[0].kind == "check"))
        )
        for task, rows in lanes.items()
    )
    return Timeline(end, paused, packed, dict(totals))


def _visible(row: list[Span], grain: float) -> tuple[Span, ...]:
    """A span is drawn at least a grain wide, which hides those that end within it."""
    shown = row[:1]
    for span in row[1:]:
        if span.start + span.seconds >= shown[-1].start + grain:
            shown.append(span)
    return tuple(shown)
