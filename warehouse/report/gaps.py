"""What is not known, and why, in plain words."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from transforms.vocabulary import WEEK, nth_week
from warehouse.database import Database
from warehouse.language import Words
from warehouse.queries import evidence
from warehouse.queries.page import Row

MOST_GAPS = 200


@dataclass(frozen=True)
class Gap:
    first_week: date | None
    last_week: date | None
    why: str
    indicators: tuple[str, ...] = ()
    source_name: str | None = None
    report: Row | None = None  # its `address` and `sha256`
    printed: tuple[Row, ...] = ()  # the figures that disagree
    is_refusal: bool = False  # of a whole report


def lost_reports(database: Database, words: Words) -> list[Gap]:
    """The reports that were refused or could not be had, with the reason that the terminal gave."""
    gaps = []
    for row in evidence.refused_reports(database):
        why = words.phrase("The report was refused: %(detail)s (%(reason)s).", **_cause(row, words))
        gaps.append(Gap(row["week_start"], row["week_start"], why, report=row, is_refusal=True))
    for row in evidence.failed_downloads(database):
        week = nth_week(row["year"], row["issue"])
        gaps.append(
            Gap(
                week,
                week,
                words.phrase(
                    "The report could not be downloaded: %(detail)s (%(reason)s).", **_cause(row, words)
                ),
            )
        )
    return sorted(gaps, key=_recency, reverse=True)


def calendars(database: Database, lost: list[Gap], cncert: str | None) -> dict[str, dict[date, str]]:
    """For each source, the state of every week from its first to its last."""
    states: dict[str, dict[date, str]] = defaultdict(dict)
    for row in evidence.weekly_quality(database):
        states[row["source_name"]][row["week_start"]] = _state(row)
    for gap in lost:
        if cncert and gap.first_week:
            states[cncert].setdefault(gap.first_week, "refusal" if gap.is_refusal else "gap")
    return {
        name: {week: known.get(week, "absent") for week in _every_week(known)}
        for name, known in states.items()
    }


def all_gaps(
    database: Database, words: Words, lost: list[Gap], calendars: dict[str, dict[date, str]]
) -> list[Gap]:
    """The newest first."""
    gaps = [*lost, *(_of_series(row, words) for row in evidence.unknown_or_corrected(database, MOST_GAPS))]
    for name, states in calendars.items():
        for state, run in groupby(states, key=states.__getitem__):
            if state == "absent":
                weeks = list(run)
                gaps.append(
                    Gap(weeks[0], weeks[-1], words.phrase("Nothing came for these days."), source_name=name)
                )
    return sorted(gaps, key=_recency, reverse=True)[:MOST_GAPS]


def _of_series(row: Row, words: Words) -> Gap:
    refusal = row["refusal"] or {}
    printed = tuple(row["printed"] or ()) if row["reason"] == "counts_disagree" else ()
    if row["status"] != "corrected":
        why = reasons(words).get(row["reason"]) or words.phrase("Unknown (%(reason)s).", reason=row["reason"])
        why = words.sentences([why, "" if printed else refusal.get("detail", "")])
    elif row["is_unknown"]:
        why = words.phrase("Withdrawn by a correction: %(reason)s", reason=row["reason"])
    else:
        why = words.phrase("Corrected: %(reason)s", reason=row["reason"])
    report = refusal if refusal.get("is_report") else None
    return Gap(row["first_week"], row["last_week"], why, tuple(row["indicators"]), None, report, printed)


def reasons(words: Words) -> dict[str, str]:
    return {
        "counts_disagree": words.phrase("Not used, as the report gives different figures."),
        "reports_disagree": words.phrase("Not used, as two reports of the week give different figures."),
        "below_sub_count": words.phrase("Not used, as it is less than one of its own parts."),
        "parts_do_not_sum": words.phrase("Not used, as its parts do not add up to it."),
        "negative_count": words.phrase("Not used, as it is below zero."),
        "week_in_future": words.phrase("Not used, as the week has not begun."),
        "not_printed": words.phrase("The report does not give it."),
        "label_not_read": words.phrase("The report names it, but its figure could not be read."),
        "empty_cell": words.phrase("Its cell in the file is empty."),
        "missing_day": words.phrase("A day of the week has no row."),
        "missing_export": words.phrase("No file covers the whole of these days."),
        "partial_week": words.phrase("The file covers only part of the week."),
    }


def _state(week: Row) -> str:
    if week["refused"]:
        return "refusal"
    if week["counted"] >= week["running"]:
        return "whole"
    if week["counted"]:
        return "part"
    return "percent" if week["change_only"] else "gap"


def _every_week(known: dict[date, str]) -> Iterator[date]:
    first = min(known)
    return (first + number * WEEK for number in range((max(known) - first) // WEEK + 1))


def _cause(row: Row, words: Words) -> dict[str, str]:
    """The stored detail is English, so another language first says what its code means."""
    detail = row["detail"].rstrip(".")
    said = dict.fromkeys([words.term(row["reason"], detail), detail])
    return {"detail": " / ".join(said), "reason": row["reason"]}


def _recency(gap: Gap) -> date:
    return gap.last_week or date.max
