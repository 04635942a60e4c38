"""What the page and the brief both say of one series or index."""

from datetime import date

from transforms.vocabulary import WEEK
from warehouse.queries.page import Row
from warehouse.report.targets import Target
from warehouse.report.wording import describe_rank, describe_value


def surprise(target: Target, row: Row) -> str:
    words = target.words
    expected = target.figure(row["expected"])
    # A slow rise, or a series whose errors are usually small, is unusual inside its band too.
    is_inside = row["low_95"] <= row["outcome"] <= row["high_95"]
    band = "" if is_inside else words.phrase(" (normally %(band)s)", band=target.band(row, 95))
    outcome = target.exactly(row["outcome"])
    parts = [
        words.phrase(
            "%(outcome)s, where about %(expected)s was expected%(band)s.",
            outcome=outcome,
            expected=expected,
            band=band,
        )
    ]
    weeks = max((row["week_start"] - row["since"]) // WEEK + 1, row["weeks_of_evidence"])
    if weeks > 1 and row["direction"] == "up":
        parts.append(words.phrase("It has run high for %(weeks)s weeks.", weeks=weeks))
    elif weeks > 1:
        parts.append(words.phrase("It has run low for %(weeks)s weeks.", weeks=weeks))
    if row["week_start"] in target.chained_weeks:
        parts.append(f"({chain_note(target, row['week_start'])})")
    return words.sentences(parts)


def chain_note(target: Target, week: date | None = None) -> str:
    """That a level, by default the last, is no count."""
    if (week or target.last_week) not in target.chained_weeks:
        return ""
    if target.chain_base == "arbitrary":
        return target.words.phrase("relative level, from percentages")
    return target.words.phrase("worked out from percentages")


def standing(index: Target) -> str:
    words, week = index.words, index.weeks[-1]
    return words.sentences([describe_rank(week, words), describe_value(week, words)])


def expectation(target: Target) -> str:
    """Of the first week that is not yet over; nothing if every week forecast is."""
    if not (week := target.coming):
        return ""
    words = target.words
    said = words.phrase(
        "For %(week)s we expect %(median)s (likely %(band)s).",
        week=words.days(week["week_start"], week["target_end_date"]),
        median=target.figure(week["median"]),
        band=target.band(week),
    )
    if (chance := target.chances_of_worse.get(week["target_end_date"])) is None:
        return said
    worse = words.phrase("The chance of a higher danger level is %(chance)s.", chance=f"{chance:.0%}")
    return words.sentences([said, worse])


def totals(target: Target) -> str:
    words = target.words
    return words.sentences(
        words.phrase(
            "The %(weeks)s weeks to %(day)s: %(median)s in all (%(band)s).",
            weeks=weeks,
            day=words.day(total["target_end_date"]),
            median=target.figure(total["median"]),
            band=target.band(total),
        )
        for weeks, total in sorted(target.totals.items())
        if total["target_end_date"] >= target.today
    )
