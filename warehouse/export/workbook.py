"""Tables as the sheets of an xlsx workbook.

XlsxWriter makes the workbook with its headings and styles. DuckDB writes the rows' XML, which is several
times faster than a call for each cell.
"""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from duckdb import DuckDBPyRelation

from warehouse import WarehouseError

MOST_SHEET_ROWS = 1_048_575
MOST_CELL_CHARACTERS = 32_767
ROWS_AT_A_TIME = 20_000
TIME_FORMATS = {"DATE": "yyyy-mm-dd", "TIMESTAMP": "yyyy-mm-dd hh:mm:ss"}
NUMBERS = ("DOUBLE", "FLOAT", "INTEGER", "BIGINT", "HUGEINT")
NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
END_OF_ROWS = b"</sheetData>"


def write_workbook(tables: dict[str, DuckDBPyRelation], path: Path) -> None:
    headed, styles = _headed_workbook(tables)
    sheets = {
        f"xl/worksheets/sheet{number}.xml": table.set_alias(name)
        for number, (name, table) in enumerate(tables.items(), start=1)
    }
    with ZipFile(headed) as parts, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as workbook:
        for part in parts.namelist():
            with workbook.open(part, "w") as file:
                xml = parts.read(part)
                file.writelines(_with_rows(xml, sheets[part], styles) if part in sheets else [xml])


def _with_rows(sheet: bytes, table: DuckDBPyRelation, styles: dict[str, int]) -> Iterator[bytes]:
    # The size that the sheet states is of its headings alone, and some readers would stop there.
    head, tail = re.sub(rb"<dimension [^>]*>", b"", sheet).split(END_OF_ROWS)
    cells = (_cell(name, str(kind), styles) for name, kind in zip(table.columns, table.types, strict=True))
    rows, written = table.project(f"concat('<row>', {', '.join(cells)}, '</row>')").iter_rows(), 0
    yield head
    while batch := list(islice(rows, ROWS_AT_A_TIME)):
        if (written := written + len(batch)) > MOST_SHEET_ROWS:
            raise WarehouseError(
                f"{table.alias} has more rows than a sheet holds. Export it as csv or parquet."
            )
        yield "".join(row for (row,) in batch).encode()
    yield END_OF_ROWS + tail


def _headed_workbook(tables: dict[str, DuckDBPyRelation]) -> tuple[BytesIO, dict[str, int]]:
    """The workbook without its rows, and the style of each kind of time in it."""
    from xlsxwriter import Workbook

    with Workbook(file := BytesIO(), {"in_memory": True}) as workbook:
        formats = {kind: workbook.add_format({"num_format": form}) for kind, form in TIME_FORMATS.items()}
        bold = workbook.add_format({"bold": True})
        for name, table in tables.items():
            sheet = workbook.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for column, (heading, kind) in enumerate(zip(table.columns, table.types, strict=True)):
                sheet.set_column(column, column, 19, formats.get(str(kind)))
                sheet.write_string(0, column, heading, bold)
    return file, {kind: form.xf_index for kind, form in formats.items()}


def _cell(name: str, kind: str, styles: dict[str, int]) -> str:
    """SQL for a column's cell. Text is an inline string, which no spreadsheet runs."""
    column = f'"{name}"'
    if kind in TIME_FORMATS:
        xml = f"""'<c s="{styles[kind]}"><v>' || (epoch({column}) / 86400 + 25569) || '</v></c>'"""
    elif kind in NUMBERS:
        xml = f"CASE WHEN isfinite({column}) THEN '<c><v>' || {column} || '</v></c>' END"
    elif kind == "BOOLEAN":
        xml = f"""'<c t="b"><v>' || {column}::INTEGER || '</v></c>'"""
    else:
        text = f"regexp_replace(left({column}::VARCHAR, {MOST_CELL_CHARACTERS}), '{NOT_IN_XML}', ' ', 'g')"
        escaped = f"replace(replace(replace({text}, '&', '&amp;'), '<', '&lt;'), '>', '&gt;')"
        xml = f"""'<c t="inlineStr"><is><t xml:space="preserve">' || {escaped} || '</t></is></c>'"""
    return f"coalesce({xml}, '<c/>')"
