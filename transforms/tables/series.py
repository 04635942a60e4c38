"""The names of series, and the figures that a file gives for them."""

import re

import numpy as np
import pandas as pd

from transforms import InputError
from transforms.tables.headers import Heading, Vocabulary, is_cumulative, plain
from transforms.tables.numbers import read_numbers
from transforms.tables.table import Table

MAX_SERIES = 1_000
CUMULATIVE = "is a running total. Give each week's own count, or choose another column with `value`."
_AMOUNT = "(数量?|总数|总量|个数)?"
INDICATOR_LABELS = {
    "infected_hosts": f"(境内)?被?感染((网络|计算机)?(病毒|恶意程序))?的?(主机|终端){_AMOUNT}",
    "defaced_sites": f"(境内)?(被?篡改的?网站|网站被?篡改){_AMOUNT}|(defaced|tampered)(web)?sites",
    "backdoored_sites": f"(境内)?(被?(植入)?后门的?网站|网站后门){_AMOUNT}|backdoor(ed)?(web)?sites",
    "phishing_pages": f"(针对境内网站的?)?(仿冒|钓鱼)(页面|网页){_AMOUNT}|phishing(web)?pages",
    "new_vulnerabilities": f"(cnvd)?(本周)?(新增|新?收录)的?(信息|网络)?(安全)?漏洞{_AMOUNT}|newvulns",
}
FIGURE_COLUMNS = {
    "series": "indicator|metric|uniqueid|seriesname|指标|指标名称|序列",
    "value": "count|countofrecords|doccount|y|数值|数量|值|计数",
    "change_pct": "(wow)?(change|pct|percent|percentage){1,2}|wow"
    "|周?环比(变化|增减)?率?|较上周|变化率?|百分比",
}
_INDICATORS = Vocabulary(INDICATOR_LABELS, exact=INDICATOR_LABELS)


def series_name(text: str) -> str:
    """A CNCERT indicator's own name for any of its labels. Other names are kept, in lower case."""
    return _INDICATORS.role_of(text) or plain(text).replace(" ", "_")


def name_of(heading: Heading) -> str:
    """The series of a column, or of a long table's label. A percentage never takes its count's name."""
    name = heading.role if heading.role in INDICATOR_LABELS else series_name(heading.label)
    return name + "_pct" * heading.percent


def label_series(label: str) -> str:
    return name_of(_INDICATORS.heading(label))


def read_series(table: Table, column: int) -> tuple[pd.Series, pd.Series]:
    """Each row's series, and the unit that its label may carry, as in 感染主机(万)."""
    texts = table.merged_down(column)
    table.refuse(texts == "", column, "should name the series.")
    codes, labels = pd.factorize(texts)
    if len(labels) > 10 * MAX_SERIES:
        raise too_many_series(table.name)
    table.refuse(texts.isin(list(filter(is_cumulative, labels))), column, CUMULATIVE)
    headings = [_INDICATORS.heading(label) for label in labels]
    names = pd.array([name_of(heading) for heading in headings], "str").take(codes)
    scales = np.array([heading.scale for heading in headings])[codes]
    return pd.Series(names, texts.index), pd.Series(scales, texts.index)


def too_many_series(name: str) -> InputError:
    return InputError(f"{name} has more than {MAX_SERIES:,} series, which is the limit.")


def read_long_figures(table: Table, value: int | None = None) -> pd.DataFrame:
    """indicator, value, change_pct and text for a table with a row for each series and week."""
    names, scales = read_series(table, table.require(["series"])["series"])
    value, change = table.find("value") if value is None else value, table.find("change_pct")
    if value is None and change is None:
        table.require(["value"], "Beside `series` there must be `value`, `change_pct` or both.")
    if value is not None and table.headings[value].percent:
        raise InputError(f"{table.name}: {table.headings[value].text!r} holds no counts. Head it change_pct.")
    columns = [column for column in (value, change) if column is not None]
    numbers = read_numbers(table, columns, counts=[] if value is None else [value])
    if value is not None and (scales != 1).any() and table.headings[value].scale == 1:
        bare = table.cells[value].str.fullmatch(r"[\d.,' ]+")
        numbers[value] = (numbers[value] * scales.where(bare, 1.0)).round(6)
    return figures_of(table, numbers, names, value, change)


def check_counts(table: Table, column: int, counts: pd.Series, whole: pd.Series | bool = False) -> None:
    if is_cumulative(text := table.headings[column].text):
        raise InputError(f"{table.name}: the column {text!r} {CUMULATIVE}")
    table.refuse(counts < 0, column, "is negative. If it stands for unknown, empty the cell.")
    if np.any(whole):
        problem = "is not a whole count. If it is in 万, write 18.4万 or head it (万)."
        table.refuse((counts % 1 > 0) & whole, column, problem)


def figures_of(
    table: Table, numbers: pd.DataFrame, names: pd.Series, value: int | None, change: int | None
) -> pd.DataFrame:
    """One count column and one percentage column, either of which may be absent, checked."""
    figures = pd.DataFrame({"indicator": names, "value": np.nan, "change_pct": np.nan, "text": ""})
    if change is not None:
        check_changes(table, change, numbers[change])
        figures["change_pct"], figures["text"] = numbers[change], table.cells[change]
    if value is not None:
        counts = numbers[value]
        check_counts(table, value, counts, whole=names.isin(INDICATOR_LABELS))
        figures["value"] = counts + 0.0
        figures["text"] = table.cells[value].where(
            counts.notna() | figures["change_pct"].isna(), figures["text"]
        )
    return figures


def check_changes(table: Table, column: int, changes: pd.Series) -> None:
    if not re.search("%|pct|percent|百分", plain(table.headings[column].text)):
        unmarked = (changes.abs() > 0) & ~table.cells[column].str.contains("[%％]")
        table.refuse(
            unmarked, column, "could be a difference, a fraction or a percentage. Add % to the heading."
        )
    table.refuse(changes < -100, column, "is a fall of more than 100%.")
