"""The undo flow: a delivery is taken back, with all that followed from it."""

from pathlib import Path

from flows.runtime.home import Home
from flows.runtime.run import Run
from flows.runtime.tasks import offline_flow
from flows.stages.alert import raise_alerts
from flows.stages.index import update_index
from flows.stages.lifecycle import recorded_run
from flows.stages.undo import chosen_delivery, was_forecast, withdraw
from transforms.config.file import read_config


@offline_flow("sitcast-undo")
def undo(home: Path | None = None, number: int | None = None, source: str | None = None) -> Run:
    """Takes back the last import or the one of that number; with `source`, a delivery of that source."""
    place = Home(home)
    config = read_config(place.settings_file)
    chosen_delivery(place, number, source)  # a wrong number changes nothing
    with recorded_run(place, "undo") as run:
        if withdraw(run, config, chosen_delivery(place, number, source)).content == "readings":
            from flows.stages.assess.derive import reassess

            reassess(run)
        else:
            update_index(run)
            if was_forecast(place):
                from flows.stages.forecast import update_forecasts

                update_forecasts(run)
                raise_alerts(run)
    return run
