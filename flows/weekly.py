"""The weekly flow: everything missing from the site, through to forecasts and alerts."""

from datetime import date, timedelta
from pathlib import Path
from typing import Literal

from prefect import flow

from flows import FlowError
from flows.runtime import clock
from flows.runtime.home import Home
from flows.runtime.run import Run
from flows.stages.alert import raise_data_alerts, raise_overdue_alert
from flows.stages.collect import download, read_archive
from flows.stages.forecast import update_forecasts
from flows.stages.index import update_index
from flows.stages.lifecycle import recorded_run
from transforms.vocabulary import FIRST_YEAR

# From the last week's Monday to the third day after the next week, the earliest that its issue comes out.
NEXT_ISSUE_DUE = timedelta(days=16)


@flow(name="sitcast-weekly", persist_result=False)
def weekly(
    home: Path | None = None,
    site: str | None = None,
    only_when_due: bool = False,
    record_as: Literal["run", "demo"] = "run",
) -> Run:
    """Collects, checks, indexes, forecasts, alerts and publishes.

    Args:
        home: The home folder; by default SITCAST_HOME.
        site: The site's root; by default SITCAST_SITE, or CNCERT's.
        only_when_due: Leave the site alone unless an issue is due or the last run failed.
        record_as: The command that `runs` names. The demo's site has an end, so it is never overdue.
    """
    with recorded_run(Home(home), record_as) as run:
        if only_when_due and not _is_due(run):
            run.outcome, run.findings = "nothing_new", ["No issue is due yet."]
            return run
        missed = download(run, site or run.settings.site, FIRST_YEAR, date.max.year, thorough=False)
        read_archive(run)
        update_index(run)
        update_forecasts(run)
        _raise_alerts(run, is_listed=bool(missed))
        if missed:
            raise FlowError(
                f"{missed.year} no. {missed.issue} is listed, but could not be had. {missed.message}"
            )
    return run


def _is_due(run: Run) -> bool:
    today = clock.china_today()
    with run.home.store.reading() as database:
        status = database.row("FROM status_on(?)", today)
    return status["state"] != "current" or today >= status["last_week"] + NEXT_ISSUE_DUE


def _raise_alerts(run: Run, *, is_listed: bool) -> None:
    today = clock.china_today()
    with run.home.store.writing() as database:
        raise_data_alerts(database, run)
        status = database.row("FROM status_on(?)", today)
        if run.outcome == "nothing_new" and not is_listed and today > (status["next_issue_by"] or date.max):
            run.outcome = "overdue"
            raise_overdue_alert(database, run, status)
