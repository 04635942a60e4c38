"""What befell the run itself."""

from flows.events.lifecycle import AnalystChangesKept, Stopped, WarehouseRecovered
from flows.views import wording


@wording.register
def _(event: Stopped) -> str:
    return event.cause


@wording.register
def _(event: WarehouseRecovered) -> str:
    return (
        "The private warehouse was damaged, and is restored as sitcast last published it. "
        f"The damaged file is kept as {event.damaged_copy}."
    )


@wording.register
def _(event: AnalystChangesKept) -> str:
    return f"Someone had changed an earlier sitcast.duckdb. Their copy is kept in {event.folder}."
