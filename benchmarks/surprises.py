"""What `surprises` catches beside control charts, and how often a home cries wolf.

    python -m benchmarks.surprises [SERIES.csv] [--from DAY] [--to DAY]

A score catches a changed week if it passes the threshold that 1% of untouched weeks pass. False alarms are
counted under the threshold that the product sets for itself. The view's own SQL is what runs.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd

from flows.stages.panels import panel_of
from models.evaluation.backtest import forecast_from, origins_between
from models.forecasters.interface import Panel
from models.forecasters.registry import build_model
from warehouse.schema.surprises import ALERT_SETTINGS, MACROS, SURPRISES

WEEK = timedelta(weeks=1)
RECORD = 26 * WEEK  # of forecasts, which a new home has before its first alert
RAMP_WEEKS = 8
KEY = ["target", "week_start"]

Forecaster = Callable[[Panel, date, date], pd.DataFrame]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("series", type=Path, nargs="?", default=Path("examples/weekly_series.csv"))
    parser.add_argument("--from", dest="first", type=date.fromisoformat, default=date(2021, 1, 3))
    parser.add_argument("--to", dest="last", type=date.fromisoformat, default=date(2022, 12, 4))
    options = parser.parse_args()
    counts = pd.read_csv(options.series, parse_dates=["week_start"], comment="#")
    panel = panel_of(counts.rename(columns={"series": "indicator"}))
    with TemporaryDirectory() as checkpoints:
        forecast = partial(next_week_outcomes, "default", Path(checkpoints))
        record = forecast(panel, options.first - RECORD, options.last)
        caught = catches(panel, record, options.first, forecast)
    print(f"Caught, in percent\n{(100 * caught).round(1).to_string()}\n")
    rates = {"The real series": false_alarms(record)}
    rates["Each of them alone"] = np.mean([false_alarms(own) for _, own in record.groupby("target")])
    print(f"Alarms a quarter\n{pd.Series(rates).round(2).to_string()}\n")
    print(f"SIMULATED homes, forecast by naive\n{simulated_false_alarms().round(2).to_string()}")


def next_week_outcomes(
    model: str, folder: Path | None, panel: Panel, first: date, last: date
) -> pd.DataFrame:
    made = forecast_from(build_model(model), panel, origins_between(panel, first, last), folder).forecasts
    made = made[(made.horizon == 1) & ~made.is_total]
    made = made.assign(week_start=pd.to_datetime(made.reference_date) + timedelta(days=1))
    return made.join(by_week(panel).unstack().rename("outcome").dropna(), on=KEY, how="inner")


def by_week(panel: Panel) -> pd.DataFrame:
    weeks, names = pd.Index(panel.weeks, name="week_start"), pd.Index(panel.names, name="target")
    return pd.DataFrame(panel.values.T, weeks, names)


def surprises_of(outcomes: pd.DataFrame) -> pd.DataFrame:
    with duckdb.connect() as connection:
        connection.register("outcomes", outcomes)
        connection.execute(
            f"""
            {";".join(MACROS)}; {ALERT_SETTINGS.create_sql()}; CREATE MACRO is_simulated() AS false;
            CREATE TABLE forecast_outcomes AS
            SELECT * EXCLUDE (week_start), CAST(week_start AS DATE) + 6 AS target_end_date,
                   'backtest' AS kind, false AS crosses_break FROM outcomes
            """
        )
        return connection.sql(SURPRISES.query).df()


def catches(panel: Panel, record: pd.DataFrame, first: date, forecast: Forecaster) -> pd.DataFrame:
    tested = record[record.week_start > pd.Timestamp(first)]
    untouched = scores(panel, record, tested)
    thresholds = untouched.quantile(0.99)
    caught = {
        name: (scores(panel, record, tested.assign(outcome=factor * tested.outcome)) > thresholds).mean()
        for name, factor in {"doubled": 2, "tripled": 3}.items()
    }
    passed = []
    for start in sorted(set(tested.week_start))[: 1 - RAMP_WEEKS : RAMP_WEEKS]:
        steps = (panel.weeks - start.to_datetime64()) / np.timedelta64(7, "D") + 1
        risen = replace(panel, values=(panel.values * 2 ** (steps / RAMP_WEEKS).clip(0, 1)).round())
        origin = start.date() - timedelta(days=1)
        ramp = forecast(risen, origin, origin + (RAMP_WEEKS - 1) * WEEK)
        found = scores(risen, pd.concat([record[record.week_start < start], ramp]), ramp)
        passed.append((found > thresholds).groupby("target").any())
    return pd.DataFrame(caught | {f"doubling over {RAMP_WEEKS} weeks": pd.concat(passed).mean()})


def scores(panel: Panel, record: pd.DataFrame, tested: pd.DataFrame) -> pd.DataFrame:
    """Of each tested week, after the past that `panel` and `record` give it."""
    week, past = tested.set_index(KEY), by_week(panel).shift()

    def z_score(weeks: int, scale: Callable = np.positive) -> pd.Series:
        window = scale(past).rolling(weeks, min_periods=weeks * 3 // 4)
        mean, deviation = (each.unstack()[week.index] for each in (window.mean(), window.std()))
        return (scale(week.outcome) - mean) / deviation.clip(lower=1e-9)

    logs = np.log1p(week[["outcome", "median", "high_95"]])
    return pd.DataFrame(
        {
            "EARS C1": z_score(7),
            "z-score on 52 weeks": z_score(52),
            "The same on logs": z_score(52, np.log1p),
            "default's upper band": (logs.outcome - logs["median"]) / (logs.high_95 - logs["median"]),
            "surprises": pd.Series(-chances(record, tested), week.index),
        }
    )


def chances(record: pd.DataFrame, tested: pd.DataFrame) -> np.ndarray:
    """Each tested week goes through the view as a series of its own, with its last quarter before it."""
    cases = tested.assign(case=np.arange(len(tested)).astype(str))
    pasts = record.merge(cases[[*KEY, "case"]].rename(columns={"week_start": "until"}))
    pasts = pasts[(pasts.until - pasts.week_start).between(WEEK, 13 * WEEK)].drop(columns="until")
    found = surprises_of(pd.concat([pasts, cases]).assign(target=lambda rows: rows.case))
    return cases.assign(target=cases.case)[KEY].merge(found, how="left").chance.to_numpy()


def false_alarms(record: pd.DataFrame) -> float:
    """The weeks a quarter in which an event begins."""
    found = surprises_of(record)
    found = found[found.week_start >= found.week_start.min() + RECORD]
    return 13 * (found.since == found.week_start).groupby(found.week_start).any().mean()


def simulated_false_alarms() -> pd.DataFrame:
    rates: dict[str, dict[str, float]] = {}
    for kind in ("independent", "correlated", "heavy-tailed", "sparse"):
        for series, homes in {1: 8, 30: 4, 1000: 1}.items():
            panels = [simulated_panel(kind, series, 260, seed) for seed in range(homes)]
            records = [next_week_outcomes("naive", None, p, *p.sundays[[52, -2]].tolist()) for p in panels]
            rates.setdefault(f"{series} series", {})[kind] = np.mean([*map(false_alarms, records)])
    return pd.DataFrame(rates)


def simulated_panel(kind: str, series: int, weeks: int, seed: int) -> Panel:
    """Counts in which nothing happens. Correlated ones share most of their noise, and have a total."""
    random = np.random.default_rng(seed)
    noise = 0.2 * (
        random.standard_t(3, (series, weeks))
        if kind == "heavy-tailed"
        else random.normal(size=(series, weeks))
    )
    if kind == "correlated":
        noise = noise / 2 + 0.25 * random.normal(size=weeks)
    levels = random.uniform(*((-3, 0) if kind == "sparse" else (2, 6)), (series, 1))
    values = random.poisson(np.exp(levels + noise.clip(-8, 8))).astype(float)
    if kind == "correlated" and series > 1:
        values[0] = values[1:].sum(axis=0)
    mondays = np.datetime64("2015-01-05") + 7 * np.arange(weeks)
    return Panel(mondays, tuple(f"s{n}" for n in range(series)), values, np.zeros(values.shape, bool))


if __name__ == "__main__":
    main()
