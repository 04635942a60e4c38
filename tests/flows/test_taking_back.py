"""Whatever has happened to a home, it equals a clean one that was given only the claims in force."""

import shutil
import threading
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from flows.runtime.home import Home
from transforms.vocabulary import issue_of, nth_week

WEEKS = [nth_week(2019, 1) + timedelta(weeks=n) for n in range(125)]
HISTORY = 120  # weeks in the first import; the site has the rest
TODAY = WEEKS[-1] + timedelta(days=11)
LABELS = {"defaced_sites": "境内被篡改网站数量", "phishing_pages": "针对境内网站的仿冒页面数量"}
TITLE = "网络安全信息与动态周报-{}年第{}期"
TRUTH = dict(
    zip([*LABELS, "tickets"], np.random.default_rng(0).integers(300, 900, (3, len(WEEKS))), strict=True)
)

COMPARED = {
    "counts": "SELECT * EXCLUDE (version, recorded_at, run_id) FROM counts",
    "checks": "FROM checks",
    "indices": "FROM index_values",
    "parts": "FROM index_contributions",
    "history": "FROM series_history",
}
FORECASTS = {
    "forecast": "SELECT * EXCLUDE (issued_at) FROM latest_forecast",
    "totals": "SELECT * EXCLUDE (issued_at) FROM latest_totals",
    "levels": "FROM index_outlook",
}


@dataclass(frozen=True)
class Table:
    series: tuple[str, ...]
    weeks: range
    factor: int = 1
    gap: int | None = None

    @property
    def cells(self):
        weeks = [week for week in self.weeks if week != self.gap]
        return {
            (WEEKS[week], name): self.factor * TRUTH[name][week] for week in weeks for name in self.series
        }

    def write(self, path):
        pd.Series(self.cells).unstack().rename_axis("week_start").to_csv(path)
        return path


@dataclass(frozen=True)
class Issue:
    week: int
    heading: str = "right"  # or `last_week`, `next_year`
    factor: int = 1
    prints_counts: bool = True

    @property
    def cells(self):
        """What it adds to the counts."""
        if self.heading == "last_week" or not self.prints_counts:
            return {}
        return {(WEEKS[self.week], name): self.factor * TRUTH[name][self.week] for name in LABELS}

    @property
    def row(self):
        link = f'<a href="{self.week}.html">{TITLE.format(*issue_of(WEEKS[self.week]))}</a>'
        return f"<li><span>[{WEEKS[self.week] + timedelta(days=10)}]</span>{link}</li>"

    @property
    def page(self):
        start = WEEKS[self.week - (self.heading == "last_week")]
        (year, number), end = issue_of(start), start + timedelta(days=6)
        figures = {
            label: f"为{self.factor * TRUTH[name][self.week]}个" if self.prints_counts else "较上周上升4.0%"
            for name, label in LABELS.items()
        }
        return (
            f'<h2 class="artil_tit">{TITLE.format(year + (self.heading == "next_year"), number)}</h2>'
            f'<div class="artil_content"><p>{start.month}月{start.day}日-{end.month}月{end.day}日</p>'
            f"<p>本周{'；'.join(map(''.join, figures.items()))}。</p></div>"
        )


@dataclass(frozen=True)
class Claims:
    tables: tuple[tuple[int, Table], ...] = ()  # by the import's number
    issues: tuple[Issue, ...] = ()
    corrections: tuple[tuple[int, str, int | None], ...] = ()
    weight: int = 1

    @property
    def counts(self):
        """Worked out apart from the code under test."""
        found = Table(tuple(TRUTH), range(HISTORY)).cells
        for claim in (*dict(self.tables).values(), *self.issues):
            found |= claim.cells
        found |= {(WEEKS[week], name): value for week, name, value in self.corrections}
        return {key: value for key, value in found.items() if value is not None}

    def write_settings(self, home):
        home.settings_file.write_text(
            '[sources.cncert]\npreset = "cncert"\n'
            f"[indices.overall]\nweights = {{ defaced_sites = {self.weight}, phishing_pages = 2 }}\n"
            "[indices.ours]\nweights = { tickets = 3, phishing_pages = 1 }\n"
        )
        lines = [f"{WEEKS[week]},{name},{value or 'unknown'},why" for week, name, value in self.corrections]
        home.corrections.write_text("\n".join(["week_start,indicator,value,reason", *lines]))


class Site(SimpleHTTPRequestHandler):
    def send_head(self):
        del self.headers["If-Modified-Since"]  # pages change several times a second
        return super().send_head()

    def log_message(self, *_):
        pass


class World:
    """A site on loopback, and homes that begin with the true history."""

    def __init__(self, folder, address, sitcast_in):
        self.folder, self.address, self.sitcast_in, self.numbers = folder, address, sitcast_in, count()
        self.first = Home(folder / "first")
        self.command(self.first, "import", Table(tuple(TRUTH), range(HISTORY)).write(folder / "history.csv"))
        self.clean = cache(self._clean)

    def command(self, home, *arguments, code=0):
        result = self.sitcast_in(home.folder, *arguments)
        assert result.code == code, result.out + result.err

    def new_home(self, claims):
        home = Home(
            shutil.copytree(self.first.folder, self.folder / f"home{next(self.numbers)}", symlinks=True)
        )
        claims.write_settings(home)
        return home

    def give(self, home, number, table):
        self.command(home, "import", table.write(self.folder / f"table{number}.csv"))

    def run(self, home, issues):
        pages = {f"{issue.week}.html": issue.page for issue in issues}
        pages["index.html"] = f'<ul class="waring_con">{"".join(issue.row for issue in issues[::-1])}</ul>'
        (column := self.folder / "site/publish/main/44").mkdir(parents=True, exist_ok=True)
        for name, body in pages.items():
            (column / name).write_text(f'<html><meta charset="utf-8"><body>{body}</body></html>', "utf-8")
        self.command(home, "run", "--site", self.address, code=int(issues[-1].heading == "last_week"))

    def _clean(self, claims):
        home = self.new_home(claims)
        for number, table in claims.tables:
            self.give(home, number, table)
        if claims.issues:
            self.run(home, claims.issues)
        else:
            self.command(home, "forecast")
        return shown(home, COMPARED | FORECASTS)


def shown(home, queries):
    with home.store.reading() as database:
        return {name: database.frame(f"FROM ({query}) ORDER BY ALL") for name, query in queries.items()}


class Mistakes(RuleBasedStateMachine):
    def __init__(self, world):
        super().__init__()
        self.world, self.claims, self.imports = world, Claims(), count(2)
        self.home = world.new_home(self.claims)
        self.forecast()

    def change(self, **claims):
        self.claims = replace(self.claims, **claims)

    @rule(
        series=st.sampled_from([("tickets",), ("defaced_sites",), tuple(TRUTH)]),
        first=st.sampled_from([117, 119, 121, 123, 90, 30]),
        factor=st.sampled_from([1000, 2, 1]),
        has_gap=st.booleans(),
    )
    def import_table(self, series, first, factor, has_gap):
        table = Table(
            series, range(first, min(first + 4, len(WEEKS))), factor, first + 2 if has_gap else None
        )
        self.world.give(self.home, number := next(self.imports), table)
        self.change(tables=(*self.claims.tables, (number, table)))

    @precondition(lambda self: self.claims.tables)
    @rule(which=st.integers(0, 5))
    def undo(self, which):
        tables = list(self.claims.tables)
        number, _ = tables.pop(which % len(tables))
        self.world.command(self.home, "undo", number)
        self.change(tables=tuple(tables))
        self.forecast_from = self.claims

    @rule(
        week=st.sampled_from([119, 121, 124, 100]),
        name=st.sampled_from(list(TRUTH)),
        value=st.sampled_from([500_000, 100, None]),  # a slight revision would keep the trained weights
    )
    def correct(self, week, name, value):
        others = [line for line in self.claims.corrections if line[:2] != (week, name)]
        self.change(corrections=(*others, (week, name, value)))
        self.forecast()

    @precondition(lambda self: self.claims.corrections)
    @rule()
    def remove_correction(self):
        self.change(corrections=self.claims.corrections[1:])
        self.forecast()

    @rule(weight=st.integers(2, 4))
    def reweigh(self, weight):
        self.change(weight=weight)
        self.forecast()

    @rule(
        week=st.integers(HISTORY, len(WEEKS) - 1),
        heading=st.sampled_from(["right", "last_week", "next_year"]),
        factor=st.sampled_from([1, 1000]),
        prints_counts=st.booleans(),
    )
    def publish(self, week, heading, factor, prints_counts):
        """Lists an issue or replaces it. Weeks that are passed over are gaps."""
        issues = {issue.week: issue for issue in self.claims.issues}
        if week in issues:  # a sound copy would outlast a misheaded one
            heading = "right"
        elif heading == "last_week":
            issues[week - 1] = Issue(week - 1)
        issues[week] = Issue(week, heading, factor, prints_counts)
        self.change(issues=tuple(issues[week] for week in sorted(issues)))
        self.world.run(self.home, self.claims.issues)
        self.forecast_from = self.claims

    @rule(weeks=st.integers(1, 8))
    def backtest(self, weeks):
        self.world.command(
            self.home, "backtest", "--from", WEEKS[HISTORY - weeks], "--to", TODAY, "--model", "naive"
        )

    @rule()
    def forecast(self):
        self.claims.write_settings(self.home)
        self.world.command(self.home, "forecast")
        self.forecast_from = self.claims

    @invariant()
    def equals_a_clean_home(self):
        # An import leaves forecasting to the next command.
        found = shown(self.home, COMPARED | (FORECASTS if self.forecast_from == self.claims else {}))
        known = found["counts"].dropna(subset="value")
        keys = zip(known.week_start.dt.date, known.indicator, strict=True)
        assert dict(zip(keys, known.value, strict=True)) == self.claims.counts
        for name, rows in found.items():
            pd.testing.assert_frame_equal(rows, self.world.clean(self.claims)[name], obj=name)
        assert len(self.world.clean(self.claims)["forecast"])


@pytest.fixture
def world(tmp_path, sitcast_in, set_today, monkeypatch, pytestconfig):
    set_today(TODAY)
    if pytestconfig.getoption("--histories"):
        monkeypatch.setenv("SITCAST_MODELS", "default,naive")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Site, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield World(tmp_path, f"http://127.0.0.1:{server.server_port}", sitcast_in)
        server.shutdown()


def test_any_history_ends_as_a_clean_home(world, pytestconfig):
    histories = pytestconfig.getoption("--histories")
    run_state_machine_as_test(
        lambda: Mistakes(world),
        settings=settings(
            max_examples=histories or 2,
            stateful_step_count=12 if histories else 3,
            phases=[Phase.generate],  # shrinking would take hours
            suppress_health_check=list(HealthCheck),
        ),
    )


def test_each_kind_of_mistake_is_made_and_mended(world):
    machine = Mistakes(world)
    for step, *arguments in [
        (machine.import_table, tuple(TRUTH), 119, 1000, True),
        (machine.publish, 123, "last_week", 1, True),
        (machine.correct, 100, "defaced_sites", 500_000),
        (machine.backtest, 4),
        (machine.undo, 0),
        (machine.publish, 123, "right", 1, True),
        (machine.remove_correction,),
    ]:
        step(*arguments)
        machine.equals_a_clean_home()
