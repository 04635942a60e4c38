"""Telling running headers, footers and page numbers from the body, which may run on past them."""

import re
from collections import defaultdict

from scrapers.reader.labels import ANY_LABEL
from scrapers.reader.layout import Line

_PAGE_NUMBER = re.compile(r"[-—·\[(]*(?:第|PAGE)?(\d{1,3})页?(?:[/,¦]?(?:共|OF)?\d{1,3}页?)?[-—·\])]*")


def split_furniture(pages: list[list[Line]]) -> tuple[list[Line], list[Line]]:
    """The body's lines and the furniture's, each in the order given."""
    edges = [line for page in pages for line in _edges(page)]
    repeats: dict[tuple[str, int], set[int]] = defaultdict(set)
    for line in edges:
        repeats[_pattern(line)].add(line.page)
    furniture = {
        line for line in edges if _is_page_number(line) or (len(repeats[_pattern(line)]) > 1 and _inert(line))
    }
    lines = [line for page in pages for line in page]
    return [line for line in lines if line not in furniture], [line for line in lines if line in furniture]


def _edges(page: list[Line]) -> list[Line]:
    """The top and bottom lines of a page, where they stand apart from the rest."""
    edges = []
    for inwards in (sorted(page, key=lambda line: line.main.y), sorted(page, key=lambda line: -line.main.y)):
        for count, (line, inner) in enumerate(zip(inwards[:6], inwards[1:7], strict=False), start=1):
            if (
                abs(inner.main.y - line.main.y) > 1.9 * line.main.size
                or inner.main.size > 1.1 * line.main.size
            ):
                edges += inwards[:count]
                if abs(inner.main.y - inwards[0].main.y) > 3 * line.main.size:
                    break
    return edges


def _pattern(line: Line) -> tuple[str, int]:
    """What stays the same from page to page. A bare number may be a figure, so it is kept whole."""
    text = re.sub(r"\d+", "#", line.text) if re.search("页|PAGE|周报|CNCERT|^-.*-$", line.text) else line.text
    return text, round(line.main.y / 3)


def _inert(line: Line) -> bool:
    return not ANY_LABEL.search(line.text)


def _is_page_number(line: Line) -> bool:
    found = _PAGE_NUMBER.fullmatch(line.text)
    return bool(found and ("页" in line.text or abs(int(found[1]) - line.page) <= 1))
