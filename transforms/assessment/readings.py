"""Readings files and scored files."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from transforms import InputError
from transforms.assessment.groups import GROUPS, READINGS, SCORES
from transforms.assessment.inventory import DERIVED, TIME_COLUMN, Inventory, says_simulated
from transforms.tables.dates import is_serial_date, read_times
from transforms.tables.headers import Vocabulary
from transforms.tables.numbers import read_numbers
from transforms.tables.table import Table, read_table

MIN_SCORED_ROWS = 20
MAX_ROWS = 500_000
KEY = ["time", "number"]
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
_VOCABULARY = Vocabulary(TIME_COLUMN | _OTHER_NAMES | {"simulated": ""})
_EXPECTED = f"Its columns should be time, {', '.join(READINGS)}."


@dataclass(frozen=True)
class Readings:
    """Rows in the file's order. Each has a `time` or, in a file that only numbers its rows, a `number`."""

    rows: pd.DataFrame  # time, number, written (the time as typed), file, line, the readings, any scores
    simulated: bool
    derived: tuple[str, ...]  # the readings that the inventory supplied


def read_readings(path: Path, inventory: Inventory | None = None, encoding: str | None = None) -> Readings:
    table = read_table(path, _VOCABULARY, _EXPECTED, encoding)
    readings = _read(table, READINGS, inventory)
    distinct = readings.rows.drop_duplicates(KEY + READINGS)
    problem = "is also the time of an earlier row with other readings. Add the time of day, or keep one row."
    table.refuse(distinct.duplicated(KEY), table.require(["time"])["time"], problem)
    return readings


def read_scored(path: Path, inventory: Inventory | None = None, encoding: str | None = None) -> Readings:
    table = read_table(path, _VOCABULARY, _EXPECTED, encoding)
    columns = table.require(
        SCORES, "A scored file has the readings, and your score from 0 to 1 for each group."
    )
    scored = _read(table, READINGS + SCORES, inventory)
    for group in GROUPS:
        scores = scored.rows[group.name]
        table.refuse((scores < 0) | (scores > 1), columns[group.name], "is not a score from 0 to 1.")
        if (complete := len(scored.rows[[*group.readings, group.name]].dropna())) < MIN_SCORED_ROWS:
            raise InputError(
                f"{table.name} has too few rows to learn from: {complete} with a {group.name} score and its "
                f"four readings. At least {MIN_SCORED_ROWS} are needed, and 70 or more are advised."
            )
    return scored


def _read(table: Table, names: list[str], inventory: Inventory | None) -> Readings:
    if len(table.cells) > MAX_ROWS:
        raise InputError(f"{table.name} has more than {MAX_ROWS:,} rows, which is the limit.")
    absent = [name for name in DERIVED if table.find(name) is None]
    advice = f"--inventory can supply {', '.join(absent)}." if absent and not inventory else ""
    columns = table.require(["time", *(name for name in names if not (inventory and name in absent))], advice)
    time = columns.pop("time")
    numbers = read_numbers(table, columns.values(), percent_as_share=True)
    figures = numbers.set_axis(list(columns), axis=1).reindex(columns=names)
    rows = pd.concat([_times(table, time), figures], axis=1)
    derived = tuple(name for name in DERIVED if inventory and rows[name].isna().any())
    if inventory and derived:
        rows = rows.fillna(inventory.at(rows["time"], table.name))
    return Readings(
        rows, says_simulated(table) or bool(inventory and derived and inventory.simulated), derived
    )


def _times(table: Table, column: int) -> pd.DataFrame:
    texts = table.cells[column]
    times = pd.DataFrame(
        {
            "time": np.datetime64("NaT", "us"),
            "number": np.nan,
            "written": texts,
            "file": table.name,
            "line": texts.index,
        }
    )
    if all(re.fullmatch(r"\d{1,7}(\.0+)?", text) for text in texts) and not all(map(is_serial_date, texts)):
        return times.assign(number=texts.astype(float))
    return times.assign(time=read_times(table, column, utc=True))
