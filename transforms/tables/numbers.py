"""Numbers as people write them: 18.4万, 1,234, 1.234,5, ↓12.3%. One file has one decimal mark."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from transforms.tables.headers import COUNTERS, SCALES, plain
from transforms.tables.table import Table
from transforms.tables.workbooks import UNCALCULATED

MAX_NUMBER = 1e18
BLANKS = frozenset(
    ("", "-", "--", "—", "——", "–", "/", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "unknown",
     "未知", "缺失", "暂无", "未公布")
)  # fmt: skip
_UNCHANGED = ("持平", "基本持平", "unchanged", "flat")
_NUMBER = re.compile(
    r"(?:约|~)?(?:(?P<down>[-−–↓▼]|下降了?|减少了?|降低了?|down)|[+↑▲]|上升了?|增加了?|增长了?|up)? ?"
    r"(?P<digits>\d[\d.,' ]*?|\.\d+)(?P<exponent>e[-+]?\d{1,3})? ?"
    rf"(?:(?P<scale>{'|'.join(SCALES)})|(?P<percent>%))?(?:{COUNTERS})?"
)
_ACCOUNTANTS_MINUS = re.compile(r"^\((\d.*)\)$|^(\d.*)-$")
_WITH_MARK = {
    ".": re.compile(r"(\d+|[1-9]\d{0,2}([,' ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?|\.\d+"),
    ",": re.compile(r"(\d+|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?"),
}
# Semicolons come from lands of the decimal comma, and a number that a workbook holds as text from anywhere.
_MARK_IN_DOUBT = (";", None)
_COMMA_THOUSANDS = re.compile(r"(?:(?:\d*|[1-9]\d{0,2}(?:,\d{3})+)\n)++")
_THREE_DECIMALS = re.compile(r"(?<![\d.])[1-9]\d{0,2}\.\d{3}(?![\de])")


def is_blank(text: str) -> bool:
    return plain(text) in BLANKS


def is_number(text: str) -> bool:
    if text.isdecimal() or text == UNCALCULATED:
        return True
    return bool((match := _NUMBER.fullmatch(plain(text))) and _marks_of(match["digits"]))


def read_numbers(
    table: Table, columns: Iterable[int], counts: Iterable[int] = (), percent_as_share: bool = False
) -> pd.DataFrame:
    """The columns as floats in their headings' units, NaN where blank. 12.3% is 12.3, or as a share 0.123.

    In the columns that hold `counts`, 1.234 is as likely to mean 1234 as a fraction, in any file.
    """
    counts = set(counts)
    floats = {column: _plain_floats(table, column, column in counts) for column in columns}
    slow = [column for column, values in floats.items() if values is None]
    # A workbook's true numbers come with a point, whatever its text uses, so other columns tell nothing.
    in_file = _decimal_mark(table, list(floats)) if slow and table.separator else None
    for column in slow:
        mark = in_file or _decimal_mark(table, [column])
        floats[column] = _spelt_floats(table, column, mark, column in counts)
    numbers = pd.DataFrame(floats, index=table.cells.index)
    for column in floats if percent_as_share else ():
        if table.headings[column].percent:
            numbers[column] /= 100
        elif column in slow:
            numbers.loc[table.cells[column].str.contains("[%％]"), column] /= 100
    return numbers


def _plain_floats(table: Table, column: int, is_count: bool) -> np.ndarray | None:
    """The usual column, of bare numbers that can be read only one way, without a loop in Python."""
    texts = table.cells[column].to_numpy()
    joined = " ".join(texts)
    doubtful = is_count or table.separator in _MARK_IN_DOUBT
    if "_" in joined or table.headings[column].scale != 1 or (doubtful and _THREE_DECIMALS.search(joined)):
        return None
    if (
        is_count
        and "," in joined
        and table.separator == ","
        and _COMMA_THOUSANDS.fullmatch("\n".join(texts) + "\n")
    ):
        texts = np.array([text.replace(",", "") for text in texts], dtype=object)
    with suppress(ValueError):
        values = np.where(texts == "", "nan", texts).astype(float)
        if not (np.abs(values) > MAX_NUMBER).any():
            return values
    return None


def _marks_of(digits: str) -> list[str]:
    return [mark for mark, pattern in _WITH_MARK.items() if pattern.fullmatch(digits)]


def _decimal_mark(table: Table, columns: list[int]) -> str | None:
    """The file's decimal mark, where its unambiguous numbers agree on one."""
    seen = set()
    for column in columns:
        for text in table.cells[column].unique()[:2000]:
            if not text.isdigit() and (match := _NUMBER.fullmatch(plain(text))):
                seen.add("".join(_marks_of(match["digits"])))
    marks = seen & set(_WITH_MARK)
    return marks.pop() if len(marks) == 1 else None


def _spelt_floats(table: Table, column: int, mark: str | None, is_count: bool) -> np.ndarray:
    codes, texts = pd.factorize(table.cells[column])
    values = np.empty(len(texts))
    for code, text in enumerate(texts):
        try:
            values[code] = _parse(plain(text), table, column, mark, is_count)
        except ValueError as error:
            raise table.fault(table.cells.index[np.argmax(codes == code)], column, str(error)) from None
    return values[codes]


def _parse(text: str, table: Table, column: int, mark: str | None, is_count: bool) -> float:
    if text in BLANKS:
        return np.nan
    if text == UNCALCULATED:
        raise ValueError(
            "is a formula that was never worked out. Open the workbook in a spreadsheet and save it."
        )
    if text in _UNCHANGED and not is_count:
        return 0.0
    match = _NUMBER.fullmatch(_ACCOUNTANTS_MINUS.sub(r"-\1\2", text))
    if not match or not (marks := _marks_of(digits := match["digits"])):
        raise ValueError("is not a number. Correct it, or empty the cell if the figure is unknown.")
    if is_count and (match["percent"] or text[0] in "↑↓▲▼上下增减降ud"):
        raise ValueError("is a change, not a count. Percentages go in a change_pct column.")
    scale = SCALES.get(match["scale"], table.headings[column].scale)
    if len(marks) == 1 or not re.search("[.,]", digits):
        mark = marks[0]
    elif mark is None:
        mark = _usual_mark(digits, table.separator, whole=is_count and scale == 1)
    bare = re.sub(rf"[^\d{mark}]", "", digits).replace(",", ".")
    value = float(bare + (match["exponent"] or ""))
    if scale != 1:
        value = round(value * scale, 6)  # 57.8 x 10000 is not 578000 in floats
    if value > MAX_NUMBER:
        raise ValueError(f"is over the limit of {MAX_NUMBER:g}.")
    return -value if match["down"] else value


def _usual_mark(digits: str, separator: str | None, whole: bool) -> str:
    """For 1.234 or 1,234 with nothing else to go by."""
    if separator == ";" or ("." in digits and (whole or separator in _MARK_IN_DOUBT)):
        thousands = re.sub(r"\D", "", digits)
        raise ValueError(
            f"could be {thousands} or a fraction. Write {thousands}, or {digits}0 for the fraction."
        )
    return "."
