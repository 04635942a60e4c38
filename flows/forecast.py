"""The flows that work from what is stored, without the site."""

from pathlib import Path

from flows.runtime.home import Home
from flows.runtime.run import Run
from flows.runtime.tasks import offline_flow
from flows.stages.collect import read_archive
from flows.stages.forecast import update_forecasts
from flows.stages.index import update_index
from flows.stages.lifecycle import recorded_run


@offline_flow("sitcast-forecast")
def forecast(home: Path | None = None, reread: bool = False) -> Run:
    """Applies the corrections file, adapts and forecasts. With `reread`, reads the whole archive again."""
    with recorded_run(Home(home), "reread" if reread else "forecast") as run:
        read_archive(run, again=reread)
        update_index(run)
        update_forecasts(run)
    return run
