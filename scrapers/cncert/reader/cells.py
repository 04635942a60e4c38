"""Cutting the lines of a page into the labels, counts and changes that a panel is made of."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from typing import Literal

from scrapers.cncert.reader.figures import COUNT, NUMBER, SIGNED_CHANGE
from scrapers.cncert.reader.labels import ANY_LABEL, OTHER_TIME, Label, label_at
from scrapers.documents.lines import GAP, Line

MAX_CELLS = 1000  # a panel and the charts round it have far fewer
_BULLETS = "•·●○■□◆◇▪►▶➢*\uf000-\uf0ff"
_TOKEN = re.compile(
    rf"(?P<change>\(?(?:较上周|环比|与上周)*{SIGNED_CHANGE}\)?)"
    rf"|(?P<ignored>\(?{NUMBER}%\)?|[{_BULLETS}{GAP}:/↑↓▲▼=]|\d\d?[.、](?=[一-龥]))"
    rf"|(?P<count>(?<![\d.,\ufffd])约?{COUNT})(?=$|[{_BULLETS}{GAP}(/↑↓▲▼+一-龥]|(?<=[万个台次])\d|-{NUMBER}%)(?![年月日期周时页])"
    rf"|(?P<text>.(?:[^\d{_BULLETS}:/]|(?<=[一-龥])\d(?=[的主网数总页漏]))*)"
)
_DECORATION = re.compile(r"^(?:本周|CNVD)+|\((?:单位)?[个台次起]\)$|(?<=[一-龥])\d(?=[一-龥])")
_PROSE = re.compile("[。;]|[一-龥],")
_LABEL_START = re.compile("境内|针对|新增|其中")
_SCALE = re.compile(r"\((?:单位)?([万亿])[个台次]?\)$")
_OTHER_TIME = re.compile(
    f"(?!.*[0-9][日期]|.?[0-9]月.?$).{{0,2}}(?:{OTHER_TIME}|变化|增减|增量|环比|序号|排名).{{0,6}}"
)

Box = tuple[float, float, float, float]  # left, top, right, bottom


@dataclass(eq=False)
class Cell:
    kind: Literal["label", "count", "change", "text", "prose"]
    text: str
    box: Box
    size: float
    lines: list[Line] = field(repr=False)
    label: Label | None = None
    scale: str = ""  # 万, where the label and not the count carries it

    @property
    def heads_other_figures(self) -> bool:
        """Such as "last week", over a column or before a row."""
        return self.kind == "text" and bool(_OTHER_TIME.fullmatch(self.text))


def cells_of(lines: list[Line]) -> list[Cell]:
    cells = [cell for line in lines for cell in _cut(line)][:MAX_CELLS]
    absorbed: set[Cell] = set()
    for cell in cells:
        if cell not in absorbed and cell.kind in {"text", "count"}:
            absorbed.update(_absorb_rest(cell, cells))
    cells = [cell for cell in cells if cell not in absorbed]
    _name_labels(cells)
    return cells


def union(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def overlap(one: Box, other: Box, axis: int) -> float:
    """How far two boxes overlap along x (0) or y (1); negative for a gap."""
    return min(one[axis + 2], other[axis + 2]) - max(one[axis], other[axis])


def _cut(line: Line) -> list[Cell]:
    if _PROSE.search(line.text) or len(line.text) > 200:
        box = line.left, line.y - line.size, line.right, line.y
        return [Cell("prose", line.text, box, line.size, [line])]
    cells = []
    for token in _TOKEN.finditer(line.text):
        for kind in ("change", "count", "text"):
            if token[kind]:
                cells += [_cell(kind, line, *span) for span in _side_by_side(line.text, *token.span())]
    return cells


def _side_by_side(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Part the labels of neighbouring cells, which may all but touch."""
    for next_label in _LABEL_START.finditer(text, start + 1, end):
        if _is_label(text[start : next_label.start()]):
            return [(start, next_label.start()), *_side_by_side(text, next_label.start(), end)]
    return [(start, end)]


def _cell(kind: Literal["count", "change", "text"], line: Line, start: int, end: int) -> Cell:
    """A stretch of a line's text, placed as if each word's characters were evenly spread."""
    first, last = (offset - line.text.count(GAP, 0, offset) for offset in (start, end))
    offsets = accumulate((len(word.text) for word in line.words), initial=0)
    boxes, size = [], 0.0
    for word, offset in zip(line.words, offsets, strict=False):
        if offset < last and first < offset + len(word.text):
            step = (word.right - word.left) / len(word.text)
            left = word.left + step * max(first - offset, 0)
            right = word.left + step * min(last - offset, len(word.text))
            boxes.append((left, word.y - 0.85 * word.size, right, word.y + 0.15 * word.size))
            size = max(size, word.size)
    return Cell(kind, line.text[start:end], union(boxes), size, [line])


def _absorb_rest(cell: Cell, cells: list[Cell]) -> list[Cell]:
    """Give a cell the rest of its label, or its unit, from the lines below. Returns what it took."""
    if len(cell.text) > 30 or cell.text.endswith("数量"):
        return []
    chain, best = [cell], 1
    while len(chain) < 6 and (below := _text_below(chain[-1], cells)):
        chain.append(below)
        text = "".join(part.text for part in chain)
        if re.fullmatch(f"约?{COUNT}", text) if cell.kind == "count" else _is_label(text):
            best = len(chain)
    cell.text = "".join(part.text for part in chain[:best])
    cell.box = union([part.box for part in chain[:best]])
    cell.lines = [line for part in chain[:best] for line in part.lines]
    return chain[1:best]


def _text_below(cell: Cell, cells: list[Cell]) -> Cell | None:
    top = cell.box[3] - 0.3 * cell.size
    below = [
        other
        for other in cells
        if top < other.box[1] < top + 1.7 * cell.size
        and overlap(cell.box, other.box, 0) > 0
        and other is not cell
    ]
    nearest = min(below, key=lambda other: other.box[1], default=None)
    return nearest if nearest and nearest.kind == "text" and not nearest.text.startswith("其中") else None


def _bare(text: str) -> str:
    return _DECORATION.sub("", _SCALE.sub("", text)).removeprefix("其中").lstrip(",")


def _is_label(text: str) -> bool:
    return any(_label_of(text, total) for total in ("defaced_sites", "new_vulnerabilities"))


@lru_cache(maxsize=4096)
def _label_of(text: str, total: str | None) -> Label | None:
    bare = _bare(text)
    found = label_at(bare, 0, total) if ANY_LABEL.match(bare) else None
    return found[0] if found and found[1].end() == len(bare) else None


def _name_labels(cells: list[Cell]) -> None:
    """Name the labels. A bare "of which" belongs to the nearest total above it, or else to its left."""
    texts = [cell for cell in cells if cell.kind == "text"]
    totals = [(cell, label) for cell in texts if (label := _label_of(cell.text, None))]
    for cell in texts:
        label = _label_of(cell.text, None)
        if label is None and totals and _is_label(cell.text):
            label = _label_of(
                cell.text, min(totals, key=lambda total: _remoteness(total[0], cell))[1].indicator
            )
        if label:
            scale = _SCALE.search(cell.text)
            cell.kind, cell.label, cell.scale = "label", label, scale[1] if scale else ""


def _remoteness(total: Cell, part: Cell) -> tuple[int, float]:
    if overlap(total.box, part.box, 0) > 0 and total.box[1] < part.box[1]:
        return 0, part.box[1] - total.box[1]
    if overlap(total.box, part.box, 1) > 0 and total.box[0] < part.box[0]:
        return 1, part.box[0] - total.box[0]
    return 2, 0
