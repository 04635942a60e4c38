"""Words for what deriving the counts found."""

from flows.events.index import CorrectionsIdle, CountsChanged, SuspectCounts
from flows.views import wording
from flows.views.terminal import counted

MOST_LINES = 12


def change_lines(event: CountsChanged, most: int | None = None) -> list[str]:
    """Old beside new."""
    lines = [
        f"  {change.indicator}, week of {change.week_start}: "
        f"{_figures(change.old, change.old_pct)} -> {_figures(change.new, change.new_pct)}"
        for change in event.changes[:most]
    ]
    return lines + _more(event.revised + event.withdrawn - len(lines), "count_versions")


@wording.register
def _changed(event: CountsChanged) -> str:
    revised = f", with {event.revised:,} revised" if event.revised else ""
    sentences = [f"Stored figures for {counted(event.weeks, 'week')}{revised}."] if event.weeks else []
    if event.withdrawn:
        sentences.append(f"Withdrew {counted(event.withdrawn, 'count')}.")
    return "\n".join([" ".join(sentences) or "Nothing new.", *change_lines(event, MOST_LINES)])


@wording.register
def _suspect(event: SuspectCounts) -> str:
    lines = [
        f"  {each.indicator}, week of {each.week_start}: {each.observed}"
        for each in event.suspects[:MOST_LINES]
    ]
    heading = "Kept, but far from the usual size. If wrong, `sitcast undo` or corrections.csv mends it:"
    return "\n".join([heading, *lines, *_more(len(event.suspects) - len(lines), "checks")])


@wording.register
def _idle(event: CorrectionsIdle) -> str:
    return (
        f"No source gives {', '.join(event.indicators)} now, so those lines of corrections.csv are not used."
    )


def _figures(count: float | None, change_pct: float | None) -> str:
    number = "" if count is None else f"{count:,.12g}"
    change = "" if change_pct is None else f"{change_pct:+g}%"
    return f"{number} ({change})" if number and change else number or change or "unknown"


def _more(number: int, table: str) -> list[str]:
    return [f"  and {number:,} more, in `{table}`"] if number > 0 else []
