"""The flows that work from what is stored, and contact no source."""

from pathlib import Path

from flows.runtime.home import Home
from flows.runtime.run import Run
from flows.runtime.tasks import offline_flow
from flows.stages.alert import raise_alerts
from flows.stages.claims import update_claims
from flows.stages.config import checked_config
from flows.stages.forecast import update_forecasts
from flows.stages.index import update_index
from flows.stages.lifecycle import recorded_run
from flows.stages.read import read_archive


@offline_flow("sitcast-forecast")
def forecast(home: Path | None = None, reread: bool = False) -> Run:
    """Applies the settings and corrections, and forecasts. With `reread`, reads every report again."""
    place = Home(home)
    config = checked_config(place)
    with recorded_run(place, "reread" if reread else "forecast") as run:
        read_archive(run, again=reread)
        update_claims(run, config)
        update_index(run)
        update_forecasts(run)
        raise_alerts(run)
    return run
