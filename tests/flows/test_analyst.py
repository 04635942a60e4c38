"""What an analyst meets: views, exports and the report, on a home that spans the changing eras."""

import csv
import json
import re
from datetime import date
from pathlib import Path

import duckdb
import openpyxl
import pytest

from flows.cli.demo import sample_site
from flows.runtime.home import Home
from warehouse.dictionary import dictionary

ROOT = Path(__file__).parents[2]
COOKBOOK = re.findall(r"```sql\n(.*?)```", (ROOT / "docs" / "queries.md").read_text(), re.DOTALL)
HOSTILE = '=HYPERLINK("x")</a><img src=x onerror="document.title=1">\x1b[2J'


@pytest.fixture(scope="module")
def home(tmp_path_factory, sitcast_in):
    home = Home(tmp_path_factory.mktemp("analyst"))
    with (
        pytest.MonkeyPatch.context() as patch,
        sample_site(date(2025, 9, 1), years=range(2023, 2026)) as site,
    ):
        patch.setenv("SITCAST_MODELS", "default")
        site.publish_late(2025, 5, date.max)
        assert (
            sitcast_in(home.folder, "backfill", "--site", site.url, "--to", 2025, "--no-forecast").code == 0
        )
        with home.corrections.open("w", newline="") as file:
            lines = [
                ["year", "issue", "indicator", "count", "reason"],
                [2023, 30, "phishing_pages", "unknown", HOSTILE],
            ]
            csv.writer(file).writerows(lines)
        assert sitcast_in(home.folder, "run", "--site", site.url).code == 0
    examples = ROOT / "examples"
    readings, scored = examples / "simulated-readings.csv", examples / "simulated-scores.csv"
    assessed = sitcast_in(
        home.folder, "assess", readings, "--scores", scored, "--out", home.folder / "levels.csv"
    )
    assert assessed.code == 0, assessed.err
    return home


@pytest.mark.parametrize("sql", COOKBOOK)
def test_every_cookbook_query_has_an_answer(home, query, sql):
    assert query(home, sql)


def test_the_data_dictionary_is_the_generated_one():
    assert (ROOT / "docs" / "data-dictionary.md").read_text().strip() == dictionary()


def test_the_views_agree_with_the_stored_scores(home, query):
    from_view = """
        SELECT target, horizon, count(*), avg(abs(outcome - median)), avg(CAST(within_80 AS INTEGER))
        FROM forecast_outcomes WHERE model_id = 'default' AND outcome IS NOT NULL AND NOT crosses_break
        GROUP BY ALL ORDER BY ALL"""
    scored = """
        SELECT target, horizon, weeks, mae, coverage_80 FROM track_record
        WHERE model_id = 'default' ORDER BY ALL"""
    assert query(home, from_view) == [pytest.approx(row) for row in query(home, scored)]


def test_percentages_alone_give_an_index_and_a_forecast_that_says_its_unit(home, query):
    assert query(home, "SELECT sa IS NOT NULL, coverage FROM latest_week") == [(True, 0.45)]
    units = query(home, "SELECT DISTINCT target = 'sa', unit, stale FROM latest_forecast ORDER BY ALL")
    assert units == [(False, "chained", True), (False, "count", True), (True, "index", True)]
    for total, worse in query(
        home, "SELECT safe + mild + general + moderate + high, chance_worse FROM level_outlook"
    ):
        assert total == pytest.approx(1) and 0 <= worse <= 1


def test_status_says_which_correction_would_mend_a_chain(sitcast):
    assert re.search(
        r"phishing_pages has no count or percentage for the week of 2025-01-27.*corrections.csv",
        sitcast("status").out,
    )


def test_sql_prints_each_format_and_cannot_write(sitcast, home, capfd):
    question = "SELECT reason FROM counts WHERE status = 'corrected'"
    assert json.loads(sitcast("sql", question, "--format", "json").out)[0]["reason"].startswith("=HYPERLINK")
    as_csv = sitcast("sql", question, "--format", "csv")
    assert as_csv.out.splitlines()[1].startswith("\"'=HYPERLINK") and "SIMULATED" in as_csv.err
    shown = sitcast("sql", question).out + capfd.readouterr().out
    assert "SIMULATED" in shown and "HYPERLINK" in shown and "\x1b" not in shown
    odd = sitcast("sql", "SELECT 'nan'::DOUBLE AS a, ['inf'::DOUBLE] AS b; -- odd", "--format", "json")
    assert odd.out.strip() == '[{"a": null, "b": [null]}]'
    assert sitcast("sql", "PIVOT runs ON command USING count(*) GROUP BY outcome").code == 0
    for bad in (
        "DELETE FROM runs",
        "SELEKT 1",
        f"ATTACH '{home.store.published}' AS other (READ_WRITE); DELETE FROM other.runs",
        f"WITH written AS (COPY runs TO '{home.report}') FROM written",
    ):
        refused = sitcast("sql", bad)
        assert refused.code == 1 and "nothing was changed" in refused.err


def test_exports_hold_the_same_rows_and_keep_text_as_text(sitcast, home, query, tmp_path):
    for form in ("csv", "parquet", "xlsx"):
        assert sitcast("export", "--format", form, "--out", tmp_path).code == 0
    stored = query(home, "SELECT *, true FROM counts")
    assert duckdb.read_parquet(str(tmp_path / "counts.parquet")).fetchall() == stored
    with (tmp_path / "counts.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len(stored) and {row["simulated"] for row in rows} == {"True"}
    assert [row["reason"][:3] for row in rows if row["status"] == "corrected"] == ["'=H"]
    assert any(row["change_pct"].startswith("-") for row in rows)
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "sitcast.xlsx")["counts"] for cell in row]
    assert [cell.data_type for cell in cells if str(cell.value).startswith("=")] == ["s"]
    assert "sample home" in sitcast("import", tmp_path / "counts.csv").err


def test_nixtla_format_has_a_column_for_each_model_and_band(sitcast, home, query, tmp_path):
    sitcast("export", "forecasts_nixtla", "--out", tmp_path / "wide.parquet")
    wide = duckdb.read_parquet(str(tmp_path / "wide.parquet"))
    assert wide.columns[:6] == ["unique_id", "ds", "cutoff", "y", "default", "default-lo-50"]
    assert [str(kind) for kind in wide.types[1:3]] == ["TIMESTAMP"] * 2 and not wide.filter("y IS NULL")
    last = (
        wide.filter("unique_id = 'sa'").order("cutoff DESC, ds").project('ds::DATE, "default", "naive-hi-95"')
    )
    assert last.fetchall()[:1] == query(
        home,
        "SELECT target_end_date, max(median) FILTER (model_id = 'default'), "
        "max(high_95) FILTER (model_id = 'naive') "
        "FROM forecast_outcomes WHERE target = 'sa' AND horizon = 1 AND within_80 IS NOT NULL "
        "GROUP BY 1 ORDER BY 1 DESC LIMIT 1",
    )
