"""Accuracy and time of `sitcast backtest` beside statsforecast and Chronos-2, with ablations.

    python -m benchmarks.accuracy SERIES.csv [--index INDEX.toml] [--peers-python PATH] [--ablations]

Each side is timed as a whole process, start-up and training included.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.peers import PEERS
from benchmarks.timing import median_seconds, print_ratio
from flows.stages.panels import panel_of
from models.evaluation.backtest import backtest, plan
from models.evaluation.hub import hub_frame
from models.evaluation.metrics import BASELINE, score
from models.forecasters.default.forecaster import DefaultForecaster
from models.forecasters.interface import INDEX_TARGET, Forecast, Panel
from models.forecasters.naive import NaiveForecaster
from transforms.tables.counts import read_counts
from transforms.tables.index_file import read_index

TIMED_BESIDE = "chronos-2-calendar"
ABLATIONS = (
    DefaultForecaster("without adaptation", adapts=False),
    DefaultForecaster("without meta-training", meta_steps=0),
    DefaultForecaster("without either", adapts=False, meta_steps=0),
    DefaultForecaster("without the calendar", uses_calendar=False),
)


def main() -> None:
    options = parse_options()
    counts = read_counts(options.series).counts
    weights = read_index(options.index)[1] if options.index else None
    panel = panel_of(counts[counts.indicator.isin(weights)] if weights else counts, weights)
    frames = {BASELINE: backtest(NaiveForecaster(), panel, options.first, options.last)}
    with tempfile.TemporaryDirectory() as scratch:
        rivals = {name: partial(ours, name, panel, options, Path(scratch)) for name in options.model}
        if options.peers_python:
            rivals |= {name: partial(peer, name, panel, options, Path(scratch)) for name in options.peer}

        def keeping(name: str) -> Callable[[], None]:
            return lambda: frames.update({name: rivals[name]()})

        seconds = median_seconds({name: keeping(name) for name in rivals}, options.rounds)
    for model in ABLATIONS if options.ablations else ():
        frames[model.name] = backtest(model, panel, options.first, options.last)
    scores = score(pd.concat(frames.values()), panel)
    print_tables(scores[scores.target == INDEX_TARGET] if weights else scores, seconds)
    if {"default", TIMED_BESIDE} <= set(seconds):
        print_ratio("Backtest", seconds["default"], TIMED_BESIDE, seconds[TIMED_BESIDE])


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("series", type=Path, help="a long file: series, week_start, value")
    parser.add_argument("--index", type=Path, help="score this index, learning from its series alone")
    parser.add_argument("--from", dest="first", type=date.fromisoformat, default=date(2021, 1, 3))
    parser.add_argument("--to", dest="last", type=date.fromisoformat, default=date(2022, 12, 4))
    parser.add_argument("--model", nargs="+", default=["default"])
    parser.add_argument("--peer", nargs="+", choices=list(PEERS), default=list(PEERS))
    parser.add_argument(
        "--peers-python", type=Path, help="an interpreter with benchmarks/peers.txt installed"
    )
    parser.add_argument("--ablations", action="store_true")
    parser.add_argument("--rounds", type=int, default=1)
    return parser.parse_args()


def ours(name: str, panel: Panel, options: argparse.Namespace, scratch: Path) -> pd.DataFrame:
    """The real command, in a new home, on the panel's series."""
    series, out = scratch / "series.csv", scratch / "forecasts.csv"
    wide = pd.DataFrame(
        panel.values, pd.Index(panel.names, name="series"), pd.Index(panel.weeks, name="week_start")
    )
    wide.stack().dropna().rename("value").to_csv(series)
    command = [Path(sys.executable).with_name("sitcast"), "backtest", series, "--model", name, "--out", out]
    command += ["--from", str(options.first), "--to", str(options.last)]
    command += ["--index", options.index] if options.index else []
    home = {"SITCAST_HOME": tempfile.mkdtemp(dir=scratch)}
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | home)
    forecasts = pd.read_csv(out, parse_dates=["reference_date"], dtype={"output_type_id": "str"})
    return forecasts[forecasts.model_id == name]


def peer(name: str, panel: Panel, options: argparse.Namespace, scratch: Path) -> pd.DataFrame:
    """A peer sees the index as it is, and counts as log(1 + count)."""
    (job,) = plan(NaiveForecaster(), panel, options.first, options.last)
    question, answer = scratch / "question.npz", scratch / "answer.npy"
    values = panel.index.values[None] if panel.index else np.log1p(panel.values)
    np.savez(question, values=values, mondays=panel.weeks, origins=job.origins)
    subprocess.run([options.peers_python, "-m", "benchmarks.peers", name, question, answer], check=True)
    quantiles = np.load(answer).clip(0, 1) if panel.index else np.expm1(np.load(answer)).clip(0)
    targets = (INDEX_TARGET,) if panel.index else panel.names
    return pd.concat(
        hub_frame(name, Forecast(dict(zip(targets, quantiles[:, number], strict=True))), panel.head(origin))
        for number, origin in enumerate(job.origins)
    )


def print_tables(scores: pd.DataFrame, seconds: dict[str, float]) -> None:
    means = scores.groupby(["metric", "model_id", "target"]).value.mean()
    wis = means["wis"].unstack("model_id")
    relative = wis.div(wis[BASELINE], axis=0)
    table = pd.DataFrame({"relative_wis": np.exp(np.log(relative).mean())})
    shown = ["coverage_80", "coverage_95"] + (["wis", "mae", "level_accuracy"] if len(wis) == 1 else [])
    table = table.join(means.groupby(["model_id", "metric"]).mean().unstack().filter(shown))
    table = table.assign(seconds=pd.Series(seconds).round(1)).sort_values("relative_wis")
    print(table.round(4).to_string(na_rep=""), end="\n\n")
    if len(wis) > 1:
        print(relative[table.index].round(3).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
