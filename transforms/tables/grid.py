"""A CSV file or a workbook as rows of text, each under the number that its user sees beside it."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from datetime import datetime, time
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

from transforms import InputError

MAX_BYTES = 200_000_000
MAX_CELLS = 20_000_000
MAX_COLUMNS = 2_000
SEPARATORS = (",", ";", "\t", "|")

Row = tuple[int, list[str]]


class Grid(NamedTuple):
    """One way to see a file as rows: one sheet of a workbook, or text split at one separator."""

    rows: Callable[[], Iterator[Row]]
    sheet: str | None = None
    separator: str | None = None


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > MAX_BYTES:
        raise InputError(f"{path.name} is over the limit of {MAX_BYTES // 10**6} MB. Split it.")
    return data


def grids_of(path: Path, encoding: str | None) -> list[Grid]:
    data = read_bytes(path)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path.name} is an old .xls or has a password. Save it as plain .xlsx or CSV.")
    if data.startswith(b"%PDF"):
        raise InputError(f"{path.name} is a PDF, not a table. Reports are read by `backfill --folder`.")
    if data.startswith(b"PK\x03\x04"):
        return _sheets(path.name, data)
    text = _decode(path.name, data, encoding)
    return [Grid(partial(_lines, path.name, text, mark), separator=mark) for mark in SEPARATORS]


def _decode(name: str, data: bytes, encoding: str | None) -> str:
    try:
        return data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except LookupError as error:
        raise InputError(f"--encoding {encoding} is no known encoding. Try gb18030 or utf-16.") from error
    except UnicodeError as error:
        raise InputError(
            f"{name} is not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its encoding with "
            "--encoding: gb18030 for a CSV from Chinese Windows, utf-16 for Excel's Unicode text."
        ) from error


def _lines(name: str, text: str, separator: str) -> Iterator[Row]:
    # The added line is read as an empty row unless an open quote has swallowed the rest of the file.
    lines = chain(io.StringIO(text, newline=""), ["\n"])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = began = 1
    try:
        for cells in reader:
            yield line, cells
            began, line = line, reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: {error}. Look for a quote that is never closed.") from error
    if cells:
        raise InputError(f"{name}, line {began}: a quote is opened and never closed.")


def _sheets(name: str, data: bytes) -> list[Grid]:
    import openpyxl  # a third of a second that CSV files need not wait for

    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_BYTES:
            raise InputError(f"{name} unpacks to over {MAX_BYTES // 10**6} MB, the limit. Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, ValueError, OSError, ParseError) as error:
        raise _damaged(name) from error
    shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return [Grid(partial(_sheet_rows, name, sheet), sheet=sheet.title) for sheet in shown]


def _sheet_rows(name: str, sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some writers state a wrong size, which would cut the table short
    try:
        for number, cells in enumerate(sheet.iter_rows(), start=1):
            yield number, [_cell_text(cell) for cell in cells[: MAX_COLUMNS + 1]]
    except (zipfile.BadZipFile, ValueError, IndexError, ParseError) as error:
        raise _damaged(name) from error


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
    # A fourth decimal marks a true number as one, where the text 1.234 could mean 1234.
    return re.sub(r"(\.\d{3})$", r"\g<1>0", f"{value:.15g}") + unit
