"""The backfill flow: the past years of every source, or saved reports from a folder."""

from pathlib import Path

from prefect import flow

from flows.runtime.home import Home
from flows.runtime.run import Run
from flows.stages.alert import raise_alerts
from flows.stages.claims import update_claims
from flows.stages.collect import take_folder
from flows.stages.config import checked_config, sources_to_visit
from flows.stages.fetch import Scope, fetch_sources
from flows.stages.forecast import update_forecasts
from flows.stages.freshness import record_looks
from flows.stages.index import update_index
from flows.stages.lifecycle import recorded_run
from flows.stages.read import read_archive
from transforms.vocabulary import FIRST_YEAR, LAST_PAPER_YEAR


@flow(name="sitcast-backfill", persist_result=False)
def backfill(
    home: Path | None = None,
    site: str | None = None,
    first_year: int = FIRST_YEAR,
    last_year: int = LAST_PAPER_YEAR,
    folder: Path | None = None,
    forecast: bool = True,
    only: list[str] | None = None,
) -> Run:
    """Fetches those years, or takes every report under `folder`; then checks, indexes and forecasts."""
    place = Home(home)
    config = checked_config(place)
    sources = [] if folder else sources_to_visit(place, config, site, only or (), wants_history=True)
    with recorded_run(place, "backfill") as run:
        arrivals = fetch_sources(run, sources, Scope((first_year, last_year), most_requests=None))
        read_archive(run, take_folder(run, folder) if folder else {})
        update_claims(run, config, arrivals)
        update_index(run)
        record_looks(run, arrivals)
        if forecast:
            update_forecasts(run)
            raise_alerts(run)
    return run
