"""Telling running headers, footers and page numbers from the body, which may run on past them."""

import re
from collections import defaultdict

from scrapers.cncert.reader.labels import TITLE, next_label
from scrapers.documents.lines import Line

_PAGE_NUMBER = re.compile(r"[-—·\[(]*(?:第|PAGE)?(\d{1,3})页?(?:(?:[/,]?共|/|OF)\d{1,3}页?)?[-—·\])]*")
_RUNNING_TITLE = re.compile(f"(?:{TITLE}|国家互联网应急中心|国家计算机网络应急)[^,;。]*")
_EDGE_ROWS = 2


def split_furniture(pages: list[list[Line]]) -> tuple[list[Line], list[Line]]:
    """The body's lines and the furniture's, each in the order given."""
    lines = [line for page in pages for line in page]
    edges = [line for page in pages for line in _edges(page)]
    repeats: dict[tuple[str, int], set[int]] = defaultdict(set)
    for line in edges:
        repeats[_pattern(line)].add(line.page)
    furniture = {
        line
        for line in edges
        if (len(repeats[_pattern(line)]) > 1 and not next_label(line.text))
        or (line.page > 1 and _RUNNING_TITLE.fullmatch(line.text))
        or _is_page_number(line, lines)
    }
    return [line for line in lines if line not in furniture], [line for line in lines if line in furniture]


def _edges(page: list[Line]) -> list[Line]:
    """The lines in a page's top and bottom rows."""
    rows = sorted({round(line.y / 3) for line in page})
    outer = rows[:_EDGE_ROWS] + rows[-_EDGE_ROWS:]
    return [line for line in page if round(line.y / 3) in outer]


def _pattern(line: Line) -> tuple[str, int]:
    """What stays the same from page to page: the height, and the text apart from the page's number."""
    text = line.text
    if found := _PAGE_NUMBER.fullmatch(line.text):
        text = f"page {int(found[1]) - line.page:+}"
    elif re.search("页|PAGE|周报|CNCERT", line.text):
        text = re.sub(r"\d+", "#", text)
    return text, round(line.y / 3)


def _is_page_number(line: Line, lines: list[Line]) -> bool:
    """A bare number with words beside it may be a panel's figure."""
    found = _PAGE_NUMBER.fullmatch(line.text)
    if not found or "页" in line.text:
        return bool(found)
    beside = [other for other in lines if other.page == line.page and abs(other.y - line.y) < line.size]
    return int(found[1]) == line.page and (len(beside) == 1 or not line.text.isdigit())
