"""The backfill flow: past years from the site, or saved reports from a folder."""

from pathlib import Path

from prefect import flow

from flows.runtime.home import Home
from flows.runtime.run import Run
from flows.stages.collect import download, read_archive, take_folder
from flows.stages.forecast import update_forecasts
from flows.stages.index import update_index
from flows.stages.lifecycle import recorded_run
from transforms.vocabulary import FIRST_YEAR, LAST_PAPER_YEAR


@flow(name="sitcast-backfill", persist_result=False)
def backfill(
    home: Path | None = None,
    site: str | None = None,
    first_year: int = FIRST_YEAR,
    last_year: int = LAST_PAPER_YEAR,
    folder: Path | None = None,
    forecast: bool = True,
) -> Run:
    """Fetches those years, or takes every report under `folder`; then checks, indexes and forecasts."""
    with recorded_run(Home(home), "backfill") as run:
        if folder:
            read_archive(run, take_folder(run, folder))
        else:
            download(run, site or run.settings.site, first_year, last_year, thorough=True)
            read_archive(run)
        update_index(run)
        if forecast:
            update_forecasts(run)
    return run
