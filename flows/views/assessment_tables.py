"""What `sitcast assess` prints when it has ended."""

import pandas as pd

from flows.events import Event
from flows.events.assess import StarterLeft, StarterWritten
from flows.views import describe
from flows.views.assess import first_few
from flows.views.terminal import figure, say, show_table
from models.assessment.next_level import MIN_HISTORY
from transforms.assessment.accuracy import accuracy_of
from transforms.assessment.assessed import Assessed
from transforms.assessment.groups import GROUPS
from transforms.assessment.rule import MIN_EARLIER
from transforms.vocabulary import LEVELS

ADVICE = (StarterWritten, StarterLeft)
STATES = ("ordinary", "CAUTION", "DANGER", "DANGER")  # by the whole part of a reading's danger


def print_assessment(events: list[Event], assessed: Assessed, new_rows: pd.DataFrame) -> None:
    say("\n".join(filter(None, (describe(event) for event in events if not isinstance(event, ADVICE)))))
    mark, confusions = " (simulated)" * assessed.history.simulated, assessed.confusions
    is_next = confusions["target"] == "next_level"
    if (~is_next).any():
        _print_accuracy(
            f"Right on the latest scored rows, learning from earlier ones{mark}", confusions[~is_next]
        )
    if is_next.any():
        _print_accuracy(f"Next level right, each time from earlier readings alone{mark}", confusions[is_next])
        _print_matrix(f"Elman's confusion matrix{mark}", confusions[confusions["model"] == "elman"])
    if len(assessed.rows):
        _print_newest(assessed, mark)
        _print_worst(assessed, new_rows)
    for event in events:
        if isinstance(event, ADVICE):
            say(f"\n{describe(event)}")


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


def _print_newest(assessed: Assessed, mark: str) -> None:
    row, newest = assessed.rows.iloc[-1], assessed.verdict()
    words = row.dropna()
    groups = (
        [
            group.name,
            words.get(f"{group.name}_grade", "unknown"),
            "higher" if group.higher_is_safer else "lower",
            words.get(f"{group.name}_by", "-"),
            figure(row[group.name], ".2f"),
        ]
        for group in GROUPS
    )
    show_table(
        f"Latest reading: {newest.time}{mark}",
        ["group", "grade", "safer if", "by", "score"],
        groups,
        labels=4,
    )
    _print_ruled_readings(assessed, row)
    if not newest.level:
        say(
            f"\nNo level yet: the rule needs {MIN_EARLIER} earlier readings, or your own --limits.",
            "bold",
        )
        return
    say(f"\nLevel: {newest.level} (value {row['value']:.3f})", "bold")
    say(f"Driven by: {first_few(newest.drivers)}." if newest.drivers else "No reading stands out.")
    if newest.unknown_groups:
        say(f"Unknown, and not taken for safe: {newest.unknown_groups}.")
    if "missing_readings" in words:
        say(f"Missing from this reading: {row['missing_readings']}.")
    if "beyond_range" in words:
        say(f"Beyond the trained range, so less sure: {row['beyond_range']}.")
    _print_next_level(row)


def _print_ruled_readings(assessed: Assessed, row: pd.Series) -> None:
    dangers, usual = (frame.iloc[-1] for frame in assessed.rule)
    lines = [
        [
            name,
            STATES[int(dangers[name])],
            _amount(row[name]),
            _amount(usual[name]),
            " / ".join(map(_amount, assessed.history.limits.get(name, ()))) or "-",
        ]
        for group in GROUPS
        for name in group.readings
        if str(row[f"{group.name}_by"]) == "rule" and pd.notna(dangers[name])
    ]
    if lines:
        title = "These grades come from a rule: each reading against your limits, or else its own past"
        show_table(title, ["reading", "", "now", "usual", "your limits"], lines, labels=2)


def _print_next_level(row: pd.Series) -> None:
    if pd.isna(row["next_level"]):
        say(f"No next level yet: it needs {MIN_HISTORY} readings with a level. Stored ones count.")
        return
    chances = ", ".join(f"{level} {row[f'chance_{level}']:.0%}" for level in LEVELS)
    say(f"Next level: {row['next_level']} ({chances})", "bold")
    say(
        f"Its record over {row['next_level_tested']:,.0f} guesses: {row['next_level_accuracy']:.0%} right; "
        f"same as last time {row['same_as_last_accuracy']:.0%}, "
        f"majority level {row['majority_accuracy']:.0%}."
        if row["next_level_tested"]
        else "That is its first guess, so it has no record yet against the simple guesses."
    )


def _print_worst(assessed: Assessed, new_rows: pd.DataFrame) -> None:
    """A danger that came and went within the file."""
    levelled, now = new_rows.dropna(subset="value"), assessed.verdict().level or LEVELS[0]
    if len(levelled):
        worst = assessed.verdict(levelled["value"].idxmax())
        if LEVELS.index(str(worst.level)) > max(LEVELS.index(now), LEVELS.index("mild")):
            say(f"Worst in this file: {worst.level} at {worst.time}, driven by {first_few(worst.drivers)}.")


def _amount(value: float) -> str:
    return figure(value, ",.0f" if abs(value) >= 1000 else ".4g")
