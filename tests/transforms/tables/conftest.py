from datetime import datetime

import pytest

from transforms.tables.keys import Reading
from transforms.tables.reader import read_cells, read_tally


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "export"

    def saved(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return saved


@pytest.fixture(scope="module")
def tally_of(saved):
    return lambda content, name="t", **keys: read_tally(saved(content), Reading(**keys), name=name)


@pytest.fixture(scope="module")
def weeks_in(saved):
    """A file's known counts, as {(Monday, series): count}."""

    def weeks_in(content, **keys):
        cells = read_cells(saved(content), Reading(**keys), name="t", now=datetime(2026, 1, 1)).cells
        return {
            (f"{c.week_start:%F}", c.indicator): c.value for c in cells.dropna(subset="value").itertuples()
        }

    return weeks_in
