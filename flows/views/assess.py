"""What `sitcast assess` prints."""

from pathlib import Path

import pandas as pd

from flows.views.terminal import figure, say, show_table
from transforms.assessment.accuracy import accuracy_of
from transforms.assessment.groups import GROUPS
from transforms.vocabulary import LEVELS

SIMULATED = "SIMULATED input: this describes no real network, and is no evidence of accuracy."


def print_assessment(
    rows: pd.DataFrame, confusions: pd.DataFrame, findings: list[str], simulated: bool, out: Path | None
) -> None:
    """`rows` are the file's, in order of time."""
    say("\n".join(findings))
    mark = " (simulated)" * simulated
    is_next = confusions["target"] == "next_level"
    _print_accuracy(
        f"Right on the latest scored rows, learning from earlier ones{mark}", confusions[~is_next]
    )
    if is_next.any():
        _print_accuracy(f"Next level right, each time from earlier readings alone{mark}", confusions[is_next])
        _print_matrix(f"Elman's confusion matrix{mark}", confusions[confusions["model"] == "elman"])
    if len(levelled := rows.dropna(subset="level")):
        _print_latest(levelled.iloc[-1], mark)
    if out:
        say(f"\nWrote {out}")


def _print_accuracy(title: str, confusions: pd.DataFrame) -> None:
    accuracy = accuracy_of(confusions)
    rows = (
        [str(target), f"{own['cases'].iloc[0]:,}", *(figure(share, ".1%") for share in own["accuracy"])]
        for target, own in accuracy.groupby("target", sort=False)
    )
    show_table(title, ["", "rows", *confusions["model"].unique()], rows)


def _print_matrix(title: str, confusions: pd.DataFrame) -> None:
    cases = confusions.set_index(["actual", "predicted"])["cases"]
    rows = ([actual, *(f"{cases.get((actual, guess), 0):,}" for guess in LEVELS)] for actual in LEVELS)
    show_table(title, ["actual \\ predicted", *LEVELS], rows)


def _print_latest(row: pd.Series, mark: str) -> None:
    scores = (
        [
            group.name,
            row[f"{group.name}_grade"],
            "higher" if group.higher_is_safer else "lower",
            figure(row[group.name], ".2f"),
        ]
        for group in GROUPS
    )
    show_table(
        f"Latest reading: {row['written']}{mark}", ["group", "grade", "safer if", "score"], scores, labels=3
    )
    say(f"\nLevel: {row['level']} (value {row['value']:.3f})", "bold")
    if pd.notna(row["next_level"]):
        chances = ", ".join(f"{level} {row[f'chance_{level}']:.0%}" for level in LEVELS)
        say(f"Next level: {row['next_level']} ({chances})", "bold")
    if pd.notna(row["note"]):
        say(f"Note: {row['note']}.")
