"""From the claims in force to checks, counts and indices.

Everything is derived afresh, so the result depends on what the sources say and not on how they arrived.
A step whose inputs and rules are unchanged is skipped.
"""

from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flows.events import Event
from flows.events.index import Change, CorrectionsIdle, CountsChanged, Suspect, SuspectCounts
from flows.runtime import clock
from flows.runtime.run import Run
from flows.runtime.tasks import stage
from flows.stages.panels import as_panel
from models.forecasters.windows import windows_frame
from transforms.counts.corrections import corrections_in
from transforms.counts.judging import Claims, judge, last_ended_week
from transforms.counts.plausibility import SIZE_RULES
from transforms.index.series import calendar_of, weekly_series, with_chains
from transforms.index.situation import Index
from transforms.vocabulary import INDEX_TARGET
from warehouse.database import Database
from warehouse.queries import counts as queries
from warehouse.queries.catalogue import index_definitions

MOST_CHANGES = 1000


@stage
def update_index(run: Run) -> None:
    with run.home.store.reading() as database:
        is_current = not _stale_steps(database, run.home.corrections)
    events: list[Event] = [CountsChanged()]
    if not is_current:
        with run.home.store.writing() as database:
            events = derive(database, run.home.corrections, run.id)
    run.outcome = "nothing_new" if CountsChanged() in events else "new_data"
    # Nobody who asks for a forecast expects new counts.
    run.record(*(event for event in events if run.command != "forecast" or event != CountsChanged()))


def derive(database: Database, corrections: Path, run_id: str) -> list[Event]:
    """Brings an open warehouse's counts and indices up to its claims. The first event is `CountsChanged`."""
    stale = _stale_steps(database, corrections)
    events: list[Event] = (
        _derive_counts(database, corrections, run_id) if "counts" in stale else [CountsChanged()]
    )
    if stale:
        _derive_indices(database)
        queries.store_digests(database, stale)
    return events


def _stale_steps(database: Database, corrections: Path) -> dict[str, str]:
    """Each step whose inputs have changed, with their new digest."""
    claims = queries.claims_digest(database, last_ended_week(clock.now())).encode()
    lines = corrections.read_bytes() if corrections.exists() else b""
    digests = {
        "counts": sha256(_rules() + claims + lines).hexdigest(),
        "indices": queries.indices_digest(database),
    }
    return dict(digests.items() - queries.stored_digests(database).items())


@cache
def _rules() -> bytes:
    """Another version of the rules derives everything again."""
    folders = [files("transforms") / name for name in ("counts", "index")]
    modules = sorted((each for folder in folders for each in folder.iterdir()), key=str)
    return b"".join(each.read_bytes() for each in modules if each.name.endswith(".py"))


def _derive_counts(database: Database, file: Path, run_id: str) -> list[Event]:
    from transforms.counts.suite import validate  # Great Expectations is slow to load

    now, claims, lines = clock.now(), Claims(**queries.claim_tables(database)), None
    last_week, notes = last_ended_week(now), list[Event]()
    if file.exists():
        gone, renames = queries.names_ever_counted(database), queries.earlier_names(database)
        lines, idle = corrections_in(file, claims.series, gone, renames, last_week)
        notes += [CorrectionsIdle(idle)] if idle else []
    judged = judge(claims, lines, last_week, validate)
    series = weekly_series(judged.counts)
    changed = queries.record_counts(database, with_chains(judged.counts, series), run_id, now)
    ratings = judged.ratings.reindex(series.weeks).astype("str")
    database.replace("weeks", calendar_of(series.weeks).assign(official_rating=ratings.array))
    new_checks = queries.record_checks(database, judged.checks)
    return [_summary(changed), *_suspects(new_checks), *notes]


def _suspects(new_checks: list[dict[str, Any]]) -> list[SuspectCounts]:
    codes = {rule.code for rule in SIZE_RULES}
    found = [
        Suspect(check["week_start"], check["indicator"], check["observed"])
        for check in new_checks
        if check["check_name"] in codes
    ]
    return [SuspectCounts(tuple(found))] if found else []


def _summary(changed: pd.DataFrame) -> CountsChanged:
    figures = ["old_value", "value", "old_change_pct", "change_pct"]
    old, new = changed[figures[::2]].to_numpy(float), changed[figures[1::2]].to_numpy(float)
    differs = ~np.isclose(old, new, rtol=0, atol=0, equal_nan=True).all(axis=1)
    is_gone, was_there = changed.is_gone, changed.was_there
    latest = changed[was_there & differs].nlargest(MOST_CHANGES, "week_start")
    changes = (
        Change(week.date(), name, *(None if pd.isna(figure) else figure for figure in rest))
        for week, name, *rest in latest[["week_start", "indicator", *figures]].itertuples(index=False)
    )
    return CountsChanged(
        weeks=changed.week_start[~is_gone].nunique(),
        added=int((~was_there).sum()),
        revised=int((was_there & differs & ~is_gone).sum()),
        withdrawn=int((differs & is_gone).sum()),
        changes=tuple(changes),
    )


def _derive_indices(database: Database) -> None:
    for table in ("index_values", "index_contributions", "windows"):
        database.replace(table, pd.DataFrame())
    series = weekly_series(queries.stored_counts(database, members_only=True))
    if not series.names:
        return
    sources = {name: row["source_name"] for name, row in queries.series_settings(database).items()}
    ratings = queries.stored_ratings(database)
    for target, (name, weights) in index_definitions(database).items():
        index = Index(series, weights, sources)
        situation = index.situation().join(ratings, on="week_start")
        database.append("index_values", situation.assign(index_name=name, target=target))
        database.append("index_contributions", index.contributions().assign(index_name=name, target=target))
        if target == INDEX_TARGET:
            windows = windows_frame(as_panel(series, {target: index}))
            database.append("windows", windows[windows.week_start.isin(situation.week_start)])
