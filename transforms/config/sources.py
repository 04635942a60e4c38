"""The kinds of source, each with the keys that it takes."""

import hashlib
import re
from glob import glob, has_magic
from itertools import takewhile
from pathlib import Path
from typing import ClassVar

from pydantic import Field, field_validator

from transforms.config.entries import Country, Entry
from transforms.tables.keys import Reading

CNCERT = "cncert"


class Source(Entry):
    kind: ClassVar[str]
    name: str
    credit: str | None = None
    licence: str | None = None


class Addressed(Entry):
    url: str = Field(repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    minutes_between_fetches: float = Field(default=0, ge=0, le=525_600)
    is_public: bool = False  # the address is a preset's own, so it holds no key

    @field_validator("url")
    @classmethod
    def _web_address(cls, url: str) -> str:
        if not re.match(r"https?://\S|\$\{", url):
            raise ValueError("It must start with http:// or https://. A file is given as `path`")
        return url

    @property
    def location(self) -> str:
        """Without the host, so that a move to a mirror loses no history."""
        return _digest(re.sub(r"^https?://[^/]*", "", self.url))


class CncertSource(Source):
    kind = CNCERT
    url: str | None = None  # by default SITCAST_SITE, or CNCERT's own
    grace_days: int = Field(default=13, ge=0, le=36_500)  # an issue comes out 3 to 13 days after its week


class TableSource(Source):
    """A source whose deliveries go through the table reader."""

    label: str | None = None
    country: Country | None = None
    grace_days: int = Field(default=7, ge=0, le=36_500)

    @property
    def reading(self) -> Reading:
        return Reading(**{key: value for key, value in self if key in Reading.model_fields})

    @property
    def location(self) -> str:
        """Deliveries count for as long as this is what it was when they came."""
        raise NotImplementedError

    def label_of(self, series: str) -> str | None:
        if series == self.name:
            return self.label
        part = series.removeprefix(f"{self.name}_").replace("_", " ")
        return self.label and f"{self.label}: {part}"

    def surely_gives(self, series: str) -> bool:
        return series == self.name and self.reading.rows == "events"

    def may_give(self, series: str) -> bool:
        reading = self.reading
        if reading.rows != "events":
            return True
        return series == self.name or (bool(reading.by) and series.startswith(f"{self.name}_"))


class UrlSource(Addressed, TableSource, Reading):
    kind = "url"


class NvdSource(Addressed, TableSource):
    kind = "nvd"

    def surely_gives(self, series: str) -> bool:
        return series == self.name

    may_give = surely_gives


class PathSource(TableSource, Reading):
    kind = "path"
    path: str = Field(min_length=1)

    @property
    def location(self) -> str:
        return _digest(str(Path(self.path)))

    def files(self, home: Path) -> list[Path]:
        return _matching(self.path, home)

    def address_of(self, file: Path, home: Path) -> str:
        """Enough of its path to tell it from the others, and no more: it is published."""
        fixed = takewhile(lambda part: not has_magic(part), Path(self.path).expanduser().parts)
        root = home.joinpath(*fixed)
        return file.relative_to(root).as_posix() if root in file.parents else file.name


class ReadingsSource(Source):
    """Readings of one's own network, which are assessed and not counted."""

    kind = "readings"
    readings: str = Field(min_length=1)
    scores: str | None = None
    limits: str | None = None
    inventory: str | None = None
    os_scores: str | None = None
    encoding: str | None = None

    def files(self, home: Path) -> list[Path]:
        return _matching(self.readings, home)


KINDS: dict[str, type[Source]] = {
    each.kind: each for each in (UrlSource, PathSource, ReadingsSource, CncertSource, NvdSource)
}


def _matching(pattern: str, home: Path) -> list[Path]:
    """Oldest first. Hidden files and Excel's lock files are not exports."""
    place = home / Path(pattern).expanduser()
    if place.is_file():
        return [place]
    if place.is_dir():
        found = [path for path in place.iterdir() if not path.name.startswith(".")]
    else:
        names = glob(str(Path(pattern).expanduser()), root_dir=home, recursive=True)  # noqa: PTH207
        found = [home / name for name in names]
    files = [path for path in found if path.is_file() and not path.name.startswith("~$")]
    return sorted(files, key=lambda path: (path.stat().st_mtime, path))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
