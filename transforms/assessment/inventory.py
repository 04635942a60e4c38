"""The three readings that follow from an inventory of hosts, by the formulas of the paper's section 3.1."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from transforms import InputError
from transforms.tables.dates import read_times
from transforms.tables.headers import Vocabulary, plain, squash
from transforms.tables.index_file import is_amount, read_toml
from transforms.tables.numbers import is_blank, read_numbers
from transforms.tables.table import Table, read_table

DERIVED = ("vulnerability_level", "topology", "operating_system")
IMPORTANCE = {"confidential": 1.0, "important": 0.7, "ordinary": 0.4, "机密": 1.0, "重要": 0.7, "普通": 0.4}
DEFAULT_OS_SCORES = Path(__file__).with_name("operating_systems.toml")
TIME_COLUMN = {"time": "timestamp|date|datetime|时间|日期"}
_VOCABULARY = Vocabulary(
    TIME_COLUMN
    | {
        "host": "hostname|device|主机名?|设备",
        "importance": "重要性|重要程度",
        "operating_system": "os|操作系统",
        "segment": "subnet|topology|网段|子网|拓扑",
        "cvss": "cvssscores?|cvss评?分",
        "count": "数量|漏洞数量?",
        "simulated": "",
    },
    has_numbers=False,
)
_REQUIRED = ("host", "importance", "operating_system", "segment", "cvss")
_EXPECTED = f"An inventory's columns are {', '.join(_REQUIRED)}, and if you like count and time."


@dataclass(frozen=True)
class Inventory:
    states: pd.DataFrame  # the derived readings, by the time from which they hold; one row if undated
    is_dated: bool
    simulated: bool

    def at(self, times: pd.Series, file_name: str) -> pd.DataFrame:
        """The readings in force at each time. A later inventory says nothing of an earlier time."""
        positions = np.zeros(len(times), dtype=int)
        if self.is_dated:
            if times.isna().any():
                raise InputError(f"The inventory has times, but {file_name} only numbers its rows.")
            positions = self.states.index.searchsorted(times, side="right") - 1
        return self.states.reset_index(drop=True).reindex(positions).set_axis(times.index)


def read_inventory(path: Path, os_scores: Path | None = None, encoding: str | None = None) -> Inventory:
    table = read_table(path, _VOCABULARY, _EXPECTED, encoding)
    columns, time = table.require(_REQUIRED, _EXPECTED), table.find("time")
    for name in ("host", "segment"):
        table.refuse(table.cells[columns[name]] == "", columns[name], f"should name the {name}.")
    systems = read_os_scores(os_scores or DEFAULT_OS_SCORES)
    unlisted = "has no score. Give --os-scores a TOML file that lists it under [scores]."
    rows = pd.DataFrame(
        {
            "time": 0 if time is None else read_times(table, time, utc=True),
            "host": table.cells[columns["host"]].str.casefold(),
            "segment": table.cells[columns["segment"]].str.casefold(),
            "importance": _look_up(
                table, columns["importance"], IMPORTANCE, "is not confidential, important or ordinary."
            ),
            "operating_system": _look_up(table, columns["operating_system"], systems, unlisted),
            **_vulnerabilities(table, columns["cvss"]),
        }
    )
    for name in ("importance", "operating_system"):
        second = rows.drop_duplicates(["time", "host", name]).duplicated(["time", "host"])
        table.refuse(second, columns[name], "differs from an earlier row for the same host.")
    return Inventory(_derive(rows), time is not None, says_simulated(table))


def read_os_scores(path: Path) -> dict[str, float]:
    scores = read_toml(path).get("scores")
    if not isinstance(scores, dict) or not all(map(is_amount, scores.values())):
        raise InputError(
            f'{path.name} needs [scores], then lines such as "Ubuntu 24.04" = 9, with the quotes.'
        )
    return {squash(name): float(score) for name, score in scores.items()}


def says_simulated(table: Table) -> bool:
    """Whether the file has a `simulated` column that is not all false."""
    column = table.find("simulated")
    return column is not None and any(
        plain(text) not in ("", "false", "no", "n", "0", "否") for text in table.cells[column].unique()
    )


def _derive(rows: pd.DataFrame) -> pd.DataFrame:
    by_time, hosts = rows.groupby("time"), rows.drop_duplicates(["time", "host"]).groupby("time")
    weighted = (rows["severity"] * rows["importance"]).groupby(rows["time"]).sum() / hosts["importance"].sum()
    nodes = rows.groupby(["time", "segment"])["host"].nunique()
    topologies = pd.Series(np.select([nodes < 3, nodes < 5], [1.0, 0.5], 0.1), nodes.index)
    return pd.DataFrame(
        {
            "vulnerability_level": weighted / by_time["found"].sum().clip(lower=1),
            "topology": topologies.groupby("time").sum(),
            "operating_system": hosts["operating_system"].sum(),
        }
    ).round(10)


def _look_up(table: Table, column: int, scores: dict[str, float], problem: str) -> pd.Series:
    texts = table.cells[column]
    found = texts.map({text: scores.get(squash(text), np.nan) for text in texts.unique()}).astype(float)
    table.refuse(found.isna(), column, problem)
    return found


def _vulnerabilities(table: Table, column: int) -> dict[str, pd.Series]:
    """Each row's number of vulnerabilities and the sum of their CVSS scores."""
    texts = table.cells[column]
    parsed = {text: _cvss_scores(text, table.separator) for text in texts.unique()}
    valid = texts.map({text: all(0 <= score <= 10 for score in scores) for text, scores in parsed.items()})
    table.refuse(~valid.astype(bool), column, "is not a CVSS score from 0 to 10, or several as in 9.8; 7.5.")
    counts = pd.Series(1.0, texts.index)
    if (count := table.find("count")) is not None:
        counts = read_numbers(table, [count], counts=[count])[count].fillna(1)
        table.refuse((counts < 0) | (counts % 1 > 0), count, "is not a number of vulnerabilities.")
    listed = texts.map(parsed)
    return {"severity": listed.map(sum) * counts, "found": listed.map(len) * counts}


def _cvss_scores(text: str, separator: str | None) -> list[float]:
    """NaN stands for a part that is no score. 9,8 is one score only in a file of the decimal comma."""
    if is_blank(text):
        return []
    parts = re.split(r", |[; |、]+", plain(text).strip("; "))
    pattern = r"\d+([.,]\d)?0*" if separator == ";" else r"\d+(\.\d+)?"
    return [float(part.replace(",", ".")) if re.fullmatch(pattern, part) else np.nan for part in parts]
