"""Plain text and HTML laid out as on a typewriter, so that the code for PDFs can read them too."""

import re
import warnings

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString

from scrapers.documents import text_of
from scrapers.documents.lines import UNKNOWN, Line, Word, clean, into_lines
from scrapers.limits import MAX_CHARACTERS, MAX_PAGE_BYTES, too_large

_HTML = re.compile(
    r"<(?:!doctype|html|head|body|div|p|table|h[1-6]|br|span|section|article)\b", re.IGNORECASE
)
_BLOCKS = re.compile(
    "p|div|br|li|h[1-6]|tr|td|th|title|section|article|header|footer|d[dt]|caption|figcaption|table"
)
_UNSEEN = {
    "script",
    "style",
    "noscript",
    "template",
    "nav",
    "aside",
    "sup",
    "sub",
    "del",
    "s",
    "strike",
    "svg",
    "rt",
}
_UNSEEN_STYLE = re.compile(r"display:\s*none|vertical-align:\s*super|line-through", re.IGNORECASE)
_CELLS = ("tr", "td", "th")
_COLUMN = 1000.0  # wider than any table cell's text
_PITCH = 1.5


def markup_lines(data: bytes, menu_links: str) -> list[Line]:
    """Links outside the headings whose words match `menu_links` are left out."""
    if len(data) > MAX_PAGE_BYTES:
        raise too_large(f"{MAX_PAGE_BYTES >> 20} MB of text")
    text = text_of(data)
    text += UNKNOWN * text[-1:].isdigit()  # a file that ends in a digit may have been cut in mid-number
    rows = _html_rows(text, menu_links) if _HTML.search(text) else _text_rows(text)
    if sum(len(cell) for row in rows for cell in row) > MAX_CHARACTERS:
        raise too_large(f"{MAX_CHARACTERS:,} characters")
    words = [
        word
        for number, row in enumerate(rows)
        for column, cell in enumerate(row)
        for word in _words(_undoubled(clean(cell)), column * _COLUMN, number * _PITCH)
    ]
    return into_lines(words, 1, measured=False)


def _text_rows(text: str) -> list[list[str]]:
    """Tabs and Markdown's bars divide columns."""
    lines = [line.replace("**", "").strip().strip("|") for line in text.splitlines()]
    return [re.split(r"[\t|]", line) for line in lines if line.strip("-|: ")]


def _words(text: str, left: float, y: float) -> list[Word]:
    words, position = [], 0
    for run in re.finditer(r"\d+|[^\s\d]+", text):
        left += (run.start() - position) / 2
        width = (len(run[0]) + len(run[0].encode())) / 4  # a Chinese character is as wide as two digits
        words.append(Word(run[0], left, left + width, y, 1.0))
        left, position = left + width, run.end()
    return words


def _undoubled(text: str) -> str:
    """Text copied from a PDF has each bold character twice. Beside such text, 4488 may mean 48."""
    if not re.search(r"(?:([一-龥])\1){3}", text):
        return text
    if re.fullmatch(r"(?:(\S)\1|\s)+", text):
        return re.sub(r"(\S)\1", r"\1", text)
    text = re.sub(r"(?<![\d.])(?:([\d.,])\1)+(?![\d.])", UNKNOWN, text)
    return re.sub(r"(?:([一-龥])\1){2,}", lambda run: run[0][::2], text)


def _html_rows(markup: str, menu_links: str) -> list[list[str]]:
    with warnings.catch_warnings(action="ignore"):
        soup = BeautifulSoup(markup, "html.parser")
    for link in soup.find_all("a"):
        if re.search(menu_links, link.text) and not link.find_parent(["h1", "h2"]):
            link["hidden"] = ""
    rows = _rows_of(soup)
    title = soup.title.get_text() if soup.title else ""
    return [*rows, [title]]  # last, as a site may give all its pages one title


def _rows_of(root: Tag) -> list[list[str]]:
    rows = [[""]]
    pending: list[object] = list(reversed(root.contents))
    while pending:  # not recursive: unclosed tags nest without limit
        node = pending.pop()
        if node is None:
            rows.append([""])
        elif type(node) is NavigableString:
            rows[-1][-1] += re.sub(r"\s+", " ", node)
        elif not isinstance(node, Tag) or _unseen(node):
            rows[-1][-1] += " " * (isinstance(node, Tag) and rows[-1][-1][-1:].isdigit())
        elif node.name in _CELLS and root.name in _CELLS:  # the next cell, nested for want of an end tag
            continue
        elif node.name == "pre":
            rows += [*_text_rows(node.get_text()), [""]]
        elif node.name == "table" and not node.find("table"):
            rows += [[node.caption.get_text() if node.caption else ""], *_table_rows(node), [""]]
        else:
            edge = [None] if _BLOCKS.fullmatch(node.name) else []
            pending += [*edge, *reversed(node.contents), *edge]
    return [row for row in rows if "".join(row).strip()]


def _unseen(tag: Tag) -> bool:
    if tag.name in _UNSEEN or tag.name == "title" or tag.has_attr("hidden"):
        return True
    if str(tag.get("href", "")).startswith("#") and tag.text.strip().isdigit():  # a footnote's mark
        return True
    return bool(_UNSEEN_STYLE.search(str(tag.get("style", ""))))


def _table_rows(table: Tag) -> list[list[str]]:
    """A row of text for each line of the cells, with every cell under its column."""
    rows: list[list[str]] = []
    taken_until: dict[int, int] = {}  # columns that a cell from a row above still covers
    table_rows: list[list[Tag]] = [[]]
    for tag in table.find_all(_CELLS):
        if tag.name == "tr":
            table_rows.append([])
        else:
            table_rows[-1].append(tag)
    for number, cells in enumerate(filter(None, table_rows)):
        columns: list[list[str]] = []
        for cell in cells:
            while taken_until.get(len(columns), 0) > number:
                columns.append([])
            for offset in range(_span(cell, "colspan")):
                taken_until[len(columns)] = number + _span(cell, "rowspan")
                columns.append([] if offset else [" ".join(row) for row in _rows_of(cell)])
        for line in range(max(map(len, columns))):
            rows.append([column[line] if line < len(column) else "" for column in columns])
    return rows


def _span(cell: Tag, name: str) -> int:
    return int(span) if re.fullmatch("[1-9][0-9]?", span := str(cell.get(name))) else 1
