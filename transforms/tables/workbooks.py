"""The sheets of an xlsx workbook, with each cell as the text that it means.

calamine reads a sheet some thirty times as fast as openpyxl, but sees no number format and no formula, and
holds the whole rectangle in memory. So it gets only the sheets for which none of that matters.
"""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from functools import cached_property
from typing import Any
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

from transforms import InputError
from transforms.tables.files import MAX_BYTES, File, check_size
from transforms.tables.grid import MAX_CELLS, MAX_COLUMNS, Grid, Row, too_many_cells, true_number
from transforms.tables.headers import plain
from transforms.tables.keys import did_you_mean

UNCALCULATED = "=(no saved result)"
MAX_SHEET_ROWS = 1_048_576
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    KeyError,
    ValueError,
    IndexError,
    OSError,
    ParseError,
    CalamineError,
)
_NO_RESULT = rb"</f>(?:<v ?/>|<v>%b</v>)?</c>"
_CELL_ROW = re.compile(rb'<c r="[A-Z]+(\d+)"')
_SHOWS_A_UNIT = re.compile(r'formatCode="[^"]*(%|万|&#)|<xf [^>]*numFmtId="(9|10)"'.encode())


def sheet_grids(file: File, wanted: str | None) -> list[Grid]:
    check_size(file.name, file.size)
    data = file.path.read_bytes()
    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_BYTES:
            raise InputError(
                f"{file.name} unpacks to over {MAX_BYTES // 10**6} MB, the limit. Save it as CSV."
            )
        import openpyxl  # a third of a second that CSV files need not wait for

        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except _DAMAGE as error:
        raise _damaged(file.name) from error
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if wanted and not (sheets := [sheet for sheet in book.worksheets if plain(sheet.title) == plain(wanted)]):
        raise InputError(f"{file.name} has no sheet {wanted!r}.{did_you_mean(wanted, book.sheetnames)}")
    return [
        Grid(_Sheet(file.name, data, sheet).rows, "row", sheet.title, epoch=book.epoch) for sheet in sheets
    ]


class _Sheet:
    def __init__(self, name: str, data: bytes, sheet: Any) -> None:
        self.name, self.data, self.sheet = name, data, sheet
        self.archive = zipfile.ZipFile(io.BytesIO(data))

    def rows(self) -> Iterator[Row]:
        try:
            uncalculated, quick = self._survey
            yield from _quick_rows(quick) if quick else self._full_rows(uncalculated)
        except _DAMAGE as error:
            raise _damaged(self.name) from error

    @cached_property
    def _survey(self) -> tuple[set[str], CalamineSheet | None]:
        """The formulas without a result, and calamine's reading if that will do."""
        xml = self.archive.read(self.sheet._worksheet_path)
        if xml.count(b"<c") > MAX_CELLS:
            raise too_many_cells(self.name)
        uncalculated = _uncalculated(xml, stale=b'fullCalcOnLoad="1"' in self._part("xl/workbook.xml"))
        if uncalculated or _SHOWS_A_UNIT.search(self._part("xl/styles.xml")) or not self._is_compact(xml):
            return uncalculated, None
        book = CalamineWorkbook.from_filelike(io.BytesIO(self.data))
        return uncalculated, book.get_sheet_by_name(self.sheet.title, load_merged_cells=False)

    def _part(self, name: str) -> bytes:
        return self.archive.read(name) if name in self.archive.namelist() else b""

    def _is_compact(self, xml: bytes) -> bool:
        """Whether its rectangle, with a copy of the text in each cell that shares it, is of modest size."""
        from openpyxl.utils import column_index_from_string

        last = _CELL_ROW.match(xml, xml.rfind(b"<c ", 0, xml.rfind(b"</c>")))
        letters = {found[1] for found in re.finditer(rb'<c r="([A-Z]{2,})', xml)}
        columns = max((column_index_from_string(column.decode()) for column in letters), default=26)
        lengths = [len(text) for text in self.sheet._shared_strings]
        shared = sum(lengths[int(found[1])] for found in re.finditer(rb't="s"[^>]*><v>(\d+)', xml))
        return bool(last and int(last[1]) * columns <= MAX_CELLS and shared <= MAX_BYTES)

    def _full_rows(self, uncalculated: set[str]) -> Iterator[Row]:
        self.sheet.reset_dimensions()  # some writers state a wrong size, which would cut the table short
        for number, cells in enumerate(self.sheet.iter_rows(), start=1):
            if number > MAX_SHEET_ROWS:
                raise _damaged(self.name)
            yield number, list(_shown(cells[: MAX_COLUMNS + 1], uncalculated))


def _quick_rows(sheet: CalamineSheet) -> Iterator[Row]:
    rows: Iterator[Any] = sheet.iter_rows(preserve_errors=True)
    for number, values in enumerate(rows, start=1):
        yield number, [value if type(value) is str else _text(value) for value in values[: MAX_COLUMNS + 1]]


def _shown(cells: Iterable[Any], uncalculated: set[str]) -> Iterator[str]:
    for cell in cells:
        if uncalculated and getattr(cell, "coordinate", "") in uncalculated:
            yield UNCALCULATED
        else:
            yield "" if cell.value is None else _text(cell.value, cell.number_format or "")


def _uncalculated(xml: bytes, stale: bool) -> set[str]:
    """Programs save a formula with no result, or with a 0 and a mark on the workbook that it is `stale`."""
    found = set()
    for formula in re.finditer(_NO_RESULT % (b"0?" if stale else b""), xml):
        cell = xml[xml.rfind(b"<c ", 0, formula.start()) : formula.start()]
        if b't="str"' not in cell and (place := re.search(rb' r="(\w+)"', cell)):
            found.add(place[1].decode())
    return found


def _damaged(name: str) -> InputError:
    return InputError(f"{name} is not a readable .xlsx workbook. Save it again as .xlsx or CSV.")


def _text(value: Any, shown_as: str = "") -> str:
    """What a cell means. A number shown as 12.3% holds 0.123, and one shown as 18.4万 may hold 18.4."""
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if type(value) not in (int, float):
        return value.value if isinstance(value, CellError) else str(value)
    unit = ""
    if "%" in shown_as:
        value, unit = value if re.search(r'"%"|\\%', shown_as) else value * 100, "%"
    elif "万" in shown_as and re.match(r'(#,##)?0(\.[0#]+)?\s*["\\]?万', shown_as):
        unit = "万"
    return true_number(f"{value:.15g}") + unit
