"""Which issue a report is, and the period that it says it covers."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from scrapers import UnreadableReport
from scrapers.cncert.reader.labels import (
    FRONT_HEADING,
    ISSUE,
    OTHER_REPORTS,
    OTHER_TIME,
    THIS_WEEK,
    TITLE,
    next_label,
)
from scrapers.documents.lines import GAP, Line
from transforms.vocabulary import issue_of, nth_week

PERIOD = re.compile(
    r"(?<!\d)(?:(?P<y1>20\d\d)[年./-])?(?P<m1>\d\d?)(?:月|[./-](?=\d\d?[-—至到]+(?:20\d\d[./-])?\d\d?[./-]\d))"
    r"(?P<d1>\d\d?)[日号]?(?:\([^()]{2,3}\))?[-—至到]+"
    r"(?:(?P<y2>20\d\d)[年./-])?(?:(?P<m2>\d\d?)[月./-])?(?P<d2>\d\d?)(?!\d)[日号]?"
)
_TITLED_ISSUE = re.compile(f"(?:{TITLE})[-—(]*{ISSUE}")
_DIGITS = "一二三四五六七八九"
_MENTION = re.compile(r"[,。]|[详参请]见|参[阅考]|上一?[期篇]|下一?[期篇]|往期|来源")


@dataclass(frozen=True)
class Title:
    year: int
    issue: int
    period_start: date | None
    period_end: date | None


def read_title(body: list[Line], furniture: list[Line]) -> Title:
    lines = body + furniture
    front = [line for line in lines if line.page <= lines[0].page + 1] if lines else []
    anchor = _anchor(front)
    # The lines after the title, then those before it, then the page's header.
    nearby = [front[anchor : anchor + 12], front[max(anchor - 6, 0) : anchor], front[anchor + 12 :]]
    headings = [GAP.join(line.text for line in lines if _is_heading(line)) for lines in nearby]
    texts = [re.sub(rf"(?<!\d){GAP}|{GAP}(?!\d)", "", text) for text in headings]
    issue = next(filter(None, map(_numbered_issue, texts)), None) or issue_in(texts[0])
    if issue is None:
        raise UnreadableReport("no_issue", "The report does not say which year and issue it is")
    opening = "".join(line.text for line in front[anchor : anchor + 40])
    periods = (_period(found, issue) for text in (*texts, opening) for found in _own_periods(text))
    return Title(*issue, *next(filter(None, periods), (None, None)))


def issue_in(title: str) -> tuple[int, int] | None:
    """The year and issue that a title names, by number or else by its dates."""
    if numbered := _numbered_issue(title):
        return numbered
    with suppress(ValueError):
        if (found := PERIOD.search(title)) and found["y1"]:
            return issue_of(date(int(found["y1"]), int(found["m1"]), int(found["d1"])))
    return None


def starts_other_issue(line: Line, title: Title) -> bool:
    named = _TITLED_ISSUE.match(line.text) and _numbered_issue(line.text)
    return bool(named and named != (title.year, title.issue) and _is_heading(line))


def is_titled_by_link(lines: list[Line]) -> bool:
    """Whether a page's one link to an issue is its heading, and not a menu beside some other article."""
    first = next((index for index, line in enumerate(lines) if next_label(line.text)), len(lines))
    issues = {issue_in(line.text) for line in lines[:first] if re.match(TITLE, line.text)}
    text = "".join(line.text for line in lines)
    is_weekly = first == len(lines) or re.search(THIS_WEEK, text)
    return len(issues) == 1 and bool(is_weekly) and not re.search(OTHER_REPORTS, text)


def _anchor(front: list[Line]) -> int:
    """The line that shows this to be the weekly report. Its title may be a picture, or broken over lines."""
    rival = next(
        (line for line in front[:4] if re.search(OTHER_REPORTS, line.text) and _is_heading(line)), None
    )
    for pattern in (TITLE, FRONT_HEADING):
        for index, line in enumerate(front):
            found = re.search(pattern, "".join(other.text for other in front[index : index + 11]))
            if found and found.start() < len(line.text) and not _MENTION.search(line.text[: found.start()]):
                if not (rival and front.index(rival) < index):
                    return index
                break
    what = f"its title is {rival.text[:40]}" if rival else "it lacks the title 网络安全信息与动态周报"
    raise UnreadableReport("not_weekly", f"The file is not one of CNCERT's weekly reports: {what}")


def _is_heading(line: Line) -> bool:
    return bool(re.match(TITLE, line.text)) or not _MENTION.search(
        line.text.partition("期")[0] + line.text[-1]
    )


def _numbered_issue(text: str) -> tuple[int, int] | None:
    found = re.search(ISSUE, text)
    if not found:
        return None
    tens, ten, units = found[2].rpartition("十")
    spelled = 10 * (_DIGITS.find(tens) + 1) * bool(ten) + (_DIGITS.find(units) + 1) * bool(units)
    number = int(found[2]) if found[2].isdigit() else spelled
    return (int(found[1]), number) if 1 <= number <= 54 else None


def _own_periods(text: str) -> list[re.Match[str]]:
    other = re.compile(rf"(?!\d|第)(?:{OTHER_TIME})\(?$")
    return [found for found in PERIOD.finditer(text) if not other.search(text[: found.start()][-5:])]


def _period(found: re.Match[str], issue: tuple[int, int]) -> tuple[date, date | None] | None:
    """The dates as printed, even if the end is wrong. A missing year is the one nearest to the issue."""
    start = _date_near(nth_week(*issue), found["y1"], found["m1"], found["d1"])
    return (start, _date_near(start, found["y2"], found["m2"] or found["m1"], found["d2"])) if start else None


def _date_near(near: date, year: str | None, month: str, day: str) -> date | None:
    dates = []
    for candidate in [int(year)] if year else range(near.year - 1, near.year + 2):
        with suppress(ValueError):
            dates.append(date(candidate, int(month), int(day)))
    return min(dates, key=lambda printed: abs(printed - near), default=None)
