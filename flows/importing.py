"""The import flow: counts from a user's CSV or xlsx file."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from flows import FlowError
from flows.runtime.home import Home
from flows.runtime.run import Run
from flows.runtime.tasks import offline_flow
from flows.stages.forecast import stored_panel
from flows.stages.index import update_index
from flows.stages.lifecycle import recorded_run
from flows.stages.origin import check_index, check_origin, index_weights, set_index, set_origin
from models import TooLittleHistory
from models.forecasters.default.needs import forecastable
from models.forecasters.interface import INDEX_TARGET
from transforms.tables.counts import ImportedCounts, read_counts
from transforms.tables.index_file import read_index
from transforms.vocabulary import CNCERT_INDEX_NAME, CNCERT_WEIGHTS
from warehouse.database import Database
from warehouse.files import replacing

CELL_KEY = ["week_start", "indicator"]


@dataclass(frozen=True)
class _Files:
    counts: ImportedCounts
    index: tuple[str, dict[str, float]] | None


@offline_flow("sitcast-import")
def import_counts(
    file: Path, home: Path | None = None, index: Path | None = None, encoding: str | None = None
) -> Run:
    """Loads a file's counts and updates the index. A file that cannot be used changes nothing."""
    place = Home(home)
    files = _Files(read_counts(file, encoding), read_index(index) if index else None)
    _check(files, file, place)
    with recorded_run(place, "import") as run:
        with place.store.writing() as database:
            set_origin(database, "imported")
            _store_cells(database, _with_source(files.counts.counts, file, place))
            database.upsert("imported_ratings", files.counts.ratings, ["week_start"])
            _choose_index(database, files, run)
        update_index(run)
        if ignored := files.counts.ignored_columns:
            run.findings.append(f"Columns that are not counts were left out: {', '.join(ignored)}.")
        _say_if_too_little(run)
    return run


def _check(files: _Files, file: Path, home: Home) -> None:
    names = set(files.counts.counts.indicator)
    if "simulated" in (*names, *map(str.lower, files.counts.ignored_columns)):
        raise FlowError(
            f"{file.name} has a `simulated` column: it comes from a sample home, and is not imported."
        )
    if INDEX_TARGET in names:
        raise FlowError(
            f"{file.name} has a series named {INDEX_TARGET}, which is the index's name. Rename it."
        )
    if home.store.newest:
        with home.store.reading() as database:
            check_origin(database, "imported")
            if files.index:
                check_index(database, files.index[1])
            names |= set(database.frame("SELECT DISTINCT indicator FROM counts").indicator)
    if files.index and (absent := sorted(set(files.index[1]) - names)):
        raise FlowError(
            f"The index names {', '.join(absent)}, but the series are {', '.join(sorted(names))}. "
            "Nothing was stored. Mend the names or, if there are several files, give --index with the last."
        )


def _with_source(cells: pd.DataFrame, file: Path, home: Home) -> pd.DataFrame:
    """Keeps a copy of the file, and gives each cell its name, checksum and row."""
    data = file.read_bytes()
    sha256 = hashlib.sha256(data).hexdigest()
    copy = home.table_file(sha256, file.name)
    copy.parent.mkdir(exist_ok=True)
    with replacing(copy) as partial:
        partial.write_bytes(data)
    return cells.rename(columns={"row": "page", "text": "matched_text"}).assign(
        address=file.name, sha256=sha256
    )


def _store_cells(database: Database, cells: pd.DataFrame) -> None:
    """A figure replaces an earlier one only if it differs. An empty cell erases nothing."""
    figures = ["value", "change_pct"]
    stored = database.frame("FROM imported_cells").astype({"indicator": "str"})
    old = cells[CELL_KEY].merge(stored, how="left", indicator=True).set_index(cells.index)
    keeps_count = cells.value.isna() & old.value.notna()
    is_news = (cells[figures].notna() & (cells[figures] != old[figures])).any(axis=1) | (
        old._merge == "left_only"
    )
    merged = pd.concat(
        [
            cells[is_news & ~keeps_count].fillna({"change_pct": old.change_pct}),
            old.loc[is_news & keeps_count, cells.columns].assign(
                change_pct=cells.change_pct[is_news & keeps_count]
            ),
        ]
    )
    database.upsert("imported_cells", merged, CELL_KEY)


def _choose_index(database: Database, files: _Files, run: Run) -> None:
    names = set(files.counts.counts.indicator)
    if files.index:
        set_index(database, *files.index)
    elif not index_weights(database) and names & set(CNCERT_WEIGHTS):
        set_index(database, CNCERT_INDEX_NAME, CNCERT_WEIGHTS)
    if not (weights := index_weights(database)):
        run.findings.append("These are not CNCERT's indicators, so there is no index. Give one with --index.")
    elif outside := sorted(names - set(weights)):
        run.findings.append(f"Stored, but not part of the index: {', '.join(outside)}.")


def _say_if_too_little(run: Run) -> None:
    with run.home.store.reading() as database:
        panel = stored_panel(database)
    try:
        forecastable(panel)
    except TooLittleHistory as shortage:
        run.findings.append(f"The counts are stored, but are too little to train on. {shortage}")
    else:
        run.findings.append("Next: `sitcast forecast`.")
