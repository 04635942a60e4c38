"""A table of any length as a run of small tables, so that memory does not grow with the file."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from io import StringIO
from itertools import chain, islice
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from transforms.tables.dates import MONTHS
from transforms.tables.files import File
from transforms.tables.grid import MAX_COLUMNS, Cells, Grid, Row, lines_of, split_lines, too_many_cells
from transforms.tables.headers import Vocabulary
from transforms.tables.keys import Reading
from transforms.tables.table import Table, cut_short, filled, find_header, fitted, is_aside, is_footer

CHUNK_CHARACTERS = 1 << 22
CHUNK_ROWS = 20_000
_LINES_TO_CLOSE_A_QUOTE = 1_000
_LAST_CELL = "\x7f"  # of a row that is added to each block: it is found only if no quote is left open
_STARTS_AS_A_DATE = rf"(?i)^(?:{MONTHS}|mon|tue|wed|thu|fri|sat|sun)[a-z]*[ ,.-]+\w+.*\d"


@dataclass(frozen=True)
class StreamedTable:
    file: File
    grid: Grid
    header: Row
    header_at: int  # among the filled rows
    layout: Table  # the headings, with no rows

    @classmethod
    def find(cls, file: File, reading: Reading, vocabulary: Vocabulary, expected: str) -> Self:
        grid, header_at = find_header(file, reading, vocabulary, expected)
        header = next(islice(filled(grid.rows()), header_at, None))
        if len(header[1]) > MAX_COLUMNS:
            raise too_many_cells(file.name)
        headings = [vocabulary.heading(text.removeprefix("# ")) for text in header[1]]
        layout = Table(file.name, headings, pd.DataFrame(), "", grid.separator, grid.counted_in, grid.epoch)
        return cls(file, grid, header, header_at, layout)

    @property
    def width(self) -> int:
        return len(self.header[1])

    def chunks(self, columns: Iterable[int]) -> Iterator[Table]:
        """The rows of data, with only these columns. The first must be that of the dates."""
        columns = list(dict.fromkeys(columns))
        if self.grid.separator:
            frames = self._text_frames(columns, self.grid.separator)
        else:
            rows = islice(filled(self.grid.rows()), self.header_at + 1, None)
            frames = (self._frame(some, columns) for some in iter(lambda: list(islice(rows, CHUNK_ROWS)), []))
        return (replace(self.layout, cells=frame) for frame in frames if len(frame))

    def _frame(self, rows: list[Row], columns: list[int]) -> pd.DataFrame:
        data = [row for row in rows if self._is_data(row[1], columns[0])]
        cells = [fitted(self.file.name, self.grid, row, self.width) for row in data]
        wanted = {column: [row[column] for row in cells] for column in columns}
        return pd.DataFrame(wanted, index=[number for number, _ in data], dtype="str")

    def _is_data(self, cells: Cells, dates: int) -> bool:
        if len(cells) == self.width and (
            cells[dates][:1].isdigit() or re.match(_STARTS_AS_A_DATE, cells[dates])
        ):
            return True
        if not any(cells) or is_aside(cells, self.header[1]):
            return False
        lone = self.width > 1 and sum(map(bool, cells)) == 1 and self.grid.counted_in != "record"
        return not (lone and is_footer(cells))

    def _text_frames(self, columns: list[int], separator: str) -> Iterator[pd.DataFrame]:
        line = self.header[0] + 1 + sum(cell.count("\n") for cell in self.header[1])
        with self.file.text() as stream:
            lines = lines_of(self.file.name, stream.readline)
            for _ in range(line - 1):
                next(lines, "")
            while block := stream.read(CHUNK_CHARACTERS) + next(lines, ""):
                block = _with_quotes_closed(block, lines).replace("\ufeff", "")
                if (frame := self._regular_frame(block, columns, separator, line)) is None:
                    rows, line = self._irregular_rows(block, lines, separator, line)
                    yield self._frame(rows, columns)
                else:
                    yield frame
                    line += block.count("\n")

    def _regular_frame(
        self, block: str, columns: list[int], separator: str, line: int
    ) -> pd.DataFrame | None:
        """The usual block, whose every row has all its cells, at Arrow's speed. None for any other."""
        if '"' in block and (f'{separator} "' in block or '\n "' in block):
            return None  # Arrow takes a quote after a space for text
        data = (block.removesuffix("\n") + "\n" + separator.join(_LAST_CELL * self.width)).encode()
        table = _arrow_table(data, self.width, columns, separator)
        if table is None or (starts := _first_lines(data, table.num_rows)) is None:
            return None
        cells = [pd.array(pc.utf8_trim_whitespace(texts[:-1]), "str") for texts in table.columns]
        frame = pd.DataFrame(dict(zip(columns, cells, strict=True)), index=line + starts[:-1])
        dates = frame[columns[0]]
        odd = dates[(dates < "0") | (dates >= ":")]
        odd = odd.index[~odd.str.contains(_STARTS_AS_A_DATE)]
        if len(odd := odd[np.isin(odd - line + 1, starts, kind="table")]):  # a row of several lines is data
            codes, texts = pd.factorize(np.array(block.split("\n"), object)[odd - line])
            rows = split_lines(self.file.name, texts, separator)
            kept = np.array([self._is_data(tuple(map(str.strip, cells)), columns[0]) for _, cells in rows])
            frame = frame.drop(odd[~kept[codes]])
        return frame

    def _irregular_rows(
        self, block: str, rest: Iterator[str], separator: str, line: int
    ) -> tuple[list[Row], int]:
        """The block's rows, of which the last may run on past it, and the line that follows them."""
        end = line + block.removesuffix("\n").count("\n") + 1
        rows: list[Row] = []
        for row in split_lines(self.file.name, chain(StringIO(block), rest), separator, line):
            rows += filled([row])
            if (line := row[0] + 1 + "".join(row[1]).count("\n")) >= end:
                break
        if not block.endswith("\n") and len(rows) > 1 and len(rows[-1][1]) < self.width == len(rows[-2][1]):
            last = rows[-1][1]
            if not is_footer(last) or not re.search(r"^#|[ :]|^\D+$", last[0]):  # INC00 is no note
                raise cut_short(self.file.name, rows[-1], self.width)
        return rows, line


def _with_quotes_closed(block: str, rest: Iterator[str]) -> str:
    """A block that ends inside a quoted cell takes the cell's other lines too."""
    more = []
    if '"' in block and block.count('"') % 2:
        for text in islice(rest, _LINES_TO_CLOSE_A_QUOTE):
            more.append(text)
            if text.count('"') % 2:
                break
    return block + "".join(more)


def _arrow_table(data: bytes, width: int, columns: list[int], separator: str) -> pa.Table | None:
    wanted = [str(column) for column in columns]
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(
                column_names=list(map(str, range(width))), block_size=len(data), use_threads=False
            ),
            csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
            csv.ConvertOptions(
                include_columns=wanted,
                column_types=dict.fromkeys(wanted, pa.large_string()),
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return table if table[0][-1].as_py() == _LAST_CELL else None


def _first_lines(data: bytes, rows: int) -> np.ndarray | None:
    """The line on which each row starts, from 0. A quoted cell may hold several."""
    if data.count(b"\n") + 1 == rows:
        return np.arange(rows)
    codes = np.frombuffer(data, np.uint8)
    quotes_before = np.searchsorted(np.flatnonzero(codes == ord('"')), np.flatnonzero(codes == ord("\n")))
    starts = np.flatnonzero(np.append(True, quotes_before % 2 == 0))
    return starts if len(starts) == rows else None
