"""The time, in one place so that a replay can set it."""

from datetime import UTC, date, datetime

from transforms.vocabulary import CHINA_OFFSET


def now() -> datetime:
    """UTC, without a zone, as the warehouse keeps it."""
    return datetime.now(UTC).replace(tzinfo=None)


def china_today() -> date:
    return (now() + CHINA_OFFSET).date()
