"""The second witness: the front panel, whose labels and figures are paired by where they stand.

Figures may be to the right of their labels, below, above or to the left. Each arrangement is tried on the
whole panel, and the one that explains most labels is believed.
"""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby

from scrapers.facts import Fact
from scrapers.reader.cells import Box, Cell, cells_of, overlap, union
from scrapers.reader.figures import COUNT, SIGNED_CHANGE, change_of, count_of
from scrapers.reader.labels import ANY_LABEL, HEADLINE
from scrapers.reader.layout import Line

FRONT_PAGES = 2
MAX_LINES = 400  # of a page; a panel's page has far fewer
# (axis, sign): right, left, below, above.
DIRECTIONS = ((0, 1), (0, -1), (1, 1), (1, -1))

Pair = tuple[Cell, Cell]  # a label, and a count or a change


@dataclass
class _Stack:
    """A label, alone or with its "of which" label. Their figures come in the same order."""

    labels: list[Cell]
    box: Box


def panel_facts(lines: list[Line]) -> tuple[list[Fact], set[Line]]:
    """The panel's facts, and the lines that it is made of."""
    facts: list[Fact] = []
    used: set[Line] = set()
    for number, page in groupby(lines, key=lambda line: line.page):
        page_lines = list(page)[:MAX_LINES]
        unpunctuated = "".join(line.text for line in page_lines if not re.search("[。;]", line.text))
        if (
            number <= FRONT_PAGES
            and re.search("篡改|后门|仿冒|漏洞", unpunctuated)
            or ANY_LABEL.match(unpunctuated)
        ):
            for label, figure in _best_pairs(cells_of(page_lines), continued=bool(facts)):
                facts += _fact(label, figure, number)
                used.update(label.lines + figure.lines)
    return facts, used


def _best_pairs(cells: list[Cell], continued: bool) -> list[Pair]:
    stacks = _stacks(cells)
    cells = _without_other_figures(cells)
    readings = []
    for axis, sign in DIRECTIONS:
        pairs = _pairs(stacks, cells, axis, sign)
        totals = {label.label.indicator for label, _ in pairs if label.label} & set(HEADLINE)
        # A chart can show a few of the same labels, with numbers above or below them.
        if len(totals) >= (3 if (axis, sign) != (0, 1) else 1 if continued else 2):
            readings.append(pairs)
    scores = [len({(label, figure.kind) for label, figure in pairs}) for pairs in readings]
    best = [pairs for pairs, score in zip(readings, scores, strict=True) if score == max(scores)]
    return [pair for pair in best[0] if all(pair in other for other in best)] if best else []


def _stacks(cells: list[Cell]) -> list[_Stack]:
    labels = sorted((cell for cell in cells if cell.label), key=lambda cell: (cell.box[1], cell.box[0]))
    stacks: list[_Stack] = []
    for cell in labels:
        stack = next((stack for stack in reversed(stacks) if _belongs(cell, stack, cells)), None)
        if stack:
            stack.labels.append(cell)
            stack.box = union([stack.box, cell.box])
        else:
            stacks.append(_Stack([cell], cell.box))
    return stacks


def _belongs(cell: Cell, stack: _Stack, cells: list[Cell]) -> bool:
    total = stack.labels[0].label
    if not (cell.label and total and total.indicator in cell.label.after and len(stack.labels) == 1):
        return False
    under = overlap(stack.box, cell.box, 0) > 0 and overlap(stack.box, cell.box, 1) > -3 * cell.size
    beside = overlap(stack.box, cell.box, 1) > 0 and overlap(stack.box, cell.box, 0) > -1.5 * cell.size
    both = union([stack.box, cell.box])
    between = (other for other in cells if not other.label and overlap(both, other.box, 0) > 0)
    return (under or beside) and not any(overlap(both, other.box, 1) > 0 for other in between)


def _without_other_figures(cells: list[Cell]) -> list[Cell]:
    """Leave out the counts under or after a heading such as "last week", and the heading too."""
    dropped = set()
    for heading in (cell for cell in cells if cell.heads_other_figures):
        dropped.add(heading)
        for axis in (0, 1):
            ahead = _ahead(heading.box, cells, axis, 1, slack=heading.size * axis)
            for cell in ahead:
                if cell.kind in {"label", "text"} and len(cell.text) > 1:
                    break
                if cell.kind == "count" or "同比" in heading.text:
                    dropped.add(cell)
    return [cell for cell in cells if cell not in dropped]


def _pairs(stacks: list[_Stack], cells: list[Cell], axis: int, sign: int) -> list[Pair]:
    pairs: list[Pair] = []
    for stack in stacks:
        figures = _figures_beside(stack, cells, axis, sign)
        for kind in ("count", "change"):
            own = _in_reading_order([cell for cell in figures if cell.kind == kind])
            if len(own) == len(stack.labels):
                pairs += zip(stack.labels, own, strict=True)
    claims = Counter(figure for _, figure in pairs)
    return [(label, figure) for label, figure in pairs if claims[figure] == 1]


def _figures_beside(stack: _Stack, cells: list[Cell], axis: int, sign: int) -> list[Cell]:
    """The figures met on going from a label in one direction, up to the next words."""
    figures, last = [], stack.box
    size = stack.labels[0].size
    for cell in _ahead(stack.box, cells, axis, sign, slack=0.1 * size * (1 - axis)):
        if cell.kind in {"label", "text"} and not re.fullmatch("本周|[个台次起-]", cell.text):
            break
        if axis == 1 and overlap(last, cell.box, 1) < -3.5 * max(size, cell.size):
            break
        figures.append(cell)
        last = cell.box
    return figures


def _ahead(box: Box, cells: list[Cell], axis: int, sign: int, slack: float) -> list[Cell]:
    """The cells in a box's row (axis 0) or column (axis 1) on one side of it, nearest first."""
    edge = box[axis + 2] if sign > 0 else -box[axis]
    lane = [
        cell
        for cell in cells
        if sign * (cell.box[axis] + cell.box[axis + 2]) / 2 > edge
        and overlap(box, cell.box, 1 - axis) > -slack
    ]
    return sorted(lane, key=lambda cell: cell.box[axis] if sign > 0 else -cell.box[axis + 2])


def _in_reading_order(cells: list[Cell]) -> list[Cell]:
    side_by_side = len(cells) == 2 and overlap(cells[0].box, cells[1].box, 1) > 0.5 * cells[0].size
    return sorted(cells, key=lambda cell: cell.box[0 if side_by_side else 1])


def _fact(label: Cell, figure: Cell, page: int) -> list[Fact]:
    assert label.label
    text = f"{label.text} {figure.text}"
    if figure.kind == "change":
        match = re.search(SIGNED_CHANGE, figure.text)
        change = match and change_of(match)
        return [Fact(label.label.indicator, "change", *change, "panel", page, text)] if change else []
    match = re.search(COUNT, figure.text + label.scale)
    count = match and count_of(match, label.label.units)
    return [Fact(label.label.indicator, "count", *count, "panel", page, text)] if count else []
