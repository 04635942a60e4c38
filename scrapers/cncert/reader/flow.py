"""Threading lines into running text: round charts, past footnotes, and on to the next column or page."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field

from scrapers.cncert.reader.labels import ANY_LABEL, QUANTITY
from scrapers.cncert.reader.layout import BREAK, GAP, Line

_PUNCTUATED = re.compile(r"[。;]|[^\dA-Z],|,(?!\d)")
_FOOTNOTE = re.compile(r"[\[(]?(?:注\d*[:.]|\d\d?[\]).、]?(?![\d.,万个台家次起件%]))")
_CAPTION = re.compile(rf"[图表]\d|(?:{ANY_LABEL.pattern})(?:{QUANTITY})?$")
_MARK_IN_LABEL = re.compile(
    r"(?<=[毒改门冒染序内站全])\[?\d\d?\]?(?=的|网站|页面|主机|网络|病毒|被|感染|漏洞)"
)
_BYLINE = re.compile(
    r"(?:来源|作者|编辑|(?:发布)?(?:时间|日期)):[^,;。]*|(?:CNCERT|\S{0,14}中心)?20\d\d年\d+月\d+日[\d:¦]*"
)
_LOOK_BACK = 80  # how many blocks of chart labels may come between two lines of a sentence


@dataclass
class Flow:
    """The running text without spaces, and where each of its lines starts."""

    text: str = ""
    starts: list[int] = field(default_factory=list)
    pages: list[int] = field(default_factory=list)

    def page_at(self, offset: int) -> int:
        return self.pages[max(bisect_right(self.starts, offset) - 1, 0)]

    def line_breaks_in(self, first: int, last: int) -> bool:
        """Whether a line starts, or the text ends, at some offset from `first` to `last`."""
        return last >= len(self.text) or bisect_right(self.starts, last) > bisect_right(
            self.starts, first - 1
        )


def thread(lines: list[Line]) -> Flow:
    flow, parts, length = Flow(), [], 0
    for block in _joined(_blocks(lines)):
        for index, line in enumerate(block):
            joint = _joint(block, index) if index else BREAK
            flow.starts.append(length + len(joint))
            flow.pages.append(line.page)
            parts.append(joint + _MARK_IN_LABEL.sub("", line.text))
            length += len(parts[-1])
    flow.text = "".join(parts)
    return flow


def _blocks(lines: list[Line]) -> list[list[Line]]:
    """Lines that stand one under another, whatever was drawn in between."""
    blocks: list[list[Line]] = []
    margin = max((line.right for line in lines if _PUNCTUATED.search(line.text)), default=0.0)
    for line in lines:
        if line.measured and line.text == "本周":  # a chart's legend must not make a sentence this week's
            continue
        near = (block for block in reversed(blocks[-_LOOK_BACK:]) if _within_reach(block[-1], line))
        candidates = [block for block in near if _continues(block[-1], line, margin)]
        if candidates:
            max(
                candidates, key=lambda block: (_is_prose(block[-3:]), _wordy(block[-1]), block[-1].main.y)
            ).append(line)
        else:
            blocks.append([line])
    return blocks


def _within_reach(last: Line, line: Line) -> bool:
    return last.page == line.page and -0.5 < (line.main.y - last.main.y) / last.main.size < 3.2


def _continues(last: Line, line: Line, margin: float) -> bool:
    if line.measured and (_is_numbered_figure(line) or _is_numbered_figure(last)):
        return False
    size = last.main.size
    drop = (line.main.y - last.main.y) / size
    if abs(drop) < 0.5:  # the far side of a chart, or a stretched line
        # However short, a piece that fills the line up to the margin is prose, and may hold "last week".
        fills_line = (
            line.measured and margin - line.right < 3 * size and not re.search(r"^\d|\d%?$", line.text)
        )
        is_prose = _wordy(line) or fills_line
        return line.left > last.left and _chinese(last) > 0 and is_prose and _same_size(last, line)
    if line.main.size < 0.98 * size and _FOOTNOTE.match(line.text):
        return False
    wraps = line.left < last.left - 3 * size and margin - last.right < 3 * size and not last.text[0].isdigit()
    if (_wordy(line) and _wordy(last)) or (wraps and _chinese(line) > 1 and line.measured):
        return _same_size(last, line) and (line.left < last.right or not line.measured)
    aligned = -2.6 * size < line.left - last.left < 0.3 * size
    return (
        aligned and line.main.size > 0.9 * size and (_wordy(last) or not _wordy(line) or len(last.words) < 4)
    )


def _joined(blocks: list[list[Line]]) -> list[list[Line]]:
    """Carry a sentence that a block leaves open on to the first later column or page that can go on."""
    stories: list[list[Line]] = []
    for block in blocks:
        earlier = stories[-_LOOK_BACK:] if _is_prose(block[:3]) and not _FOOTNOTE.match(block[0].text) else []
        open_ones = [story for story in earlier if _runs_on(story, block)]
        # Only the last prose of a page or column can run on, and only if its sentence is unfinished.
        story = max(open_ones, key=lambda story: (story[-1].page, story[-1].main.y), default=None)
        if story and not story[-1].text.endswith("。"):
            story += block
        else:
            stories.append(block)
    return stories


def _runs_on(story: list[Line], block: list[Line]) -> bool:
    last, first = story[-1], block[0]
    next_column = first.page == last.page and first.main.y < last.main.y and first.left > last.right
    if not (last.measured and (first.page == last.page + 1 or next_column)) or _FOOTNOTE.match(story[0].text):
        return False
    was_prose = any(map(_wordy, story[-2:]))
    return was_prose and _same_size(last, first) and (_wordy(first) or len(first.words) == 1)


def _joint(block: list[Line], index: int) -> str:
    """Digits on both sides of a line's end are one number only if the number had no room to finish."""
    last, line = block[index - 1], block[index]
    end, start = last.words[-1], line.words[0]
    if _BYLINE.fullmatch(last.text):
        return BREAK
    if not (end.text[-1].isdigit() and start.text[0].isdigit()):
        return ""
    if not (line.measured and len(last.words) > 1 and _wordy(last) and _wordy(line)):
        return GAP
    if re.match(r"\d\d?[万亿]", line.text) and not re.search(r"\.\d+$", last.text):
        return GAP  # a decimal point that hangs in the margin can be missing from the text
    margin = max(other.right for other in block[max(index - 2, 0) : index + 1])
    full = margin - end.right < 0.9 * end.size
    attached = end.left - last.words[-2].right < 0.55 * end.size
    wrapped = line.page > last.page or start.left < end.left
    return "" if full and attached and wrapped and abs(end.size - start.size) < 0.1 else GAP


def _is_prose(lines: list[Line]) -> bool:
    return any(_PUNCTUATED.search(line.text) for line in lines)


def _wordy(line: Line) -> bool:
    """Part of a sentence, by the look of it, and not a chart's label."""
    if _PUNCTUATED.search(line.text) or re.search(r"[为达至][\d.,]*$", line.text):
        return True
    short_but_no_label = _chinese(line) >= 2 and re.fullmatch(r"(?![上本]周[上本]周)\D{4,}", line.text)
    return bool(_chinese(line) >= 5 or short_but_no_label) and not _CAPTION.match(line.text)


def _is_numbered_figure(line: Line) -> bool:
    return bool(re.fullmatch(r"[图表]\d[^,;。]*", line.text))


def _chinese(line: Line) -> int:
    return (len(line.text.encode()) - len(line.text)) // 2


def _same_size(last: Line, line: Line) -> bool:
    sizes = {word.size for word in line.words}
    return any(0.92 < size / word.size < 1.08 for size in sizes for word in last.words)
