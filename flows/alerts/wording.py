"""What alerts say. The figures are weekly counts: never a row of a user's file."""

from datetime import timedelta
from typing import Any

from flows.alerts.message import as_name
from transforms.vocabulary import is_index
from warehouse.language import Words
from warehouse.report.wording import label_of

MOST_LINES = 12
LONGEST_CAUSE = 240

Row = dict[str, Any]


def surprises_text(words: Words, surprises: list[Row]) -> str:
    lines = [_surprise_line(words, surprise) for surprise in surprises[:MOST_LINES]]
    if rest := len(surprises) - len(lines):
        lines.append(words.phrase_n("%(num)s more was unusual.", "%(num)s more were unusual.", rest))
    return "\n".join(lines)


def high_index_text(words: Words, indices: list[Row]) -> str:
    return "\n".join(
        words.phrase(
            "%(name)s is in the top 5%% of its past year: %(outcome)s in the week of %(week)s, "
            "where %(expected)s was expected.",
            **_figures(words, index),
        )
        for index in indices
    )


def overdue_text(words: Words, source: Row) -> str:
    return words.phrase(
        "%(source)s is overdue: its week of %(week)s was expected by %(day)s.",
        source=_source_name(source),
        week=words.day(source["last_week"] + timedelta(weeks=1)),
        day=words.day(source["expected_by"]),
    )


def failed_source_text(words: Words, source: Row) -> str:
    cause = as_name(source["failure"], LONGEST_CAUSE)
    return words.phrase("The source %(source)s failed: %(cause)s", source=_source_name(source), cause=cause)


def failed_run_text(words: Words) -> str:
    """An error may quote a user's file, so it stays in the home."""
    return words.phrase("The weekly run failed. `sitcast status` says why.")


def trial_text(words: Words) -> str:
    return words.phrase("This is a trial message from `sitcast doctor`. Alerts will arrive here.")


def _surprise_line(words: Words, surprise: Row) -> str:
    figures = _figures(words, surprise)
    if surprise["weeks_of_evidence"] > 1:
        return words.phrase(
            "%(name)s has been running high for %(weeks)s weeks: %(outcome)s in the week of %(week)s, "
            "where %(expected)s was expected.",
            weeks=surprise["weeks_of_evidence"],
            **figures,
        )
    if surprise["direction"] == "up":
        return words.phrase(
            "%(name)s was unusually high: %(outcome)s in the week of %(week)s, "
            "where %(expected)s was expected.",
            **figures,
        )
    return words.phrase(
        "%(name)s was unusually low: %(outcome)s in the week of %(week)s, where %(expected)s was expected.",
        **figures,
    )


def _figures(words: Words, surprise: Row) -> dict[str, str]:
    name = as_name(_label(words, surprise))
    if is_index(surprise["target"]):
        name = words.phrase("The index “%(name)s”", name=name)
    elif surprise["is_chained"]:
        name = words.phrase("%(name)s (chained from percentages)", name=name)
    digits = 0 if surprise["high_95"] >= 10 else 3  # both ends alike
    expected, low, high = (
        words.number(round(surprise[column], digits)) for column in ("expected", "low_95", "high_95")
    )
    if not surprise["low_95"] <= surprise["outcome"] <= surprise["high_95"]:
        expected = words.phrase("%(middle)s (%(low)s to %(high)s)", middle=expected, low=low, high=high)
    week, outcome = words.day(surprise["week_start"]), words.number(surprise["outcome"])
    return {"name": name, "week": week, "outcome": outcome, "expected": expected}


def _label(words: Words, surprise: Row) -> str:
    """A series with neither a label nor a translation keeps the name that SQL knows it by."""
    if surprise["label"]:
        return words.label(surprise["label"])
    translated = words.label(english := label_of(surprise["target"]))
    return surprise["target"] if translated == english else translated


def _source_name(source: Row) -> str:
    return "CNCERT" if source["kind"] == "cncert" else as_name(source["source_name"])
