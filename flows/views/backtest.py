"""A backtest's scores, as tables."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from statistics import geometric_mean
from typing import TYPE_CHECKING

from flows.views.terminal import figure, say, show_table
from transforms.vocabulary import INDEX_TARGET, is_index
from warehouse import SIMULATED_NOTICE

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS_SHOWN = 60
COLUMNS = {
    "weeks": ("Weeks", ".0f"),
    "wis": ("WIS", ".4f"),
    "wis_skill": ("Skill", "+.1%"),
    "mae": ("MAE", ",.3f"),
    "coverage_80": ("In 80%", ".0%"),
    "coverage_95": ("In 95%", ".0%"),
}
INDEX_COLUMNS = (
    {"horizon": ("Ahead", "d")}
    | COLUMNS
    | {"wis_p_value": ("p", ".3f"), "level_accuracy": ("Level right", ".0%")}
)


def print_backtest(scores: pd.DataFrame, is_simulated: bool, written: Mapping[str, Path | None]) -> None:
    if is_simulated:
        say(SIMULATED_NOTICE, "bold yellow")
    if scores.empty:
        say("No outcome of these forecasts is known yet, so there is nothing to score.")
    else:
        _print_scores(scores)
    for title, path in written.items():
        if path:
            say(f"{title}: {path}")


def _print_scores(scores: pd.DataFrame) -> None:
    keys = ["is_total", "target", "model_id", "horizon", "weeks"]
    wide = scores.pivot(index=keys, columns="metric", values="value")
    wide = wide.reindex(columns=[*(INDEX_COLUMNS.keys() - keys), "naive_wis"]).reset_index()
    month, quarter = wide[~wide.is_total & (wide.horizon <= 4)], wide[~wide.is_total & (wide.horizon > 4)]
    means = _means(month)
    _show(
        "Means over 1 to 4 weeks ahead; skill is 1 - WIS / naive's",
        means[:MOST_ROWS_SHOWN],
        ["target", "model_id"],
        COLUMNS,
    )
    if len(means) > MOST_ROWS_SHOWN:
        say(f"...and {len(means) - MOST_ROWS_SHOWN:,} more rows.")
    _show("The index, by horizon", month[month.target == INDEX_TARGET], ["model_id"], INDEX_COLUMNS)
    totals = {f"{weeks} weeks' total": rows for weeks, rows in wide[wide.is_total].groupby("horizon")}
    summary = []
    for question, rows in ({"1 to 4 weeks ahead": month, "5 to 13 weeks ahead": quarter} | totals).items():
        for model, series in (
            _means(rows[~rows.target.map(is_index).astype(bool)]).query("wis_skill < 1").groupby("model_id")
        ):
            relative, inside = (
                geometric_mean(1 - series.wis_skill),
                series[["coverage_80", "coverage_95"]].mean(),
            )
            summary.append(
                [
                    question,
                    model,
                    f"{len(series):,}",
                    figure(relative),
                    *(figure(share, ".0%") for share in inside),
                ]
            )
    if summary:
        headings = ["Forecast", "Model", "Series", "Relative WIS", "In 80%", "In 95%"]
        show_table("Over all series: the geometric mean, where naive is 1", headings, summary, labels=2)
    say()


def _means(wide: pd.DataFrame) -> pd.DataFrame:
    means = wide.groupby(["target", "model_id"], as_index=False).mean()
    return means.assign(wis_skill=1 - means.wis / means.naive_wis)


def _show(title: str, rows: pd.DataFrame, labels: list[str], columns: Mapping[str, tuple[str, str]]) -> None:
    if len(rows):
        show_table(
            title,
            [
                *(label.removesuffix("_id").title() for label in labels),
                *(heading for heading, _ in columns.values()),
            ],
            (
                [
                    *(row[label] for label in labels),
                    *(figure(row[name], form) for name, (_, form) in columns.items()),
                ]
                for row in rows.to_dict("records")
            ),
            labels=len(labels),
        )
