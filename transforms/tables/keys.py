"""The keys that say how to read a file: a source's in sitcast.toml, and the options of `import`."""

import codecs
import hashlib
from collections.abc import Iterable
from datetime import date
from difflib import get_close_matches
from typing import Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

READER_VERSION = 1  # raise it when the same bytes and keys would give another tally

Rows = Literal["events", "days", "weeks"]


def nearest(word: str, choices: Iterable[str], likeness: float = 0.5) -> str | None:
    by_folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(word.casefold(), by_folded, n=1, cutoff=likeness)
    return by_folded[close[0]] if close else None


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    return f" Did you mean {close!r}?" if (close := nearest(word, choices)) else ""


def _key(description: str) -> Any:
    return Field(default=None, description=description)


class Reading(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    rows: Rows = Field(default="weeks", description="What a row is: one event, a day's counts or a week's.")
    records: str | None = _key("In JSON, where the list is, as in data.items.")
    sheet: str | None = _key("In a workbook, the sheet to read.")
    encoding: str | None = _key("The text's encoding, if not UTF-8, UTF-16, GBK or Windows-1252.")
    time: str | None = _key("The column of dates.")
    date_order: Literal["day first", "month first"] | None = _key("How to read 01/02/2024.")
    week_dates: Literal["start", "end"] | None = _key("Which end of its week a weekly row's date is.")
    timezone: str | None = _key("The time zone of the weeks, as in Asia/Shanghai.")
    times_in: str | None = _key("The time zone of times without an offset, if not that of the weeks.")
    id: str | None = _key("The column that identifies an event. A repeated id counts once.")
    where: dict[str, list[str]] = Field(default={}, description="Count only rows with these values.")
    by: str | None = _key("A column whose common values each get a series.")
    values: list[str] = Field(default=[], description="The values of `by` that get a series.")
    value: str | None = _key("The column of counts. For events, how many each row stands for.")
    through: date | None = _key("The last day that the file covers whole, if later than its last row.")
    rolling: bool = Field(default=False, description="Accept a file that covers much less than the last.")
    may_lose: float = Field(
        default=0.25, ge=0, le=1, description="The share of its past that a file may lose."
    )

    @field_validator("where", mode="before")
    @classmethod
    def _lists_of_text(cls, where: Any) -> Any:
        if not isinstance(where, dict):
            return where
        return {column: cls._list_of_text(wanted) for column, wanted in where.items()}

    @field_validator("values", mode="before")
    @classmethod
    def _list_of_text(cls, wanted: Any) -> list[Any]:
        listed = wanted if isinstance(wanted, list | tuple) else [wanted]
        return [str(value) if isinstance(value, int | float | date) else value for value in listed]

    @field_validator("timezone", "times_in")
    @classmethod
    def _known_zone(cls, zone: str | None) -> str | None:
        try:
            return zone and ZoneInfo(zone).key
        except (KeyError, ValueError, OSError):
            hint = did_you_mean(zone or "", available_timezones())
            raise ValueError(f"{zone!r} is no time zone.{hint}") from None

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"{encoding!r} is no known encoding. Try gb18030 or utf-16.") from None
        return encoding and codecs.lookup(encoding).name

    @model_validator(mode="after")
    def _keys_fit(self) -> Self:
        if self.id and self.rows != "events":
            raise ValueError('`id` is for events. Set rows = "events", or remove it.')
        if self.week_dates and self.rows != "weeks":
            raise ValueError("`week_dates` is for weekly rows. Remove it.")
        if self.values and not self.by:
            raise ValueError("`values` needs `by`, the column that holds them.")
        if empty := [column for column, wanted in self.where.items() if not wanted]:
            raise ValueError(f"`where` lists no value for {empty[0]}, so no row would count.")
        return self

    def fingerprint(self) -> str:
        """Changes whenever the same file could be read differently."""
        keys = self.model_dump_json(include=set(Reading.model_fields), exclude_none=True)
        return hashlib.sha256(f"{READER_VERSION} {keys}".encode()).hexdigest()[:16]


DEFAULT_READING = Reading()
