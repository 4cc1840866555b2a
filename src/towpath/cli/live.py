"""A run's progress on stderr: plain lines, under which a terminal also gets a live table."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import starmap

from towpath.cli.output import printable, progress, wants_json
from towpath.engine.run import Run
from towpath.model.events import RunEvent
from towpath.views import columns, duration, one_line
from towpath.views.story import is_news, line_for

COLOURS = {
    "running": "cyan",
    "waiting": "yellow",
    "blocked": "red",
    "pending": "dim",
    "landed": "green",
    "skipped": "dim",
}
"""In the order in which tasks get a row, when there are too many for the screen."""


@contextmanager
def reporting(run: Run, since: float) -> Iterator[None]:
    """Tells of what was recorded `since` that time, and of all that follows."""
    say = progress

    def tell(event: RunEvent, at: float) -> None:
        if at >= since and is_news(event) and (line := line_for(event, at, run.state)):
            say(line)

    for event, at in run.ledger.open_journal().unread():
        tell(event, at)
    run.ledger.listeners.append(tell)
    if wants_json() or not sys.stderr.isatty():
        yield
        return

    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    board = Board(run, console.height - 4)
    live = Live(
        console=console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
    )

    def say_above(line: str) -> None:
        with suppress(OSError):
            console.print(printable(line))

    def redraw() -> None:
        text = Text("\n", no_wrap=True, overflow="ellipsis").join(starmap(Text, board.lines()))
        if text != live.get_renderable():
            with suppress(OSError):
                live.update(text, refresh=True)

    say, run.tick = say_above, redraw
    live.start()
    try:
        yield
    finally:
        with suppress(OSError):
            live.stop()


class Board:
    def __init__(self, run: Run, rows: int) -> None:
        self.run, self.rows = run, max(3, rows)
        self.began = time.monotonic()
        self.spans: dict[str, tuple[float, float]] = {}

    def lines(self) -> list[tuple[str, str]]:
        """Each with its style. Laying out one of rich's tables would cost more than all else in a wait."""
        state, now = self.run.state, time.monotonic()
        doing: dict[str | None, list[str]] = {}
        for task, activity in self.run.activity.values():
            doing.setdefault(task, []).append(activity)
        rows, styles = [["task", "state", "try", "time", "spent", "now"]], ["bold"]
        if None in doing:
            rows.append(["(run)", "", "", "", "", one_line("; ".join(doing[None]))])
            styles.append("")

        standings = state.standings()
        shown = set(sorted(standings, key=lambda name: list(COLOURS).index(standings[name][0]))[: self.rows])
        for name, (status, reason) in standings.items():
            if status == "running":
                self.spans[name] = self.spans.get(name, (now, now))[0], now
            if name in shown:
                its, span = state.tasks[name], self.spans.get(name)
                words = one_line("; ".join(doing.get(name, ())) or reason or its.task.title)
                taken, spent = (
                    duration(span[1] - span[0]) if span else "",
                    state.accounts.by_task.get(name, ""),
                )
                rows.append([name, status, str(its.attempts or ""), taken, str(spent), words])
                styles.append(COLOURS[status])
        caption = f"{duration(now - self.began)}, {state.accounts.spent} of ${state.ceiling:g}."
        lines = zip(map(printable, columns(rows)), styles, strict=True)
        return [*lines, (f"{caption} Ctrl-C stops it resumably.", "italic")]
