"""The import flow: counts or events from a file that a user gives by hand."""

from pathlib import Path

from flows.runtime.home import Home
from flows.runtime.run import Run
from flows.runtime.tasks import offline_flow
from flows.stages.imports import checked_import, note_history, store_import
from flows.stages.index import update_index
from flows.stages.lifecycle import recorded_run
from transforms.tables.keys import DEFAULT_READING, Reading
from warehouse.store import blank_warehouse


@offline_flow("sitcast-import")
def import_counts(
    file: Path,
    home: Path | None = None,
    index: Path | None = None,
    reading: Reading = DEFAULT_READING,
    name: str | None = None,
) -> Run:
    """Loads a file's counts and updates the indices. A file that cannot be used changes nothing."""
    place = Home(home)
    if not place.store.newest:
        blank_warehouse()
    checked = checked_import(place, file, reading, name, index)
    with recorded_run(place, "import") as run:
        store_import(run, checked)
        update_index(run)
        note_history(run)
    return run
