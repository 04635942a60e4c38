"""Reading tables at scale, and refusing them past a limit: `python -m benchmarks.events [EVENTS]`."""

import gzip
import lzma
import os
import sys
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.processes import sitcast
from benchmarks.timing import median_seconds, print_ratio
from transforms.tables.keys import Reading
from transforms.tables.reader import read_cells

ROUNDS = 3
CATEGORIES = ["Phishing", "Malware", "Scan", "Spam", "Fraud", "Denial of service"]
EVENTS = ("--rows", "events", "--time", "created")
MEGABYTE = 10**6


def write_events(path: Path, count: int, spelling: str) -> None:
    """Simulated tickets over five years, in no order."""
    random = np.random.default_rng(0)
    for first in range(0, count, 250_000):
        numbers = np.arange(first, min(first + 250_000, count))
        times = np.datetime64("2020-01-06", "s") + random.integers(0, 5 * 364 * 86400, len(numbers))
        rows = {
            "number": "INC" + pd.Series(numbers).astype(str),
            "created": pd.DatetimeIndex(times).strftime(spelling),
            "category": random.choice(CATEGORIES, len(numbers)),
            "state": random.choice(["Open", "Closed"], len(numbers)),
        }
        pd.DataFrame(rows).to_csv(path, mode="a", header=not first, index=False)


def by_pandas(path: Path, reading: Reading) -> pd.Series:
    events = pd.read_csv(path, parse_dates=["created"])
    events = (events.drop_duplicates(reading.id) if reading.id else events).set_index("created")
    events = events.tz_convert(reading.timezone) if reading.timezone else events
    if reading.by:
        events.groupby(reading.by).resample("W").size()
    return events.resample("W").size()


def beside_pandas(work: str, path: Path, **keys: str) -> None:
    reading = Reading.model_validate({"rows": "events", "time": "created", **keys})
    ours = partial(read_cells, path, reading, name="tickets", now=datetime(2026, 1, 1))
    counts = ours().cells.query("indicator == 'tickets'")["value"].tolist()
    assert counts == by_pandas(path, reading).tolist()[: len(counts)], "the counts differ from pandas'"
    seconds = median_seconds({"ours": ours, "pandas": partial(by_pandas, path, reading)}, ROUNDS)
    print_ratio(work, seconds["ours"], "pandas", seconds["pandas"])


def past_a_limit(folder: Path) -> Iterator[tuple[str, Path, tuple[str, ...]]]:
    def written(name: str, opener: Callable, head: bytes, line: bytes, megabytes: int) -> Path:
        with opener(folder / name, "wb") as file:
            file.write(head)
            for _ in range(megabytes):
                file.write(line * (MEGABYTE // len(line)))
        return folder / name

    wide = b"date" + b"".join(b",s%d" % number for number in range(999)) + b"\n"
    row, event = b"2024-01-08" + b",1" * 999 + b"\n", b"2024-01-08\n"
    yield "too many cells", written("cells.csv", open, wide, row, 60), ()
    yield "too many bytes", written("bytes.csv", open, b"date,x\n", b"2024-01-08,1\n", 220), ()
    yield "one endless line", written("line.csv", open, b"", b"a", 100), EVENTS
    yield "nesting", written("deep.json", open, b"", b"[", 100), EVENTS
    yield "too many JSON values", written("values.json", open, b"[", b"[],", 100), EVENTS
    packers: dict[str, Callable] = {
        "gz": gzip.open,
        "xz": partial(lzma.open, preset=0),
        "zst": lambda path, _: pa.output_stream(path, compression="zstd"),
    }
    for suffix, packer in packers.items():
        yield f"a bomb, {suffix}", written(f"bomb.{suffix}", packer, b"created\n", event, 400), EVENTS
    with zipfile.ZipFile(folder / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("[Content_Types].xml", "")
        written("sheet", lambda *_: book.open("xl/worksheets/sheet1.xml", "w"), b"", b"<c/>", 400)
    yield "a bomb, xlsx", folder / "bomb.xlsx", ()


def apart(work: Callable, *arguments: object, **keys: str) -> None:
    """In another process, since a command's peak memory starts from that of the process that runs it."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(work, *arguments, **keys).result()


def main(folder: Path, count: int) -> None:
    for size in (count // 5, count):
        apart(write_events, path := folder / f"{size}.csv", size, "%Y-%m-%d %H:%M:%S")
        done = sitcast("import", path, *EVENTS, "--home", folder / f"home-{size}")
        print(f"import of {size:,} events: {done.seconds:.1f} s, peak {done.peak_mb:,.0f} MB", flush=True)
    apart(beside_pandas, f"{count:,} events", path)
    apart(beside_pandas, "with `by`", path, by="category")
    apart(beside_pandas, "with `id`", path, id="number")
    for work, spelling, keys in (
        ("in another zone", "%Y-%m-%dT%H:%M:%SZ", {"timezone": "Asia/Shanghai"}),
        ("month first", "%m/%d/%Y %H:%M", {}),
    ):
        path.unlink()
        apart(write_events, path, count, spelling)
        apart(beside_pandas, work, path, **keys)
    for work, path, options in past_a_limit(folder):
        done = sitcast("import", path, *options, check=False)
        assert "limit" in done.output, done.output
        print(f"refusing {work}: {done.seconds:.2f} s, peak {done.peak_mb:,.0f} MB", flush=True)
        path.unlink()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        os.environ["SITCAST_HOME"] = str(Path(scratch) / "home")
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 5_000_000)
