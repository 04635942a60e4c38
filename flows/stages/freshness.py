"""Which sources are due, and how each stands once it has been looked at."""

from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from typing import Any

from flows.events.sources import NothingDue, SourceOverdue
from flows.runtime import clock
from flows.runtime.run import Run
from transforms.config.sources import CNCERT, Addressed, Source
from warehouse.queries.sources import record_look, source_failures, source_statuses

# From the last week's Monday to the third day after the next week, the earliest that its issue comes out.
NEXT_ISSUE_DUE = timedelta(days=16)
NEXT_FETCH_DUE = timedelta(hours=20)  # a daily schedule never misses it by a minute


def those_due(run: Run, sources: Sequence[Source]) -> list[Source]:
    with run.home.store.reading() as database:
        statuses = {row["source_name"]: row for row in source_statuses(database, clock.china_today())}
    due = [source for source in sources if _is_due(source, statuses.get(source.name))]
    if sources and not due:
        run.record(NothingDue([source.name for source in sources] == [CNCERT]))
    return due


def record_looks(run: Run, source_names: Collection[str]) -> None:
    """A source's failure is the first failure event that names it, and stands until its next look."""
    named: list[Any] = [event for event in reversed(run.failures) if hasattr(event, "source_name")]
    causes = {event.source_name: event.cause for event in named}
    with run.home.store.reading() as database:
        # The site is due by its calendar, so a visit that changes nothing needs no record.
        is_same = source_failures(database).get(CNCERT) == causes.get(CNCERT)
    if names := [name for name in source_names if name != CNCERT or not is_same]:
        with run.home.store.writing() as database:
            for name in names:
                record_look(database, name, None if name == CNCERT else clock.now(), causes.get(name))


def note_overdue(run: Run) -> None:
    with run.home.store.reading() as database:
        late = [row for row in source_statuses(database, clock.china_today()) if row["state"] == "overdue"]
    run.record(*(SourceOverdue(row["source_name"], row["last_week"], row["expected_by"]) for row in late))
    if late and run.outcome == "nothing_new":
        run.outcome = "overdue"


def _is_due(source: Source, status: Mapping[str, Any] | None) -> bool:
    if not status or status["state"] in ("failed", "empty"):
        return True
    if source.kind == CNCERT:
        return bool(clock.china_today() >= status["last_week"] + NEXT_ISSUE_DUE)
    if isinstance(source, Addressed) and status["fetched_at"]:
        return bool(abs(clock.now() - status["fetched_at"]) >= NEXT_FETCH_DUE)
    return True
