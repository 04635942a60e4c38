"""Forecasts and their scores, as tables."""

from __future__ import annotations

from pathlib import Path
from statistics import geometric_mean
from typing import TYPE_CHECKING

from flows.views.terminal import figure, say, show_table
from warehouse.database import Database

if TYPE_CHECKING:
    import pandas as pd


def print_backtest(scores: pd.DataFrame, notice: str | None, out: Path | None) -> None:
    if notice:
        say(notice, "bold yellow")
    if scores.empty:
        say("No outcome of these forecasts is known yet, so there is nothing to score.")
    else:
        _print_backtest_scores(scores)
    if out:
        say(f"\nForecasts: {out}")


def _print_backtest_scores(scores: pd.DataFrame) -> None:
    wide = scores.pivot(index=["target", "model_id", "horizon", "weeks"], columns="metric", values="value")
    forms = {"wis": ".4f", "wis_skill": "+.1%", "mae": ",.3f", "coverage_80": ".0%", "coverage_95": ".0%"}
    wide = wide.reindex(columns=[*forms, "naive_wis", "wis_p_value", "level_accuracy"]).reset_index()
    means = wide.groupby(["target", "model_id"], as_index=False).mean()
    means["wis_skill"] = 1 - means.wis / means.naive_wis
    headings = ["Weeks", "WIS", "Skill", "MAE", "In 80%", "In 95%"]
    cells = {"weeks": ".0f"} | forms
    rows = (
        [r["target"], r["model_id"], *(figure(r[c], f) for c, f in cells.items())]
        for r in means.to_dict("records")
    )
    show_table(
        "Means over 1 to 4 weeks ahead; skill is 1 - WIS / naive's",
        ["Target", "Model", *headings],
        rows,
        labels=2,
    )
    cells = {"horizon": "d"} | cells | {"wis_p_value": ".3f", "level_accuracy": ".0%"}
    if index := wide[wide.target == "sa"].to_dict("records"):
        rows = ([r["model_id"], *(figure(r[c], f) for c, f in cells.items())] for r in index)
        show_table("The index, by horizon", ["Model", "Ahead", *headings, "p", "Level right"], rows)
    for model, series in means[(means.target != "sa") & (means.wis_skill < 1)].groupby("model_id"):
        relative = geometric_mean(1 - series.wis_skill)
        say(f"\n{model}: relative WIS {relative:.3f} over {len(series)} series (geometric mean; naive is 1).")


def print_forecast(database: Database, label: str) -> None:
    """The index's four weeks from every model or, without an index, each series' next week."""
    rows = database.rows("FROM latest_forecast WHERE target = 'sa'") or database.rows(
        "FROM latest_forecast WHERE horizon = 1"
    )
    if not rows:
        return
    models = sorted(
        {row["model_id"] for row in rows}, key=lambda name: (name != "default", name != "naive", name)
    )
    found = {(row["target"], row["horizon"], row["model_id"]): row for row in rows}
    table = []
    for (target, horizon, model), row in found.items():
        if model == models[0]:
            form = ".3f" if target == "sa" else ",.0f"
            medians = [figure(found.get((target, horizon, name), {}).get("median"), form) for name in models]
            band = f"{row['low_80']:{form}} to {row['high_80']:{form}}"
            table.append(
                [
                    target,
                    f"{row['target_end_date']}{' (stale)' * row['stale']}",
                    medians[0],
                    band,
                    *medians[1:],
                ]
            )
    headings = ["Target", "Week ending", models[0], "80% band", *models[1:]]
    show_table(f"Forecast from the weeks to {rows[0]['reference_date']}{label}", headings, table, labels=2)


def print_record(database: Database, label: str) -> None:
    forms = {
        "mae": ".4f",
        "mse": ".5f",
        "mape": ".1f",
        "r2": ".2f",
        "r2_correlation": ".2f",
        "wis_skill": "+.0%",
    }
    rows = database.rows(
        f"""
        SELECT model_id, protocol, max(weeks) AS weeks,
               {", ".join(f"max(value) FILTER (metric = '{name}') AS {name}" for name in forms)}
        FROM metrics WHERE target = 'sa' AND horizon = 1 AND protocol IN ('live', 'backtest')
        GROUP BY model_id, protocol ORDER BY protocol DESC, mae
        """
    )
    if rows:
        show_table(
            f"Errors on the index, one week ahead{label}",
            ["Model", "Protocol", "Weeks", "MAE", "MSE", "MAPE %", "R²", "r²", "WIS skill"],
            (
                [r["model_id"], r["protocol"], str(r["weeks"]), *(figure(r[m], f) for m, f in forms.items())]
                for r in rows
            ),
            labels=2,
        )
