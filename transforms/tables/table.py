"""Finds the table in a file: its header below any title, and its rows above any footer."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from transforms import InputError
from transforms.tables.grid import MAX_CELLS, MAX_COLUMNS, Grid, Row, grids_of
from transforms.tables.headers import Heading, Vocabulary, plain

HEADER_WITHIN_ROWS = 100
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum|average|mean|合计|总计|小计|平均值?")
_NOTE = re.compile(
    r"#(?![a-z/]+[!?]?$|[a-z/]+0!)|```|(sources?|notes?|注|备注|说明|(数据|资料)?来源|制表人?) ?\d?:"
)
_DIGIT = re.compile(r"\d")


class NoRows(InputError):
    """The file is empty, or has only a header."""


@dataclass(frozen=True)
class Table:
    name: str
    headings: list[Heading]
    cells: pd.DataFrame  # stripped text; the index is the line or sheet row, and columns are numbered
    notes: str  # the text above and below the table
    separator: str | None  # None in a workbook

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
            raise InputError(f"{self.name} has no column {', '.join(missing)}.{seen} {advice}".strip())
        return {role: column for role, column in columns.items() if column is not None}

    def place(self, row: int) -> str:
        return f"{self.name}, {'line' if self.separator else 'row'} {row}"

    def fault(self, row: int, column: int, problem: str) -> InputError:
        text, heading = str(self.cells.at[row, column]), self.headings[column].text
        cell = repr(text[:60]) if text else "the empty cell"
        return InputError(f"{self.place(row)}: {cell} under {heading!r} {problem}")

    def refuse(self, wrong: pd.Series, column: int, problem: str) -> None:
        """Raise for the first row that is marked wrong, if there is one."""
        if wrong.any():
            others = int(wrong.sum()) - 1
            more = f" The same goes for {others:,} more row{'s' * (others > 1)}." if others else ""
            raise self.fault(int(wrong.idxmax()), column, problem + more)


def read_table(path: Path, vocabulary: Vocabulary, expected: str, encoding: str | None = None) -> Table:
    """The file's one table. `expected` describes its header, for the message when none is found."""
    grid, header_at = _find_header(path, grids_of(path, encoding), vocabulary, expected)
    rows = _filled_rows(path.name, grid)
    above, header, body = rows[:header_at], rows[header_at][1], rows[header_at + 1 :]
    if body and _is_subheader(header, body[0][1], vocabulary):
        header = _merge_headers(header, body.pop(0)[1], vocabulary)
    headings = [vocabulary.heading(text) for text in header]
    below = []
    while body and _is_footer(body[-1][1]):
        below.append(body.pop())
    # Data rows start with a digit or a name, and few names can start a note, so most rows need one test.
    body = [row for row in body if row[1][0][:2].isdigit() or not _is_aside(row[1], header)]
    if not body:
        raise NoRows(f"{path.name} has a header but no rows below it.")
    notes = plain(" ".join(cell for _, cells in above + below for cell in cells))
    return Table(path.name, headings, _frame(path.name, grid, body, len(header)), notes, grid.separator)


def _filled(rows: Iterable[Row]) -> Iterable[Row]:
    return ((number, cells) for number, raw in rows if any(cells := list(map(str.strip, raw))))


def _filled_rows(name: str, grid: Grid) -> list[Row]:
    rows, size = [], 0
    for row in _filled(grid.rows()):
        rows.append(row)
        size += len(row[1])
        if size > MAX_CELLS or any(row[1][MAX_COLUMNS:]):
            raise InputError(f"{name} is over the limit of {MAX_CELLS:,} cells or {MAX_COLUMNS:,} columns.")
    return rows


def _find_header(path: Path, grids: list[Grid], vocabulary: Vocabulary, expected: str) -> tuple[Grid, int]:
    """The sheet or separator, and the row in it, that names the most known columns."""
    best = [(*_best_header(grid, vocabulary), grid) for grid in grids]
    (known, width), header_at, grid = max(best, key=lambda found: found[0], default=((0, 0), 0, None))
    if grid is None or not width:
        raise NoRows(f"{path.name} is empty.")
    if not known:
        raise InputError(f"{path.name} has no header in its first {HEADER_WITHIN_ROWS} rows. {expected}")
    sheets = [repr(other.sheet) for score, _, other in best if other.sheet and score[0] >= min(known, 2)]
    if len(sheets) > 1:
        raise InputError(
            f"{path.name} has a table on each of the sheets {', '.join(sheets)}. "
            "Put them on one sheet, hide the others, or save each as its own file."
        )
    return grid, header_at


def _best_header(grid: Grid, vocabulary: Vocabulary) -> tuple[tuple[int, int], int]:
    scores = []
    try:
        for _, cells in islice(_filled(grid.rows()), HEADER_WITHIN_ROWS):
            words = [
                cell for cell in cells[:MAX_COLUMNS] if cell and not cell[:2].isdigit() and len(cell) < 200
            ]
            roles = {vocabulary.heading(word).role for word in words} - {None}
            scores.append((len(roles) if len(words) > 1 else 0, max(len(words), 1)))
    except InputError:
        if grid.sheet or (grid.separator == "," and not scores):
            raise  # otherwise only the wrong separator, or a fault that reading the rows will name
    top = max(scores, default=(0, 0))
    return top, scores.index(top) if scores else 0


def _is_subheader(header: list[str], cells: list[str], vocabulary: Vocabulary) -> bool:
    """A row of units or of second headings. Unlike any row of data, it has no number or date."""
    return vocabulary.has_numbers and cells != header and not any(_DIGIT.search(cell) for cell in cells)


def _merge_headers(upper: list[str], lower: list[str], vocabulary: Vocabulary) -> list[str]:
    merged, group = [], ""
    for column in range(max(len(upper), len(lower))):
        top, under = (row[column] if column < len(row) else "" for row in (upper, lower))
        group = top or group  # a merged cell leaves its text in its first column
        merged.append(f"{group} ({under.strip('()[]（）')})" if under and under != top else top)
    return merged


def _is_footer(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return (len(filled) == 1 and not filled[0][0].isdigit()) or bool(_NOTE.match(plain(filled[0])))


def _is_aside(cells: list[str], header: list[str]) -> bool:
    """A repeated header, a comment, or a total. A series that is called `total` has a date beside it."""
    first = next(cell for cell in cells if cell).casefold()
    if _TOTAL.fullmatch(first):
        return not any(re.search(r"\d[-/.年 ]\w+[-/.月 ]\d|^(19|20)\d\d$", cell) for cell in cells[:3])
    return cells == header or first.startswith("# ")


def _frame(name: str, grid: Grid, body: list[Row], width: int) -> pd.DataFrame:
    widths = [len(cells) for _, cells in body]
    if grid.separator and len(body) > 2 and widths[-1] < width == min(widths[:-1]):
        raise InputError(
            f"{name}, line {body[-1][0]} has {widths[-1]} of its {width} cells, as if cut short. "
            "Complete the line or remove it."
        )
    for number, cells in body:
        if len(cells) == width:
            continue
        if grid.separator and any(cells[width:]):
            raise InputError(
                f"{name}, line {number} has {len(cells)} cells under a header of {width}. "
                f'Put quotes round any cell that holds {grid.separator!r}, as in "1,234".'
            )
        cells[:] = (cells + [""] * width)[:width]
    rows = np.array([cells for _, cells in body], dtype=object)
    return pd.DataFrame(rows, index=[number for number, _ in body], dtype=object)
