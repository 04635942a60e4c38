"""The flows that work from what is stored, without the site."""

from pathlib import Path

from prefect import flow

from flows.home import Home
from flows.runs import Run, recorded_run
from flows.stages.collecting import read_archive
from flows.stages.forecasting import update_forecasts
from flows.stages.indexing import update_index


@flow(name="sitcast-forecast", persist_result=False)
def forecast(home: Path | None = None, reread: bool = False) -> Run:
    """Applies the corrections file, adapts and forecasts. With `reread`, reads the whole archive again."""
    with recorded_run(Home(home), "reread" if reread else "forecast") as run:
        read_archive(run, again=reread)
        update_index(run)
        update_forecasts(run)
    return run
