"""One report from bytes to a Reading. It runs in the reader's child process."""

import re

from scrapers import UnreadableReport
from scrapers.cncert.facts import SIMULATED_MARK, Reading
from scrapers.cncert.reader.furniture import split_furniture
from scrapers.cncert.reader.labels import (
    ISSUE,
    NEWS_HEADING,
    OTHER_REPORTS,
    PAGE_CUES,
    RATING,
    TITLE,
    next_label,
)
from scrapers.cncert.reader.panel import panel_facts
from scrapers.cncert.reader.prose import prose_facts
from scrapers.cncert.reader.running_text import RunningText, thread
from scrapers.cncert.reader.scope import Scope
from scrapers.cncert.reader.second_reading import merged, pages_to_read_again
from scrapers.cncert.reader.title import Title, is_titled_by_link, read_title, starts_other_issue
from scrapers.cncert.reader.unread import unread_labels
from scrapers.documents import is_pdf
from scrapers.documents.lines import Line
from scrapers.documents.pdfium import pdfium_pages

_NEWS = re.compile(rf"(?:[一二三四五六七八九十\d]+[、.])?(?:本周)?(?:{NEWS_HEADING})")


def interpret(data: bytes) -> Reading:
    reading = _read_pdf(data) if is_pdf(data) else _read_markup(data)
    if not reading.facts:
        why = "has no figure under a known label"
        for label in reading.unread[:1]:
            why = f"has no figure that could be read. Page {label.page} has: {label.text}"
        raise UnreadableReport("no_figures", f"The report for {reading.year} no. {reading.issue} {why}")
    return reading


def _read_pdf(data: bytes) -> Reading:
    pages = pdfium_pages(data, PAGE_CUES)
    body, furniture = split_furniture(list(pages.values()))
    title = read_title(body, furniture)
    first = _read_lines(body, furniture, title)
    if not (doubtful := pages_to_read_again(first)):
        return first
    from scrapers.documents.plumber import plumber_pages

    again = plumber_pages(data, doubtful)
    if all(
        [line.text for line in again[number]] == [line.text for line in pages[number]] for number in again
    ):
        return first
    return merged(first, _read_lines(*split_furniture(list((pages | again).values())), title))


def _read_markup(data: bytes) -> Reading:
    from scrapers.documents.markup import markup_lines

    lines = markup_lines(data, menu_links=f"{ISSUE}|{OTHER_REPORTS}|{TITLE}")
    try:
        title = read_title(lines, [])
    except UnreadableReport:
        with_links = markup_lines(data, menu_links=OTHER_REPORTS)
        if not is_titled_by_link(with_links):
            raise
        title = read_title(with_links, [])
    return _read_lines(lines, [], title)


def _read_lines(body: list[Line], furniture: list[Line], title: Title) -> Reading:
    own = _own_lines(body, title)
    from_panel, panel_lines = panel_facts(own)
    running = thread([line for line in own if line not in panel_lines])
    scope = Scope(running.text, (title.year, title.issue), title.period_start)
    from_prose, mentions = prose_facts(running, scope)
    facts = tuple(dict.fromkeys(from_prose + from_panel))
    simulated = SIMULATED_MARK.upper() in "".join(line.text for line in body + furniture)
    heading = title.year, title.issue, title.period_start, title.period_end
    unread = unread_labels(running, scope, mentions, facts)
    return Reading(*heading, *_rating(running, scope), facts, simulated, unread)


def _own_lines(lines: list[Line], title: Title) -> list[Line]:
    """Up to the news digest, which quotes other people's figures, or to a second report in the file."""
    figures_begun = False
    for index, line in enumerate(lines):
        if figures_begun and (_NEWS.fullmatch(line.text) or starts_other_issue(line, title)):
            return lines[:index]
        figures_begun = figures_begun or bool(next_label(line.text))
    return lines


def _rating(running: RunningText, scope: Scope) -> tuple[str | None, int | None, str | None]:
    """The rating with its page and text, unless the report gives two."""
    stated = [found for found in re.finditer(RATING, running.text) if scope.is_ours(found.start())]
    if len({found[1] for found in stated}) != 1:
        return None, None, None
    return stated[0][1], running.page_at(stated[0].start()), stated[0][0]
