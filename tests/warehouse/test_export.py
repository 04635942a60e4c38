import resource
from datetime import date, datetime

import duckdb
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from warehouse import WarehouseError
from warehouse.export.tables import FORMATS, export
from warehouse.export.workbook import write_workbook
from warehouse.store import Store

TEXT = st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1)
CELLS = {
    "VARCHAR": TEXT | st.sampled_from(["=1+1", "{=A1}", "<b>&amp;", " padded "]),
    "DOUBLE": st.floats(allow_nan=False, allow_infinity=False),
    "INTEGER": st.integers(-(10**9), 10**9),
    "BOOLEAN": st.booleans(),
    "DATE": st.dates(date(1990, 1, 1), date(2100, 1, 1)),
    "TIMESTAMP": st.datetimes(datetime(1990, 1, 1), datetime(2100, 1, 1)).map(
        lambda at: at.replace(microsecond=0)
    ),
}


@given(st.lists(st.tuples(*(st.none() | cell for cell in CELLS.values())), min_size=1, max_size=4))
def test_a_workbook_gives_back_every_cell_and_no_formula(tmp_path_factory, rows):
    path, connection = tmp_path_factory.getbasetemp() / "cells.xlsx", duckdb.connect()
    connection.execute(f"CREATE TABLE cells ({', '.join(f'a_{kind} {kind}' for kind in CELLS)})")
    connection.executemany("INSERT INTO cells VALUES (?, ?, ?, ?, ?, ?)", rows)
    write_workbook({"cells": connection.table("cells")}, path)
    _, *read = openpyxl.load_workbook(path)["cells"]
    assert all(cell.data_type != "f" for row in read for cell in row)
    values = [[cell.value for cell in row] for row in read]
    assert [(*row[:4], row[4] and row[4].date(), row[5]) for row in values] == rows


@pytest.mark.parametrize("form", FORMATS)
def test_a_full_disk_is_named_and_leaves_the_old_file(tmp_path, form):
    (target := tmp_path / "out" / f"series.{form}").parent.mkdir()
    target.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with Store(tmp_path).trying() as database:
        database.execute(
            "INSERT INTO series (indicator, source_name) SELECT md5(range::TEXT), 'a' FROM range(20000)"
        )
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
        try:
            with pytest.raises(WarehouseError, match=r"Cannot write .*: File too large"):
                export(database, ["series"], target, form)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_text() for file in target.parent.iterdir()] == ["old"]
