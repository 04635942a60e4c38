"""Readings files and scored files."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from transforms import InputError
from transforms.assessment.groups import READINGS, SCORES
from transforms.assessment.inventory import DERIVED, TIME_COLUMN, Inventory, says_simulated
from transforms.tables.dates import is_serial_date, read_times
from transforms.tables.headers import Vocabulary
from transforms.tables.numbers import read_numbers
from transforms.tables.table import Table, read_table

MAX_ROWS = 500_000
CLOCKS_AHEAD = timedelta(days=1)  # a time without an offset may be on any zone's clock
KEY = ["time", "numbering", "number"]
ROW = [*KEY, "zoned_time", "file", "line", *READINGS]
STARTER_HINTS = ("graded_as", "why")
_OTHER_NAMES = {
    "mean_time_between_failures": "mtbf|平均无故障时间",
    "traffic_change_rate": "流量变化率",
    "total_traffic": "(数据)?总?流量|数据流总量",
    "live_critical_devices": "存活关键设备数量?",
    "alarms": "alerts|(报警|告警)数量?",
    "bandwidth_use": "bandwidth(usage|utili[sz]ation)|带宽(使用|利用)率",
    "inbound_traffic": "(数据)?流入量",
    "incident_frequency": "安全事件(历史)?(发生)?频率",
    "vulnerabilities": "(网络)?漏洞数量?",
    "vulnerability_level": "(网络)?漏洞等级",
    "open_ports": "开放端口(总数|数量?)",
    "topology": "(网络)?拓扑(结构)?",
    "bandwidth": "(网络)?带宽",
    "security_devices": "安全设备数量?",
    "operating_system": "(主机)?操作系统",
    "server_threads": "(服务器)?并发线程数量?",
    "stability": "stabilityscore|稳定性",
    "threat": "threatscore|威胁性",
    "vulnerability": "vulnerabilityscore|脆弱性",
    "disaster_tolerance": "disastertolerancescore|容灾性",
}
VOCABULARY = Vocabulary(TIME_COLUMN | _OTHER_NAMES | {"simulated": ""} | dict.fromkeys(STARTER_HINTS, ""))
_EXPECTED = f"Its columns should be time and any of {', '.join(READINGS)}."
# After a time of day: UTC's name, an offset, or both. Unix time is UTC too.
_ZONE = r"(?i)(:\d\d(?:\.\d+)? ?(?:[ap]m ?)?(?=z|utc|gmt|[-+]\d)[a-z ]*|^1\d{9})(?:([-+])(\d\d?):?(\d\d)?)?"


class NoScores(InputError):
    """A scored file whose scores are all empty."""


@dataclass(frozen=True)
class ReadingsFile:
    """Rows in the file's order. Each has a `time` or, in a file that only numbers its rows, a `number`."""

    name: str
    rows: pd.DataFrame  # ROW, `written` (the time as typed), and in a scored file the scores
    columns: tuple[str, ...]  # the readings that it gives, with those of the inventory
    derived: tuple[str, ...]  # the readings that the inventory supplied
    ignored: tuple[str, ...]  # headings that name nothing known
    simulated: bool


def read_readings(
    path: Path, now: datetime, inventory: Inventory | None = None, encoding: str | None = None
) -> ReadingsFile:
    table = read_table(path, VOCABULARY, _EXPECTED, encoding, MAX_ROWS)
    file = _read(table, [], now, inventory)
    distinct = with_a_reading(file.rows).drop_duplicates(KEY + READINGS)
    problem = "is also the time of an earlier row with other readings. Add the time of day, or keep one row."
    table.refuse(distinct.duplicated(KEY), table.require(["time"])["time"], problem)
    return file


def read_scored(
    path: Path, now: datetime, inventory: Inventory | None = None, encoding: str | None = None
) -> ReadingsFile:
    """Rows without a score are left out, so that a starter file can be given when it is half done."""
    table = read_table(path, VOCABULARY, _EXPECTED, encoding, MAX_ROWS)
    file = _read(table, SCORES, now, inventory)
    for name, column in _found(table, SCORES).items():
        table.refuse((file.rows[name] < 0) | (file.rows[name] > 1), column, "is not a score from 0 to 1.")
    rows = with_a_reading(file.rows).dropna(subset=SCORES, how="all")
    if rows.empty:
        raise NoScores(
            f"{table.name} has no score yet. Put yours, from 0 to 1, under any of {', '.join(SCORES)}."
        )
    return replace(file, rows=rows)


def with_a_reading(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.dropna(subset=READINGS, how="all")


def times_as_text(rows: pd.DataFrame) -> pd.Series:
    """Each row's time on its file's own clock, or its number."""
    numbers = rows["number"].astype("Int64").astype(str)
    return rows["zoned_time"].astype(str).fillna(rows["time"].astype(str)).fillna(numbers)


def _found(table: Table, names: list[str]) -> dict[str, int]:
    return {name: column for name in names if (column := table.find(name)) is not None}


def _read(table: Table, scores: list[str], now: datetime, inventory: Inventory | None) -> ReadingsFile:
    time, columns = table.require(["time"], _EXPECTED)["time"], _found(table, READINGS + scores)
    ignored = tuple(heading.text for heading in table.headings if heading.text and not heading.role)
    numbers = read_numbers(table, columns.values(), percent_as_share=True)
    figures = numbers.set_axis(list(columns), axis=1).reindex(columns=READINGS + scores)
    rows = pd.concat([_times(table, time), figures], axis=1)
    late = with_a_reading(rows)["time"] > now + CLOCKS_AHEAD
    table.refuse(late, time, f"is in the future: today is {now:%Y-%m-%d}. Mend the date, or remove the row.")
    derived = tuple(name for name in DERIVED if inventory and rows[name].isna().any())
    if inventory and derived:
        supplied = inventory.at(rows["time"], table.name)
        rows = rows.fillna(supplied[~(rows["time"] > now + CLOCKS_AHEAD)])
    if with_a_reading(rows).empty:
        seen = f" Columns not recognised: {', '.join(ignored[:8])}." if ignored else ""
        raise InputError(f"{table.name} has no reading.{seen} {_EXPECTED}")
    simulated = says_simulated(table) or bool(inventory and derived and inventory.simulated)
    given = tuple(name for name in READINGS if name in columns or name in derived)
    return ReadingsFile(table.name, rows, given, derived, ignored, simulated)


def _times(table: Table, column: int) -> pd.DataFrame:
    texts = table.cells[column]
    times = pd.DataFrame(
        {
            "time": np.datetime64("NaT", "us"),
            "numbering": np.nan,
            "number": np.nan,
            "zoned_time": pd.Series(index=texts.index, dtype=str),
            "written": texts,
            "file": table.name,
            "line": texts.index,
        }
    )
    if all(re.fullmatch(r"\d{1,7}(\.0+)?", text) for text in texts) and not all(map(is_serial_date, texts)):
        return times.assign(numbering=1.0, number=texts.astype(float))
    times["time"] = read_times(table, column, utc=True)
    zone = texts.str.extract(_ZONE).dropna(subset=0).fillna({1: "+", 2: "0", 3: "0"}).astype(str)
    if len(zone):
        offsets = zone[1] + zone[2].str.zfill(2) + ":" + zone[3].str.zfill(2)
        shifts = offsets.map({text: datetime.strptime(text, "%z").utcoffset() for text in offsets.unique()})
        times["zoned_time"] = (times["time"] + shifts).dt.strftime("%Y-%m-%d %H:%M:%S") + offsets
    return times
