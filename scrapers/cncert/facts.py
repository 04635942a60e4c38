"""What a report prints, with the evidence for it. Judging it is the job of `transforms`."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from scrapers import PARSER_VERSION

# On every page and report of the sample site. It is how simulated figures are kept out of a real home.
SIMULATED_MARK = "sitcast模拟数据"
# They tell of a busy machine or of the reader, not of the file.
PASSING_REFUSALS = ("too_slow", "crashed", "reader_bug")


@dataclass(frozen=True)
class Fact:
    """One printed figure. A report may print the same figure several times, and disagree with itself."""

    indicator: str
    kind: Literal["count", "change"]
    value: float  # a count, or a signed week-on-week percentage
    precision: float  # the last printed digit's worth: 1 for 4988, 1000 for 57.8万, 0.1 for 12.3%
    witness: Literal["prose", "panel"]
    page: int  # from 1; HTML and text have one page
    text: str
    library: Literal["pdfplumber"] | None = None  # if only the second reading of a PDF gave it


@dataclass(frozen=True)
class UnreadLabel:
    """A sentence that names an indicator, and from which no count could be read."""

    indicator: str
    page: int
    text: str


@dataclass(frozen=True)
class Reading:
    """One weekly report. A period printed without a year takes the year nearest to the title's issue."""

    year: int
    issue: int
    period_start: date | None
    period_end: date | None
    rating: str | None
    rating_page: int | None
    rating_text: str | None
    facts: tuple[Fact, ...]
    simulated: bool  # the report carries the sample site's notice
    unread: tuple[UnreadLabel, ...] = ()
    parser_version: str = PARSER_VERSION  # of the process that read it, which may be a Dask worker's


@dataclass(frozen=True)
class Refusal:
    """Why a file gave no Reading. docs/reports.md lists the codes."""

    code: str
    detail: str
    traceback: str = ""  # of a bug in the reader
    parser_version: str = PARSER_VERSION
