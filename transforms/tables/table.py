"""Finds the table in a file: its header below any title, and its rows above any footer."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from transforms import InputError
from transforms.tables.errors import MissingColumn, NoRows
from transforms.tables.files import File, opened
from transforms.tables.formats import grids_of
from transforms.tables.grid import (
    MAX_CELLS,
    MAX_COLUMNS,
    Cells,
    Grid,
    Row,
    check_fits_whole,
    too_many_cells,
    too_many_rows,
)
from transforms.tables.headers import Heading, Vocabulary, plain, squash
from transforms.tables.keys import DEFAULT_READING, Reading, did_you_mean

HEADER_WITHIN_ROWS = 100
HEADER_WITHIN_LINES = 10_000
TOTAL = re.compile(r"(grand |sub)?totals?:?|sum|average|mean|合计|总计|小计|平均值?")
NOTE = re.compile(
    r"#(?![a-z/]+[!?]?$|[a-z/]+0!)|```|(sources?|notes?|注|备注|说明|(数据|资料)?来源|制表人?) ?\d?:"
)
_DIGIT = re.compile(r"\d")
_DATE_OR_YEAR = re.compile(r"\d[-/.年 ]\w+[-/.月 ]\d|^(19|20)\d\d(\d{4}|-?[wW]\d\d)?$")


@dataclass(frozen=True)
class Table:
    name: str
    headings: list[Heading]
    cells: pd.DataFrame  # stripped text; the index is the line or sheet row, and columns are numbered
    notes: str  # the text above and below the table
    separator: str | None  # None in a workbook and in JSON
    counted_in: str
    epoch: datetime

    def find(self, role: str) -> int | None:
        columns = [column for column, heading in enumerate(self.headings) if heading.role == role]
        if any(not self.cells[column].equals(self.cells[columns[0]]) for column in columns[1:]):
            both = " and ".join(repr(self.headings[column].text) for column in columns[:2])
            raise InputError(f"{self.name}: the columns {both} both mean {role}. Remove or rename one.")
        return columns[0] if columns else None

    def require(self, roles: Iterable[str], advice: str = "") -> dict[str, int]:
        columns = {role: self.find(role) for role in roles}
        if missing := [role for role, column in columns.items() if column is None]:
            unknown = [heading.text for heading in self.headings if heading.text and not heading.role]
            seen = f" Columns not recognised: {', '.join(unknown[:8])}." if unknown else ""
            raise MissingColumn(f"{self.name} has no column {', '.join(missing)}.{seen} {advice}".strip())
        return {role: column for role, column in columns.items() if column is not None}

    def named(self, name: str, key: str) -> int:
        """The column that a key names: as written if there is one, else in any case and spacing."""
        texts = [heading.text for heading in self.headings]
        for spelling in (str, plain, squash):
            columns = [column for column, text in enumerate(texts) if spelling(text) == spelling(name) != ""]
            if len(columns) > 1 and spelling is not str:
                both = " and ".join(repr(texts[column]) for column in columns[:2])
                raise MissingColumn(
                    f"{self.name}: `{key}` could mean {both}. Write it exactly as one of them."
                )
            if columns:
                return columns[0]
        listed = f" Its columns are {', '.join(text[:40] for text in texts[:20] if text)}."
        raise MissingColumn(
            f"{self.name} has no column {name!r}, which `{key}` names.{did_you_mean(name, texts) or listed}"
        )

    def merged_down(self, column: int) -> pd.Series:
        """The column, with a workbook's cell that is merged down several rows given to each of them."""
        texts = self.cells[column]
        return texts.mask(texts == "").ffill().fillna("") if self.counted_in == "row" else texts

    def only(self, kept: pd.Series | np.ndarray) -> Self:
        return self if kept.all() else replace(self, cells=self.cells[kept])

    def place(self, row: int) -> str:
        return f"{self.name}, {self.counted_in} {row}"

    def fault(self, row: int, column: int, problem: str, kind: type[InputError] = InputError) -> InputError:
        text, heading = str(self.cells.loc[[row], column].iloc[0]), self.headings[column].text
        cell = repr(text[:60]) if text else "the empty cell"
        return kind(f"{self.place(row)}: {cell} under {heading!r} {problem}")

    def refuse(self, wrong: pd.Series, column: int, problem: str) -> None:
        """Raise for the first row that is marked wrong, if there is one."""
        if wrong.any():
            others = int(wrong.sum()) - 1
            more = f" The same goes for {others:,} more row{'s' * (others > 1)}." if others else ""
            raise self.fault(int(wrong.idxmax()), column, problem + more)


def read_table(
    path: Path, vocabulary: Vocabulary, expected: str, encoding: str | None = None, max_rows: int = MAX_CELLS
) -> Table:
    """The file's one table. `expected` describes its header, for the message when none is found."""
    with opened(path, encoding=encoding) as file:
        return whole_table(file, DEFAULT_READING, vocabulary, expected, max_rows)


def whole_table(
    file: File, reading: Reading, vocabulary: Vocabulary, expected: str, max_rows: int = MAX_CELLS
) -> Table:
    grid, header_at = find_header(file, reading, vocabulary, expected)
    if grid.counted_in == "line":
        check_fits_whole(file, grid.separator or ",", max_rows)
    rows = _filled_rows(file, grid)
    above, header, body = rows[:header_at], rows[header_at][1], rows[header_at + 1 :]
    if body and _is_subheader(header, body[0][1], vocabulary):
        header = _merge_headers(header, body.pop(0)[1])
    headings = [vocabulary.heading(text) for text in header]
    below = []
    while body and is_footer(body[-1][1]):
        below.append(body.pop())
    # Few first cells can start a row that is no data, and a long table repeats them, so each is tried once.
    firsts = {first for first in {cells[0] for _, cells in body} if _may_be_aside(first, header)}
    body = [row for row in body if row[1][0] not in firsts or not is_aside(row[1], header)]
    if not body:
        raise NoRows(f"{file.name} has a header but no rows below it.")
    if len(body) > max_rows:
        raise too_many_rows(file.name, max_rows)
    notes = plain(" ".join(cell for _, cells in above + below for cell in cells))
    cells = _frame(file.name, grid, body, len(header))
    return Table(file.name, headings, cells, notes, grid.separator, grid.counted_in, grid.epoch)


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    # Tuples, which the garbage collector soon stops visiting: lists would double a long table's time.
    return ((number, cells) for number, raw in rows if any(cells := tuple(map(str.strip, raw))))


def find_header(file: File, reading: Reading, vocabulary: Vocabulary, expected: str) -> tuple[Grid, int]:
    """The sheet or separator that names the most known columns, and which of its filled rows does."""
    best = [(*_best_header(grid, vocabulary), grid) for grid in grids_of(file, reading)]
    (known, width), header_at, grid = max(best, key=lambda found: found[0], default=((0, 0), 0, None))
    if grid is None or not width:
        raise NoRows(f"{file.name} is empty.")
    if not known and not vocabulary.named:
        raise MissingColumn(f"{file.name} has no header in its first {HEADER_WITHIN_ROWS} rows. {expected}")
    least = max(min(known, 2), 1)
    sheets = [repr(other.sheet) for score, _, other in best if other.sheet and score[0] >= least]
    if len(sheets) > 1:
        raise InputError(
            f"{file.name} has a table on each of the sheets {', '.join(sheets)}. "
            "Name one with `sheet`, put them on one sheet, or hide the others."
        )
    return grid, header_at


def is_footer(cells: Cells) -> bool:
    texts = [cell for cell in cells if cell]
    if len(texts) == 1 and not texts[0][0].isdigit():
        return True
    return bool(NOTE.match(plain(texts[0]))) and not (texts[0][0] == "#" and _is_dated(texts[1:]))


def is_aside(cells: Cells, header: Cells) -> bool:
    """A repeated header, a comment, or a total. A series called `total` or `# of alerts` has a date."""
    first = next(cell for cell in cells if cell).casefold()
    if TOTAL.fullmatch(first) or first.startswith("# "):
        return not _is_dated(cells[1:])
    return cells == header


def fitted(name: str, grid: Grid, row: Row, width: int) -> list[str]:
    """The row's cells, as many as the header has."""
    number, cells = row
    if grid.separator and any(cells[width:]):
        raise InputError(
            f"{name}, line {number} has {len(cells)} cells under a header of {width}. "
            f'Put quotes round any cell that holds {grid.separator!r}, as in "1,234".'
        )
    return [*cells, *[""] * width][:width]


def cut_short(name: str, row: Row, width: int) -> InputError:
    return InputError(
        f"{name}, line {row[0]} has {len(row[1])} of its {width} cells, as if cut short. "
        "Complete the line or remove it."
    )


def _is_dated(cells: Cells) -> bool:
    return any(_DATE_OR_YEAR.search(cell) and cell[0].isalnum() for cell in cells[:2])


def _may_be_aside(first: str, header: Cells) -> bool:
    return first in ("", header[0]) or is_aside([first], header)


def _filled_rows(file: File, grid: Grid) -> list[Row]:
    rows, size = [], 0
    for row in filled(grid.rows()):
        rows.append(row)
        size += len(row[1])
        if size > MAX_CELLS or any(row[1][MAX_COLUMNS:]):
            raise too_many_cells(file.name)
    return rows


def _best_header(grid: Grid, vocabulary: Vocabulary) -> tuple[tuple[int, int], int]:
    scores = []
    try:
        for _, cells in islice(filled(islice(grid.rows(), HEADER_WITHIN_LINES)), HEADER_WITHIN_ROWS):
            words = [
                cell for cell in cells[:MAX_COLUMNS] if cell and not cell[:2].isdigit() and len(cell) < 200
            ]
            roles = {vocabulary.clue(word) for word in words} - {None}
            scores.append((len(roles) if len(words) >= vocabulary.least_columns else 0, max(len(words), 1)))
    except InputError:
        if not grid.separator or (grid.separator == "," and not scores):
            raise  # otherwise only the wrong separator, or a fault that reading the rows will name
    top = max(scores, default=(0, 0))
    return top, scores.index(top) if scores else 0


def _is_subheader(header: Cells, cells: Cells, vocabulary: Vocabulary) -> bool:
    """A row of units or of second headings. Unlike any row of data, it has no number or date."""
    if not vocabulary.has_numbers or cells == header or cells[0].startswith("#"):
        return False
    return not any(_DIGIT.search(vocabulary.heading(f"({cell.strip('()')})").label) for cell in cells)


def _merge_headers(upper: Cells, lower: Cells) -> list[str]:
    merged, group = [], ""
    for column in range(max(len(upper), len(lower))):
        top, under = (row[column] if column < len(row) else "" for row in (upper, lower))
        group = top or group  # a merged cell leaves its text in its first column
        merged.append(f"{group} ({under.strip('()[]（）')})" if under and under != top else top)
    return merged


def _frame(name: str, grid: Grid, body: list[Row], width: int) -> pd.DataFrame:
    widths = [len(cells) for _, cells in body]
    if grid.separator and len(body) > 2 and widths[-1] < width == min(widths[:-1]):
        raise cut_short(name, body[-1], width)
    rows = [row[1] if len(row[1]) == width else fitted(name, grid, row, width) for row in body]
    return pd.DataFrame(np.array(rows, dtype=object), index=[number for number, _ in body], dtype=object)
