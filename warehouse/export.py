"""Tables and queries as CSV, Parquet and xlsx. Text stays text in a spreadsheet."""

import csv
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import duckdb
from duckdb import DuckDBPyRelation

from warehouse import WarehouseError
from warehouse.database import Database
from warehouse.files import replacing
from warehouse.schema import TABLES, VIEWS

if TYPE_CHECKING:
    import pandas as pd

FORMATS = ("csv", "parquet", "xlsx")
NIXTLA = "forecasts_nixtla"
USUAL_TABLES = (
    "situation",
    "counts",
    "contributions",
    "forecasts",
    NIXTLA,
    "latest_forecast",
    "metrics",
    "checks",
)
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
MOST_SHEET_ROWS = 1_048_575


def export(database: Database, names: list[str], target: Path, form: str) -> list[Path]:
    """`target` is one file if it ends in the format's suffix, and otherwise a folder."""
    tables = {name: _labelled(database, name) for name in names}
    is_file = target.suffix.lower() == f".{form}"
    if is_file and form != "xlsx" and len(tables) > 1:
        raise WarehouseError(f"A {form} file holds one table. Name one table, or give a folder to --out.")
    (target.parent if is_file else target).mkdir(parents=True, exist_ok=True)
    if form == "xlsx":
        workbook = target if is_file else target / "sitcast.xlsx"
        with replacing(workbook) as partial:
            _write_workbook(tables, partial)
        return [workbook]
    paths = [target if is_file else target / f"{name}.{form}" for name in tables]
    for path, table in zip(paths, tables.values(), strict=True):
        with replacing(path) as partial:
            if form == "parquet":
                table.write_parquet(str(partial))
            else:
                # Excel needs the byte-order mark to read Chinese.
                with partial.open("w", encoding="utf-8-sig", newline="") as file:
                    write_csv(table, file)
    return paths


def write_frame(frame: "pd.DataFrame", path: Path) -> None:
    """One frame as a CSV file. Times that are all midnight are written as dates."""
    words = frame.select_dtypes(["str", "object"])
    escaped = {
        name: words[name].map({text: as_text(text) for text in words[name].unique()}) for name in words
    }
    with replacing(path) as partial:
        frame.assign(**escaped).to_csv(partial, index=False)


def write_csv(table: DuckDBPyRelation, file: TextIO) -> None:
    writer = csv.writer(file)
    writer.writerow(map(as_text, table.columns))
    writer.writerows(map(as_text, row) for row in table.iter_rows())


def as_text(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS) else cell


def _labelled(database: Database, name: str) -> DuckDBPyRelation:
    """A sample home's rows say that they are simulated, wherever they end up."""
    if name not in (*TABLES, *VIEWS, NIXTLA):
        raise WarehouseError(
            f"There is no table {name!r}. Choose from: {', '.join(sorted([*TABLES, *VIEWS, NIXTLA]))}."
        )
    table = _nixtla(database) if name == NIXTLA else database.connection.sql(f"FROM {name}")
    is_simulated = database.value("SELECT simulated FROM status")
    return (
        table.project("*, true AS simulated") if is_simulated and "simulated" not in table.columns else table
    )


def _nixtla(database: Database) -> DuckDBPyRelation:
    """A row per series, cutoff and week, with `y` and a column per model and band, as in cross_validation."""
    models = database.rows("SELECT DISTINCT model_id FROM forecast_versions ORDER BY 1")
    bands = {"median": ""} | {
        f"{end}_{width}": f"-{end[:2]}-{width}" for end in ("low", "high") for width in (50, 80, 95)
    }
    # Where a week was forecast both live and in a backtest, the live one is given.
    columns = "".join(
        f", arg_max({band}, kind) FILTER (model_id = {duckdb.ConstantExpression(row['model_id'])}) "
        f'AS "{row["model_id"]}{suffix}"'
        for row in models
        for band, suffix in bands.items()
    )
    return database.connection.sql(
        f"SELECT target AS unique_id, target_end_date AS ds, reference_date AS cutoff, "
        f"any_value(outcome) FILTER (NOT crosses_break) AS y{columns} "
        "FROM forecast_outcomes GROUP BY 1, 2, 3 ORDER BY 1, 3, 2"
    )


def _write_workbook(tables: dict[str, DuckDBPyRelation], path: Path) -> None:
    from xlsxwriter import Workbook

    for name, table in tables.items():
        if len(table) > MOST_SHEET_ROWS:
            raise WarehouseError(f"{name} has more rows than a sheet holds. Export it as csv or parquet.")
    options = {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with path.open("wb") as file, Workbook(file, options) as workbook:
        styles = {"DATE": "yyyy-mm-dd", "TIMESTAMP": "yyyy-mm-dd hh:mm:ss"}
        formats = {kind: workbook.add_format({"num_format": style}) for kind, style in styles.items()}
        for name, table in tables.items():
            sheet = workbook.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(table.columns) - 1, 19)
            sheet.write_row(0, 0, table.columns, workbook.add_format({"bold": True}))
            kinds = [formats.get(str(kind)) for kind in table.types]
            for number, row in enumerate(table.iter_rows(), start=1):
                for column, cell in enumerate(row):
                    if isinstance(cell, str | list):  # `write` would still make a formula of {=...}
                        sheet.write_string(number, column, str(cell))
                    elif cell is not None:
                        sheet.write(number, column, cell, kinds[column])
