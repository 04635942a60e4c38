"""Names, figures and the index in plain words, for the page, the brief and the terminal."""

from datetime import datetime
from typing import Any

from transforms.vocabulary import LEVELS, RATINGS, sunday_of
from warehouse.language import Words

ENGLISH = Words()
ROUNDED_FROM = 100_000  # a forecast's last digits say nothing, and would not fit a phone
SPELT_OUT = {
    "defaced_gov_sites": "Defaced government sites",
    "backdoored_gov_sites": "Backdoored government sites",
    "phishing_ips": "Phishing IP addresses",
    "high_risk_vulnerabilities": "High-risk vulnerabilities",
}


def label_of(name: str) -> str:
    text = SPELT_OUT.get(name) or name.replace("_", " ")
    return text[:1].upper() + text[1:]


def rounded(words: Words, value: float | None, from_size: int = ROUNDED_FROM) -> str:
    """Such as 578K, which is 57.8万 in Chinese."""
    if value is None:
        return "–"
    if abs(value) < from_size:
        return words.number(value)
    from babel.numbers import format_compact_decimal

    return format_compact_decimal(float(f"{value:.3g}"), locale=words.lang, fraction_digits=2)


def level_name(words: Words, level: str) -> str:
    """`general` means nothing without its place on the scale."""
    return words.phrase("%(step)s of 5 (%(name)s)", step=LEVELS.index(level) + 1, name=words.term(level))


def describe_week(week: dict[str, Any], words: Words = ENGLISH) -> str:
    """The level is relative to the past year's peaks, so the percentile and CNCERT's rating come first."""
    is_partial = week["sa_low"] is not None and week["coverage"] < 1
    partial = words.phrase("Series with too few recent figures are left out of it.") if is_partial else ""
    return words.sentences(
        [describe_rank(week, words), describe_value(week, words), partial, describe_break(week, words)]
    )


def describe_break(week: dict[str, Any], words: Words) -> str:
    if not week["is_break"]:
        return ""
    return words.phrase("A series joined or left it this week, so it cannot be set against last week's.")


def describe_rank(week: dict[str, Any], words: Words) -> str:
    parts = []
    if (rank := week["percentile"]) is not None and rank < 50:
        parts.append(
            words.phrase("Calmer than %(rank)s%% of the past year's weeks.", rank=f"{100 - rank:.0f}")
        )
    elif rank is not None:
        parts.append(words.phrase("Worse than %(rank)s%% of the past year's weeks.", rank=f"{rank:.0f}"))
    if rating := week.get("official_rating"):
        meaning = words.term(RATINGS[rating])
        parts.append(
            words.phrase("CNCERT's rating is %(rating)s (%(meaning)s).", rating=rating, meaning=meaning)
        )
    return words.sentences(parts)


def describe_value(week: dict[str, Any], words: Words) -> str:
    reason = {
        "no_report": words.phrase("there are no figures for the week"),
        "member_unknown": words.phrase("one or more of its series has no figure for the week"),
        "low_coverage": words.phrase("too few of its series have 13 weeks of figures in the past year"),
    }.get(week["reason"], week["reason"])
    if week["sa"] is not None:
        value = words.phrase(
            "The index is %(value)s, where 1 would be every series at its highest of the past year.",
            value=f"{week['sa']:.3f}",
        )
    elif week["sa_low"] is not None:
        low, high = f"{week['sa_low']:.3f}", f"{week['sa_high']:.3f}"
        value = words.phrase(
            "The index is between %(low)s and %(high)s: %(reason)s.", low=low, high=high, reason=reason
        )
    else:
        return words.phrase("There is no index: %(reason)s.", reason=reason)
    level = week["level"] and words.phrase(
        "That is danger level %(level)s.", level=level_name(words, week["level"])
    )
    return words.sentences([value, level])


def describe_network(assessment: dict[str, Any], words: Words) -> str:
    """An unknown group or a reading beyond the trained range is said with the level, which it weakens."""
    time = assessment["time"].replace("reading", words.phrase("reading"))
    if level := assessment["level"]:
        said = words.phrase(
            "At %(time)s it was at danger level %(level)s.", time=time, level=level_name(words, level)
        )
    else:
        said = words.phrase("At %(time)s it could not yet be graded.", time=time)
    drivers, unknown, beyond = (
        terms(words, assessment[name]) for name in ("drivers", "unknown_groups", "beyond_range")
    )
    return words.sentences(
        [
            said,
            drivers and words.phrase("Driven by: %(readings)s.", readings=drivers),
            unknown and words.phrase("Unknown: %(groups)s.", groups=unknown),
            beyond
            and words.phrase(
                "Beyond the range that was learnt from, so take the level with care: %(readings)s.",
                readings=beyond,
            ),
        ]
    )


def terms(words: Words, codes: str | None) -> str:
    return words.listing(map(words.term, codes.split(", "))) if codes else ""


def describe_freshness(source: dict[str, Any], words: Words) -> str:
    parts = []
    if source["last_week"]:
        days = words.days(source["first_week"], sunday_of(source["last_week"]))
        parts.append(
            words.phrase_n(
                "%(num)s series, %(days)s.", "%(num)s series, %(days)s.", source["series"], days=days
            )
        )
    if source["expected_by"]:
        parts.append(words.phrase("Next week due: %(day)s.", day=words.day(source["expected_by"])))
    if source["fetched_at"]:
        parts.append(words.phrase("Last looked at: %(time)s.", time=moment(words, source["fetched_at"])))
    return words.sentences(parts)


def moment(words: Words, time: datetime) -> str:
    return f"{words.day(time.date())} {time:%H:%M} UTC"
