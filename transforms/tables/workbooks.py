"""The sheets of an xlsx workbook, with each cell as the text that it means."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime, time
from functools import partial
from typing import Any
from xml.etree.ElementTree import ParseError

from transforms import InputError
from transforms.tables.files import MAX_BYTES, File, check_size
from transforms.tables.grid import MAX_COLUMNS, Grid, Row, true_number
from transforms.tables.headers import plain
from transforms.tables.keys import did_you_mean

UNCALCULATED = "=(no saved result)"
MAX_SHEET_ROWS = 1_048_576
_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, ValueError, IndexError, OSError, ParseError)
_NO_RESULT = rb"</f>(?:<v ?/>|<v>%b</v>)?</c>"


def sheet_grids(file: File, wanted: str | None) -> list[Grid]:
    import openpyxl  # a third of a second that CSV files need not wait for

    check_size(file.name, file.size)
    data = io.BytesIO(file.path.read_bytes())
    try:
        archive = zipfile.ZipFile(data)
        if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
            raise InputError(
                f"{file.name} unpacks to over {MAX_BYTES // 10**6} MB, the limit. Save it as CSV."
            )
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(data, read_only=True, data_only=True)
    except _DAMAGE as error:
        raise _damaged(file.name) from error
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if wanted and not (sheets := [sheet for sheet in book.worksheets if plain(sheet.title) == plain(wanted)]):
        raise InputError(f"{file.name} has no sheet {wanted!r}.{did_you_mean(wanted, book.sheetnames)}")
    return [
        Grid(partial(_sheet_rows, file.name, archive, sheet), "row", sheet.title, epoch=book.epoch)
        for sheet in sheets
    ]


def _sheet_rows(name: str, archive: zipfile.ZipFile, sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some writers state a wrong size, which would cut the table short
    try:
        uncalculated = _uncalculated(archive, sheet._worksheet_path)
        for number, cells in enumerate(sheet.iter_rows(), start=1):
            if number > MAX_SHEET_ROWS:
                raise _damaged(name)
            yield (
                number,
                [
                    UNCALCULATED
                    if uncalculated and getattr(cell, "coordinate", "") in uncalculated
                    else _cell_text(cell)
                    for cell in cells[: MAX_COLUMNS + 1]
                ],
            )
    except _DAMAGE as error:
        raise _damaged(name) from error


def _uncalculated(archive: zipfile.ZipFile, part: str) -> set[str]:
    """Formulas that no spreadsheet has worked out. Programs save them with no result, or with a 0."""
    stale = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    xml, found = archive.read(part), set()
    for formula in re.finditer(_NO_RESULT % (b"0?" if stale else b""), xml):
        cell = xml[xml.rfind(b"<c ", 0, formula.start()) : formula.start()]
        if b't="str"' not in cell and (place := re.search(rb' r="(\w+)"', cell)):
            found.add(place[1].decode())
    return found


def _damaged(name: str) -> InputError:
    return InputError(f"{name} is not a readable .xlsx workbook. Save it again as .xlsx or CSV.")


def _cell_text(cell: Any) -> str:
    """What the cell means. A number shown as 12.3% holds 0.123, and one shown as 18.4万 may hold 18.4."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if type(value) not in (int, float):
        return str(value)
    shown_as, unit = cell.number_format or "", ""
    if "%" in shown_as:
        value, unit = value if re.search(r'"%"|\\%', shown_as) else value * 100, "%"
    elif re.match(r'(#,##)?0(\.[0#]+)?\s*["\\]?万', shown_as):
        unit = "万"
    return true_number(f"{value:.15g}") + unit
