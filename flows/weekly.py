"""The weekly flow: everything that the sources have, through to forecasts and alerts."""

from pathlib import Path
from typing import Literal

from prefect import flow

from flows.events.sources import SiteLeftAlone
from flows.runtime.home import Home
from flows.runtime.run import Run
from flows.stages.alert import raise_alerts
from flows.stages.claims import update_claims
from flows.stages.collect import check_newest_issue
from flows.stages.config import checked_config, sources_to_visit
from flows.stages.fetch import Scope, fetch_sources
from flows.stages.forecast import update_forecasts
from flows.stages.freshness import note_overdue, record_looks, those_due
from flows.stages.index import update_index
from flows.stages.lifecycle import recorded_run
from flows.stages.read import read_archive


@flow(name="sitcast-weekly", persist_result=False)
def weekly(
    home: Path | None = None,
    site: str | None = None,
    only_when_due: bool = False,
    record_as: Literal["run", "demo"] = "run",
    only: list[str] | None = None,
) -> Run:
    """Collects, checks, indexes, forecasts, alerts and publishes.

    Args:
        home: The home folder; by default SITCAST_HOME.
        site: The root of CNCERT's site; by default SITCAST_SITE, or CNCERT's own.
        only_when_due: Leave each source alone unless it is due or has failed.
        record_as: The command that `runs` names. The demo's site has an end, so it is never overdue.
        only: The sources to look at; by default all.
    """
    place = Home(home)
    config = checked_config(place)
    sources = sources_to_visit(place, config, site, only or ())
    with recorded_run(place, record_as) as run:
        if not (sources or config.exists):
            run.record(SiteLeftAlone())
        arrivals = fetch_sources(run, those_due(run, sources) if only_when_due else sources, Scope())
        read_archive(run)
        update_claims(run, config, arrivals)
        update_index(run)
        check_newest_issue(run)
        record_looks(run, arrivals)
        update_forecasts(run)
        note_overdue(run)
        raise_alerts(run)
    return run
