"""The second witness: the front panel, whose labels and figures are paired by where they stand.

Figures may be to the right of their labels, below, above or to the left. Each arrangement is tried on the
whole panel, and the one that explains most labels is believed.
"""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby

from scrapers.cncert.facts import Fact
from scrapers.cncert.reader.cells import Box, Cell, cells_of, overlap, union
from scrapers.cncert.reader.figures import COUNT, SIGNED_CHANGE, change_of, count_of
from scrapers.cncert.reader.labels import ISSUE, OTHER_PLACE, OTHER_TIME, THIS_WEEK
from scrapers.documents.lines import Line
from transforms.vocabulary import CNCERT_WEIGHTS

FRONT_PAGES = 3
MAX_LINES = 400  # of a page; a panel's page has far fewer
RIGHT, LEFT, BELOW, ABOVE = (0, 1), (0, -1), (1, 1), (1, -1)  # (axis, sign)
_OTHER_HEADING = re.compile(rf"(?!.*\d日)(?:[附表图]*\d?[、.:]?)?(?:20\d)?(?:{OTHER_TIME}|{OTHER_PLACE})")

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
        if number > FRONT_PAGES or not re.search("篡改|后门|仿冒|漏洞|主机", unpunctuated):
            continue
        for label, figure in _best_pairs(cells_of(page_lines), continued=bool(facts)):
            facts += _fact(label, figure, number)
            used.update(label.lines + figure.lines)
    return facts, used


def _best_pairs(cells: list[Cell], continued: bool) -> list[Pair]:
    labels = sorted((cell for cell in cells if cell.label), key=lambda cell: (cell.box[1], cell.box[0]))
    if not labels:
        return []
    stacks, own = _stacks(labels, cells), _without_other_figures(cells)
    # A chart can show a few of the same labels too, with numbers above or below them.
    at_top = not any(cell.kind == "prose" and cell.box[1] < labels[0].box[1] for cell in cells)
    if continued and not at_top:
        return []
    least = {RIGHT: 1 if continued else 2, LEFT: 3, BELOW: 3, ABOVE: 3}
    pairings = [_first_panel(_pairs(stacks, own, *way), cells, least[way]) for way in least]
    if not any(pairings):  # all the labels, then all the figures, as a table's columns are copied out
        column = _Stack(labels, union([label.box for label in labels]))
        if all(overlap(labels[0].box, label.box, 0) > 0 for label in labels) and not _holds_others(
            column.box, own
        ):
            pairings = [_first_panel(_pairs([column], own, *BELOW), cells, least[BELOW])]
    best = [pairs for pairs in pairings if len(pairs) == max(map(len, pairings))]
    return [pair for pair in best[0] if all(pair in other for other in best)]


def _first_panel(pairs: list[Pair], cells: list[Cell], least: int) -> list[Pair]:
    """The first unbroken group of pairs with enough of the five totals, under no other period's heading."""
    groups: list[list[Pair]] = []
    for pair in sorted(pairs, key=lambda pair: pair[0].box[1]):
        if groups and _adjoins(groups[-1], pair, cells):
            groups[-1].append(pair)
        else:
            groups.append([pair])
    for group in groups:
        totals = {label.label.indicator for label, _ in group if label.label} & set(CNCERT_WEIGHTS)
        if len(totals) >= least and not _is_chart(group) and not _under_other_heading(group[0][0], cells):
            return group
    return []


def _adjoins(group: list[Pair], pair: Pair, cells: list[Cell]) -> bool:
    """No sentence stands between them, and the pair does not name a figure of the group a second time."""
    above, (label, figure) = union([cell.box for other in group for cell in other]), pair
    if any(other.label == label.label and other is not label for other, _ in group):
        return False
    space = min(above[0], label.box[0]), above[3], max(above[2], label.box[2]), label.box[1]
    prose = (cell for cell in cells if cell.kind == "prose" and overlap(space, cell.box, 0) > 0)
    near = min(label.box[1], figure.box[1]) - above[3] < 12 * label.size
    return near and not any(space[1] < cell.box[3] < space[3] + label.size for cell in prose)


def _is_chart(group: list[Pair]) -> bool:
    """The chart of the three site counts has each number at the end of its bar, so they do not line up."""
    if any(
        label.label and label.label.indicator in {"infected_hosts", "new_vulnerabilities"}
        for label, _ in group
    ):
        return False
    counts = [figure for label, figure in group if figure.kind == "count" and figure.lines != label.lines]
    return not any(all(overlap(counts[0].box, cell.box, axis) > 0 for cell in counts) for axis in (0, 1))


def _under_other_heading(first: Cell, cells: list[Cell]) -> bool:
    above = [cell.lines[0] for cell in cells if 0 < first.box[1] - cell.box[1] < 6 * first.size]
    for line in sorted(above, key=lambda line: -line.y):
        row = "".join(other.text for other in above if abs(other.y - line.y) < first.size / 2)
        if re.search(f"{THIS_WEEK}|{ISSUE}|。", row):
            return False
        if _OTHER_HEADING.match(line.text) and len(line.text) > 4:
            return True
    return False


def _stacks(labels: list[Cell], cells: list[Cell]) -> list[_Stack]:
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
    return (under or beside) and not _holds_others(union([stack.box, cell.box]), cells)


def _holds_others(box: Box, cells: list[Cell]) -> bool:
    return any(overlap(box, cell.box, 0) > 0 < overlap(box, cell.box, 1) for cell in cells if not cell.label)


def _without_other_figures(cells: list[Cell]) -> list[Cell]:
    """Leave out the counts under or after a heading such as "last week", the heading, and row numbers."""
    dropped = set()
    for first in (cell for cell in cells if cell.text == "1"):
        column = [
            first,
            *(cell for cell in _ahead(first.box, cells, *BELOW, slack=0) if cell.kind == "count"),
        ]
        if [cell.text for cell in column[:3]] == ["1", "2", "3"]:
            dropped.update(column)
    for heading in (cell for cell in cells if cell.heads_other_figures):
        dropped.add(heading)
        for axis in (0, 1):
            ahead = _ahead(heading.box, cells, axis, 1, slack=heading.size * axis)
            for cell in ahead:
                if cell.kind not in {"count", "change"} and len(cell.text) > 1:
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
        if cell.kind not in {"count", "change"} and not re.fullmatch("本周|[个台次起-]", cell.text):
            break
        if axis == 1 and overlap(last, cell.box, 1) < -6 * max(size, cell.size):
            break
        figures.append(cell)
        last = cell.box
    return figures


def _ahead(box: Box, cells: list[Cell], axis: int, sign: int, slack: float) -> list[Cell]:
    """The cells in a box's row (axis 0) or column (axis 1) on one side of it, nearest first."""
    edge = 2 * (box[axis + 2] if sign > 0 else -box[axis])
    low, high = box[1 - axis] - slack, box[3 - axis] + slack
    lane = [cell for cell in cells if cell.box[1 - axis] < high and cell.box[3 - axis] > low]
    ahead = [cell for cell in lane if sign * (cell.box[axis] + cell.box[axis + 2]) > edge]
    return sorted(ahead, key=lambda cell: cell.box[axis] if sign > 0 else -cell.box[axis + 2])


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
