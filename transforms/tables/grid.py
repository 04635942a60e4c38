"""A file as rows of text, each under the number that its user sees beside it."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import chain
from typing import NamedTuple

from transforms import InputError
from transforms.tables.files import File, check_size

MAX_CELLS = 20_000_000
MAX_COLUMNS = 2_000
MAX_ROW_CHARACTERS = 2_000_000
SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_LINES_ROUND_A_TABLE = 1_000
SEPARATORS = (",", ";", "\t", "|")

Cells = Sequence[str]
Row = tuple[int, Cells]


class Grid(NamedTuple):
    """One way to see a file as rows: a workbook's sheet, JSON's records, or text split at one separator."""

    rows: Callable[[], Iterator[Row]]
    counted_in: str  # what the rows' numbers count
    sheet: str | None = None
    separator: str | None = None
    epoch: datetime = SPREADSHEET_EPOCH  # of serial dates. Old Macs count from 1904


def text_grids(file: File) -> list[Grid]:
    return [Grid(partial(_text_rows, file, mark), "line", separator=mark) for mark in SEPARATORS]


def too_many_cells(name: str) -> InputError:
    return InputError(f"{name} is over the limit of {MAX_CELLS:,} cells or {MAX_COLUMNS:,} columns.")


def too_many_rows(name: str, limit: int) -> InputError:
    return InputError(f"{name} has more than {limit:,} rows, which is the limit.")


def check_fits_whole(file: File, separator: str, max_rows: int = MAX_CELLS) -> None:
    """Refuses text that is too large to hold, by its separators and before any of it is parsed."""
    check_size(file.name, file.size)
    lines = separators = 0
    for block in file.blocks():
        lines, separators = lines + block.count(b"\n"), separators + block.count(separator.encode())
    if lines + separators > MAX_CELLS:
        raise too_many_cells(file.name)
    if lines > max_rows + _LINES_ROUND_A_TABLE:
        raise too_many_rows(file.name, max_rows)


def lines_of(name: str, readline: Callable[[int], str]) -> Iterator[str]:
    while line := readline(MAX_ROW_CHARACTERS):
        if len(line) == MAX_ROW_CHARACTERS:
            raise InputError(
                f"{name} has a line that is over the limit of {MAX_ROW_CHARACTERS:,} characters."
            )
        yield line


def split_lines(name: str, lines: Iterable[str], separator: str, line: int = 1) -> Iterator[Row]:
    def all_read() -> Iterator[str]:
        # The reader asks for more within a row only if an open quote has swallowed the rest of the file.
        if reader.line_num + first > line:
            raise InputError(f"{name}, line {line}: a quote is opened and never closed.")
        yield from ()

    reader, first = csv.reader(chain(lines, all_read()), delimiter=separator, skipinitialspace=True), line
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + first
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: {error}. Look for a quote that is never closed.") from error


def true_number(text: str) -> str:
    """A fourth decimal marks a workbook's or JSON's number as one, where the text 1.234 could mean 1234."""
    return re.sub(r"(\.\d{3})$", r"\g<1>0", text) if "." in text else text


def _text_rows(file: File, separator: str) -> Iterator[Row]:
    with file.text() as stream:
        yield from split_lines(file.name, lines_of(file.name, stream.readline), separator)
