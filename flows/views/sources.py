"""What came of following the sources, of imports and of taking them back."""

from collections.abc import Sequence

from flows.events import sources as events
from flows.views import wording
from flows.views.terminal import counted

HELD_BACK = {
    "not_over": "not over when the file came",
    "maybe_partial": "which the file may not cover whole. If it does, give --through DATE or `through`",
    "empty_row": "dated, but with no figures",
}


@wording.register
def _(event: events.SourceFailed) -> str:
    return f"{event.source_name} failed: {event.cause.rstrip('.')}. What it gave before is kept."


@wording.register
def _(event: events.DeliveryTaken) -> str:
    which = f"Import {event.number}" if event.is_import else f"{event.source_name}, delivery {event.number}"
    span = f"{counted(event.row_count, 'row')}, from {event.first_day} to {event.last_day}"
    lines = [f"{which}: {event.address}, {span}.", *event.notes]
    if event.ignored_columns:
        lines.append(f"Columns that are not counts were left out: {listed(event.ignored_columns)}.")
    return "\n".join(lines)


@wording.register
def _(event: events.ImportRepeated) -> str:
    return f"This is import {event.number} again."


@wording.register
def _(event: events.DeliveryUndone) -> str:
    which = f"import {event.number}" if event.is_import else f"{event.source_name}'s delivery {event.number}"
    return f"Took back {which}, {event.address}."


@wording.register
def _(event: events.WeeksHeldBack) -> str:
    weeks = listed([str(week) for week in event.weeks])
    noun = "weeks" if len(event.weeks) > 1 else "week"
    return f"Held back from {event.source_name}: the {noun} of {weeks}, {HELD_BACK[event.reason]}."


@wording.register
def _(event: events.HistoryToCome) -> str:
    weeks = counted(event.weeks, "earlier week")
    return f"{event.source_name} has {weeks} to come. Each run gets more, and `sitcast backfill` all."


@wording.register
def _(event: events.SourceReadAgain) -> str:
    refused = f"; {event.refused} refused" if event.refused else ""
    return f"{event.source_name} has other keys. Read {counted(event.files, 'archived file')} again{refused}."


@wording.register
def _(event: events.SourceSetAside) -> str:
    return f"sitcast.toml no longer names {event.source_name}. Its files stay in the archive, unused."


@wording.register
def _(event: events.SourceOverdue) -> str:
    return (
        f"{event.source_name} is overdue: the week after that of {event.last_week} "
        f"was expected by {event.expected_by}."
    )


@wording.register
def _(event: events.NothingDue) -> str:
    return f"No {'issue' if event.is_cncert_alone else 'source'} is due yet."


@wording.register
def _(event: events.SiteLeftAlone) -> str:
    return "This home holds imports, so no site was contacted. `sitcast init` adds sources."


@wording.register
def _(event: events.SeriesRenamed) -> str:
    return f"{event.old} is now {event.new}, with its history."


@wording.register
def _(event: events.IndexDefined) -> str:
    if event.had_other_weights:
        return (
            f"The index {event.target} is now “{event.name}”, with other weights. Its history follows them."
        )
    return f"The index {event.target} is “{event.name}”."


@wording.register
def _(event: events.IndexLacksSeries) -> str:
    return f"The index “{event.name}” has no counts yet of {listed(event.series)}."


@wording.register
def _(event: events.OutsideTheIndex) -> str:
    if event.has_index:
        return f"Stored, but not part of an index: {listed(event.series)}."
    return (
        "These are not CNCERT's indicators, so there is no index. Give one with --index or in sitcast.toml."
    )


@wording.register
def _(event: events.ImportStored) -> str:
    if event.shortage:
        return f"The counts are stored, but are too little to train on. {event.shortage}"
    return "Next: `sitcast forecast`."


@wording.register
def _(event: events.Checked) -> str:
    return f"{event.outcome:<8}{event.name:<12} {event.message}".replace("\n", "\n" + " " * 21)


@wording.register
def _(event: events.BundleSaved) -> str:
    return (
        f"\nFor a bug report, {event.path} holds the versions and what the site sent, and nothing of yours."
    )


def listed(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
