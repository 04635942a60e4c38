"""The warehouse's codes in plain words, for the report and the terminal."""

from typing import Any

from transforms.vocabulary import RATINGS

REASONS = {
    "no_report": "there is no report for the week",
    "member_unknown": "an indicator is unknown",
    "low_coverage": "too few indicators have 13 weeks of figures in the past year",
}


def label_of(name: str) -> str:
    return name.replace("_", " ").capitalize()


def describe_week(week: dict[str, Any]) -> str:
    """The level is relative to the past year's peaks, so the percentile and CNCERT's rating come first."""
    parts = []
    if week["percentile"] is not None:
        parts.append(f"Worse than {week['percentile']:.0f}% of the past year's weeks.")
    if rating := week["official_rating"]:
        parts.append(f"CNCERT's rating is {rating} ({RATINGS[rating]}).")
    level = f", level {week['level']}" if week["level"] else ""
    if week["sa"] is not None:
        parts.append(f"The index is {week['sa']:.3f}{level}.")
    elif week["sa_low"] is not None:
        bounds = f"between {week['sa_low']:.3f} and {week['sa_high']:.3f}{level}"
        parts.append(f"The index is {bounds}: {REASONS[week['reason']]}.")
    else:
        parts.append(f"There is no index: {REASONS[week['reason']]}.")
    if week["is_break"]:
        parts.append("The basket of indicators changed in this week.")
    return " ".join(parts)
