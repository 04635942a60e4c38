"""Tables as CSV, Parquet and xlsx. Text stays text in a spreadsheet."""

from pathlib import Path

import duckdb
from duckdb import DuckDBPyRelation

from warehouse import WarehouseError
from warehouse.database import Database, literal
from warehouse.export.text import write_csv
from warehouse.export.workbook import write_workbook
from warehouse.files import replacing
from warehouse.queries.home import is_simulated
from warehouse.schema import TABLES, VIEWS

FORMATS = ("csv", "parquet", "xlsx")
NIXTLA = "forecasts_nixtla"
USUAL_TABLES = (
    "situation",
    "counts",
    "contributions",
    "forecasts",
    NIXTLA,
    "latest_forecast",
    "forecast_totals",
    "latest_totals",
    "metrics",
    "checks",
)


def export(database: Database, names: list[str], target: Path, form: str) -> list[Path]:
    """`target` is one file if it ends in the format's suffix, and otherwise a folder."""
    tables = {name: _labelled(database, name) for name in names}
    is_file = target.suffix.lower() == f".{form}"
    if is_file and form != "xlsx" and len(tables) > 1:
        raise WarehouseError(f"A {form} file holds one table. Name one table, or give a folder to --out.")
    try:
        (target.parent if is_file else target).mkdir(parents=True, exist_ok=True)
        if form == "xlsx":
            workbook = target if is_file else target / "sitcast.xlsx"
            with replacing(workbook) as partial:
                write_workbook(tables, partial)
            return [workbook]
        paths = [target if is_file else target / f"{name}.{form}" for name in tables]
        for path, table in zip(paths, tables.values(), strict=True):
            with replacing(path) as partial:
                _write_table(table, partial, form)
    except (OSError, duckdb.IOException) as error:
        cause = getattr(error, "strerror", None) or str(error).rpartition(": ")[2]
        raise WarehouseError(f"Cannot write {target}: {cause}. No file was left half written.") from error
    return paths


def _write_table(table: DuckDBPyRelation, path: Path, form: str) -> None:
    if form == "parquet":
        table.write_parquet(str(path), use_tmp_file=False)
    else:
        with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark to read Chinese
            write_csv(table, file)


def _labelled(database: Database, name: str) -> DuckDBPyRelation:
    """A sample home's rows say that they are simulated, wherever they end up."""
    if name not in (*TABLES, *VIEWS, NIXTLA):
        raise WarehouseError(
            f"There is no table {name!r}. Choose from: {', '.join(sorted([*TABLES, *VIEWS, NIXTLA]))}."
        )
    table = _nixtla(database) if name == NIXTLA else database.connection.sql(f"FROM {name}")
    needs_label = is_simulated(database) and "simulated" not in table.columns
    return table.project("*, true AS simulated") if needs_label else table


def _nixtla(database: Database) -> DuckDBPyRelation:
    """As cross_validation gives it: a row per series, cutoff and known week, and columns for each model."""
    models = [
        row["model_id"] for row in database.rows("SELECT DISTINCT model_id FROM forecast_outcomes ORDER BY 1")
    ]
    suffixes = {"median": ""} | {
        f"{end}_{width}": f"-{end[:2]}-{width}" for end in ("low", "high") for width in (50, 80, 95)
    }
    # Where a week was forecast both live and in a backtest, the live one is given.
    columns = "".join(
        f', arg_max({band}, kind) FILTER (model_id = {literal(model)}) AS "{model}{suffix}"'
        for model in models
        for band, suffix in suffixes.items()
    )
    return database.connection.sql(
        "SELECT target AS unique_id, target_end_date::TIMESTAMP AS ds, reference_date::TIMESTAMP AS cutoff, "
        f"any_value(outcome) AS y{columns} FROM forecast_outcomes "
        "WHERE outcome IS NOT NULL AND NOT crosses_break GROUP BY 1, 2, 3 ORDER BY 1, 3, 2"
    )
