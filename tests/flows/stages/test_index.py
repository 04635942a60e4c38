"""From claims to counts and indices, in a real warehouse."""

import shutil
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

from flows.events.index import Change, CountsChanged
from flows.stages.index import derive
from flows.stages.panels import stored_panel
from flows.views import describe
from transforms import InputError
from transforms.vocabulary import nth_week

DERIVED = (
    "(SELECT * EXCLUDE (version, recorded_at, run_id) FROM counts)",
    "checks",
    "weeks",
    "index_values",
    "index_contributions",
    "windows",
    "series_history",
    "series_quality",
    "yearly_quality",
    "broken_chains",
    "outcomes",
)


def week(issue):
    return nth_week(2021, issue)


class Warehouse:
    def __init__(self, database, corrections):
        self.database, self.corrections = database, corrections

    def derive(self):
        return derive(self.database, self.corrections, "run")

    def ask(self, sql, *parameters):
        return [tuple(row.values()) for row in self.database.rows(sql, *parameters)]

    def derived(self):
        return {name: self.ask(f"FROM {name} ORDER BY ALL") for name in DERIVED}

    def table(self, series, values, source="feed", first=1, sha256="file"):
        self.database.execute("DELETE FROM imported_cells WHERE indicator = ?", series)
        cells = pd.DataFrame({"week_start": [week(first + n) for n in range(len(values))], "value": values})
        self.database.append(
            "imported_cells", cells.assign(indicator=series, source_name=source, sha256=sha256)
        )
        self.database.upsert(
            "series", pd.DataFrame({"indicator": [series], "source_name": source}), ["indicator"]
        )

    def index(self, target, **weights):
        self.database.upsert("indices", pd.DataFrame({"index_name": [target], "target": target}), ["target"])
        members = pd.DataFrame(weights.items(), columns=["indicator", "weight"]).assign(index_name=target)
        self.database.upsert("index_members", members, ["index_name"])

    def report(self, issue, *facts, title=None, refusal=None):
        """A fact is (indicator, kind, value), and perhaps its witness."""
        order = self.database.value("SELECT count(*) FROM reports")
        came = datetime(2022, 1, 1) + timedelta(hours=order)
        file = {"sha256": str((issue, facts, title, refusal))}
        self.database.append_row(
            "reports",
            file
            | {"address": f"{issue}.pdf", "fetched_at": came, "stored_at": came, "parser_version": "1"}
            | {"listed_year": 2021, "listed_issue": issue, "year": 2021, "issue": title or issue}
            | {"refusal": refusal, "refusal_detail": refusal and "It is a scan"},
        )
        for indicator, kind, value, *witness in facts:
            fact = {"indicator": indicator, "kind": kind, "value": value, "precision": 1, "page": 2}
            text = {"witness": "".join(witness) or "prose", "matched_text": f"{indicator} {value}"}
            self.database.append_row("facts", file | fact | text)

    def correct(self, *lines):
        self.corrections.write_text("\n".join(["week_start,indicator,value,change_pct,reason", *lines]))


@pytest.fixture
def warehouse(home, tmp_path):
    with home.store.trying() as database:
        yield Warehouse(database, tmp_path / "corrections.csv")


def noise(weeks, seed=0):
    return np.random.default_rng(seed).integers(50, 150, weeks).astype(float)


def test_a_report_outranks_a_table_and_a_correction_outranks_both(warehouse):
    warehouse.table("defaced_sites", [1, 2, 3, 4, 5], "past.csv")
    warehouse.report(2, ("defaced_sites", "count", 20))
    warehouse.report(3, ("defaced_sites", "count", 30))
    warehouse.report(4, ("defaced_sites", "change", -87))
    warehouse.report(5, ("phishing_pages", "count", 7))
    warehouse.correct(f"{week(3)},defaced_sites,31,,erratum")
    warehouse.derive()
    assert warehouse.ask(
        "SELECT value, change_pct, source_name FROM counts WHERE indicator = 'defaced_sites'"
    ) == [
        (1, None, "past.csv"),
        (20, None, "cncert"),
        (31, None, "corrections"),
        (4, -87, "past.csv"),
        (5, None, "past.csv"),
    ]


def test_a_feeds_new_file_adds_versions_only_of_what_changed_and_the_evidence_follows(warehouse):
    warehouse.table("kev", [5, 6, 7], sha256="monday")
    warehouse.derive()
    warehouse.table("kev", [5, 8, 7, 9], sha256="tuesday")
    [changed] = warehouse.derive()
    assert changed == CountsChanged(2, 1, 1, 0, (Change(week(2), "kev", 6, 8, None, None),))
    assert "kev, week of 2021-01-04: 6 -> 8" in describe(changed)
    assert warehouse.ask("SELECT count(*) FROM count_versions") == [(5,)]
    assert warehouse.ask("SELECT version, sha256 FROM counts") == [(n, "tuesday") for n in (1, 2, 1, 1)]


def test_each_index_ends_in_its_own_week_and_follows_its_weights(warehouse):
    warehouse.table("kev", noise(40), "kev")
    warehouse.table("ics", noise(35, 1), "ics")
    warehouse.index("sa", kev=0.5, ics=0.5)
    warehouse.index("sa:kev", kev=1)
    warehouse.index("sa:later", absent=1)
    warehouse.derive()
    ends = "SELECT target, max(week_start) FROM index_values GROUP BY ALL ORDER BY ALL"
    assert warehouse.ask(ends) == [("sa", week(35)), ("sa:kev", week(40))]
    assert warehouse.ask("SELECT week_start, sa IS NULL FROM latest_week") == [(week(35), False)]
    panel = stored_panel(warehouse.database)
    for target in ("sa", "sa:kev"):
        stored = warehouse.database.frame("SELECT sa FROM index_values WHERE target = ?", target).sa
        np.testing.assert_array_equal(panel.indices[target].values[: len(stored)], stored)

    warehouse.index("sa", kev=1)
    assert warehouse.derive() == [CountsChanged()]
    assert warehouse.ask("SELECT sa FROM situation") == warehouse.ask(
        "SELECT sa FROM index_values WHERE target = 'sa:kev'"
    )


@pytest.mark.parametrize(("factor", "check"), [(1000, "far_above_usual"), (1e-3, "far_below_usual")])
@pytest.mark.parametrize("place", [0, 20, 39])
def test_a_count_of_the_wrong_size_is_stored_and_named_once(warehouse, place, factor, check):
    values = 1000 * noise(40)
    values[place] *= factor
    warehouse.table("kev", values)
    _, suspects = warehouse.derive()
    assert f"kev, week of {week(place + 1)}: {values[place]:,.0f}" in describe(suspects)
    assert warehouse.ask("SELECT check_name, severity, value FROM checks JOIN counts USING (week_start)") == [
        (check, "warning", values[place])
    ]
    warehouse.table("kev", [*values, 100_000])
    assert len(warehouse.derive()) == 1


def test_a_week_that_has_not_ended_and_empty_rows_at_the_end_head_nothing(warehouse, set_today):
    set_today(week(5) + timedelta(days=3))
    warehouse.table("kev", [5, 6, None, None, 2, None])
    warehouse.derive()
    assert warehouse.ask("SELECT max(week_start) FROM series_history") == [(week(2),)]
    assert warehouse.ask("SELECT week_start, check_name FROM checks") == [(week(5), "week_in_future")]


def test_every_gap_has_its_true_reason(warehouse):
    spreads = ("malware_spreads", "count", 9)
    warehouse.report(1, spreads, ("defaced_sites", "count", 4988), ("defaced_sites", "count", 4989, "panel"))
    warehouse.report(2, refusal="no_text_layer")
    failure = {"year": 2021, "issue": 3, "reason": "not_found", "detail": "HTTP 404"}
    warehouse.database.append_row("failed_downloads", failure)
    warehouse.report(5, ("defaced_sites", "change", 5))
    warehouse.table("tickets", [1, None, 3])
    warehouse.derive()

    def reasons(name):
        return warehouse.ask("SELECT reason, detail FROM series_history WHERE indicator = ?", name)

    lost = [("report_refused", "It is a scan"), ("download_failed", "HTTP 404"), ("no_report", None)]
    both = "the text on page 2 gives 4,988, but the summary panel on page 2 gives 4,989"
    assert reasons("defaced_sites") == [("counts_disagree", both), *lost, ("percentage_only", None)]
    assert reasons("malware_spreads") == [(None, None), *lost, ("not_printed", None)]
    assert reasons("tickets") == [(None, None), ("empty_cell", None), (None, None)]


def test_mistakes_that_are_taken_back_leave_no_trace(warehouse):
    warehouse.index("sa", defaced_sites=1)
    for issue, value in enumerate(noise(30), start=1):
        warehouse.report(issue, ("defaced_sites", "count", value))
    warehouse.derive()
    clean = warehouse.derived()

    warehouse.report(29, ("defaced_sites", "count", 1e6), ("phishing_pages", "change", 3))
    warehouse.report(30, ("defaced_sites", "count", 1), title=29)
    warehouse.table("tickets", noise(50))
    warehouse.correct(f"{week(20)},defaced_sites,unknown,,slip", f"{week(45)},defaced_sites,,4,slip")
    warehouse.derive()
    assert all(rows != clean[name] for name, rows in warehouse.derived().items())

    for issue in (29, 30):
        warehouse.database.execute("UPDATE reports SET fetched_at = '2023-01-01' WHERE rowid = ?", issue - 1)
    warehouse.database.execute("DELETE FROM imported_cells")
    warehouse.corrections.unlink()
    warehouse.derive()
    assert warehouse.derived() == clean


def test_a_correction_waits_while_its_series_is_gone_and_a_misspelt_one_is_refused(warehouse):
    warehouse.table("tickets", [1, 2])
    warehouse.correct(f"{week(1)},tikets,5,,erratum")
    with pytest.raises(InputError, match=r"line 2: tikets .* Did you mean 'tickets'"):
        warehouse.derive()
    warehouse.correct(f"{week(1)},tickets,5,,erratum")
    warehouse.derive()
    warehouse.database.execute("DELETE FROM imported_cells")
    changed, idle = warehouse.derive()
    assert changed.withdrawn == 2 and "tickets" in describe(idle)
    assert not any(warehouse.derived().values())
    assert stored_panel(warehouse.database).names == ()


def test_unchanged_claims_are_not_judged_again(home):
    with home.store.writing() as database:
        warehouse = Warehouse(database, home.corrections)
        warehouse.table("kev", noise(20))
        warehouse.derive()
        warehouse.index("sa", kev=1)
    script = (
        "import sys, pathlib; from flows.stages.index import derive; from warehouse.store import Store\n"
        "home = pathlib.Path(sys.argv[1])\n"
        "with Store(home).writing() as database:\n"
        "    derive(database, home / 'corrections.csv', 'run')\n"
        "    print(database.value('SELECT count(*) FROM situation'), 'great_expectations' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, home.folder], text=True) == "20 False\n"


def test_a_home_of_format_1_shows_what_it_would_derive_and_no_future_week(home):
    shutil.unpack_archive(Path(__file__).parents[2] / "data/home-format-1.tar.xz", home.folder, filter="data")
    with duckdb.connect(home.store.newest) as old:
        for table in ("count_versions", "situation"):
            old.execute(
                f"INSERT INTO {table} SELECT * REPLACE ('2062-01-02' AS week_start) FROM {table} LIMIT 1"
            )
    shown = ["weeks", "outcomes", "yearly_quality", "(SELECT week_start, sa FROM latest_week)"]
    shown += ["(SELECT week_start, indicator, value, source_name, sha256, chain_start FROM counts)"]
    with home.store.trying() as database:
        migrated = [database.frame(f"FROM {name} ORDER BY ALL") for name in shown]
        changed, *_ = derive(database, home.corrections, "run")
        assert (changed.weeks, changed.withdrawn) == (0, 1)
        for name, rows in zip(shown, migrated, strict=True):
            pd.testing.assert_frame_equal(rows, database.frame(f"FROM {name} ORDER BY ALL"), obj=name)


def test_a_correction_follows_its_series_through_a_rename(warehouse):
    warehouse.table("phishing", [1, 2])
    warehouse.database.execute("UPDATE series SET was = ['phish']")
    warehouse.correct(f"{week(1)},phish,5,,erratum")
    warehouse.derive()
    assert warehouse.ask("SELECT indicator, value FROM counts") == [("phishing", 5), ("phishing", 2)]


def test_a_label_that_was_not_read_has_its_own_reason_and_its_sentence(warehouse):
    warehouse.report(1, ("defaced_sites", "unread", None), ("phishing_pages", "count", 3))
    warehouse.derive()
    found = warehouse.ask("SELECT reason, matched_text FROM counts WHERE indicator = 'defaced_sites'")
    assert found == [("label_not_read", "defaced_sites None")]
