"""One report from bytes to a Reading. It runs in the reader's child process."""

import re

from scrapers import UnreadableReport
from scrapers.cncert.facts import SIMULATED_MARK, Reading
from scrapers.cncert.reader.flow import Flow, thread
from scrapers.cncert.reader.labels import ANY_LABEL, NEWS_HEADING, RATING
from scrapers.cncert.reader.layout import Line
from scrapers.cncert.reader.markup import markup_lines
from scrapers.cncert.reader.panel import panel_facts
from scrapers.cncert.reader.pdf import pdf_lines
from scrapers.cncert.reader.prose import prose_facts
from scrapers.cncert.reader.scope import Scope
from scrapers.cncert.reader.title import Title, read_title, starts_other_issue

_NEWS = re.compile(rf"(?:[一二三四五六七八九十\d]+[、.])?(?:本周)?(?:{NEWS_HEADING})")


def interpret(data: bytes) -> Reading:
    body, furniture = pdf_lines(data) if b"%PDF-" in data[:1024] else (markup_lines(data), [])
    title = read_title(body, furniture)
    own = _own_lines(body, title)
    from_panel, panel_lines = panel_facts(own)
    flow = thread([line for line in own if line not in panel_lines])
    scope = Scope(flow.text, (title.year, title.issue), title.period_start)
    facts = tuple(dict.fromkeys(prose_facts(flow, scope) + from_panel))
    if not facts:
        raise UnreadableReport(
            "no_figures", f"The report for {title.year} no. {title.issue} has no figure under a known label"
        )
    simulated = SIMULATED_MARK.upper() in "".join(line.text for line in body + furniture)
    rating, page, text = _rating(flow, scope)
    return Reading(
        title.year, title.issue, title.period_start, title.period_end, rating, page, text, facts, simulated
    )


def _own_lines(lines: list[Line], title: Title) -> list[Line]:
    """Up to the news digest, which quotes other people's figures, or to a second report in the file."""
    figures_begun = False
    for index, line in enumerate(lines):
        if figures_begun and (_NEWS.fullmatch(line.text) or starts_other_issue(line, title)):
            return lines[:index]
        figures_begun = figures_begun or bool(ANY_LABEL.search(line.text))
    return lines


def _rating(flow: Flow, scope: Scope) -> tuple[str | None, int | None, str | None]:
    """The rating with its page and text, unless the report gives two."""
    stated = [found for found in re.finditer(RATING, flow.text) if scope.is_ours(found.start())]
    if len({found[1] for found in stated}) != 1:
        return None, None, None
    return stated[0][1], flow.page_at(stated[0].start()), stated[0][0]
