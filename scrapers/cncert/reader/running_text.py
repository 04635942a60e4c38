"""Threading lines into running text: round charts, past footnotes, and on to the next column or page."""

import re
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

from scrapers.cncert.reader.labels import ANY_LABEL, QUANTITY
from scrapers.documents.lines import BREAK, GAP, Line

# Distances are in ems, the size of the type.
SAME_ROW = 0.5  # between baselines
MOST_LEADING = 3.2  # from one line of a paragraph down to the next
RAGGED_EDGE = 3  # how far short of the margin a full line may end
MOST_INDENT = 2.6  # of a paragraph's first line
MOST_OVERHANG = 0.3  # by which a later line may start further right
ROOM_FOR_A_DIGIT = 0.9
WORD_SPACE = 0.55
# Ratios of two sizes of type.
FOOTNOTE_SIZE = 0.98
SMALLEST_CONTINUATION = 0.9
SIZE_TOLERANCE = 0.08
# Counts.
SHORTEST_PHRASE = 5  # Chinese characters; anything shorter may be a chart's label
MOST_LABEL_WORDS = 3
LOOK_BACK = 80  # blocks of chart labels that may come between two lines of a sentence

_PUNCTUATED = re.compile(r"[。;]|(?<=[^\dA-Z]),|,(?!\d)")
_NUMBERED = re.compile(r"[\[(]?(?:注\d*[:.]|\d\d?[\]).、]?(?![\d.,万个台家次起件%]))")
_CAPTION = re.compile(rf"[图表]\d|(?:{ANY_LABEL.pattern})(?:{QUANTITY})?$")
_FIGURE_TITLE = re.compile(r"[图表]\d[^,;。]*")
_MARK_IN_LABEL = re.compile(
    r"(?<=[毒改门冒染序内站全])\[?\d\d?\]?(?=的|网站|页面|主机|网络|病毒|被|感染|漏洞)"
)
_BYLINE = re.compile(
    r"(?:来源|作者|编辑|(?:发布)?(?:时间|日期)):[^,;。]*|(?:CNCERT|\S{0,14}中心)?20\d\d年\d+月\d+日[\d:¦]*"
)
_DIGIT = re.compile(r"\d")

Block = list[Line]


@dataclass
class RunningText:
    """The text without spaces, and where each of its lines starts."""

    text: str = ""
    starts: list[int] = field(default_factory=list)
    pages: list[int] = field(default_factory=list)

    def page_at(self, offset: int) -> int:
        return self.pages[max(bisect_right(self.starts, offset) - 1, 0)]

    def line_start(self, offset: int) -> int:
        return self.starts[max(bisect_right(self.starts, offset) - 1, 0)]

    def line_breaks_in(self, first: int, last: int) -> bool:
        """Whether a line starts, or the text ends, at some offset from `first` to `last`."""
        return last >= len(self.text) or bisect_right(self.starts, last) > bisect_right(
            self.starts, first - 1
        )


def thread(lines: list[Line]) -> RunningText:
    running, parts, length = RunningText(), [], 0
    prose = [line for line in lines if _is_punctuated(line.text)]
    sizes: Counter[float] = Counter()
    for line in prose:
        sizes[line.size] += len(line.text)
    margin = max((line.right for line in prose), default=0.0)
    for block in _joined(_blocks(lines, margin), body_size=max(sizes, key=sizes.__getitem__, default=0.0)):
        for index, line in enumerate(block):
            joint = _joint(block, index) if index else BREAK
            running.starts.append(length + len(joint))
            running.pages.append(line.page)
            parts.append(
                joint + (_MARK_IN_LABEL.sub("", line.text) if _DIGIT.search(line.text) else line.text)
            )
            length += len(parts[-1])
    running.text = "".join(parts)
    return running


def _blocks(lines: list[Line], margin: float) -> list[Block]:
    """Lines that stand one under another, whatever was drawn in between."""
    blocks: list[Block] = []
    for line in lines:
        if line.measured and line.text == "本周":  # a chart's legend must not make a sentence this week's
            continue
        candidates = [
            block
            for block in blocks[: -LOOK_BACK - 1 : -1]
            if (last := block[-1]).page == line.page
            and -SAME_ROW < (line.y - last.y) / last.size < MOST_LEADING
            and _continues(last, line, margin)
        ]
        if len(candidates) > 1:
            candidates = [
                max(
                    candidates, key=lambda block: (_is_prose(block[-3:]), _wordy(block[-1].text), block[-1].y)
                )
            ]
        if candidates:
            candidates[0].append(line)
        else:
            blocks.append([line])
    return blocks


def _continues(last: Line, line: Line, margin: float) -> bool:
    if line.measured and (_FIGURE_TITLE.fullmatch(line.text) or _FIGURE_TITLE.fullmatch(last.text)):
        return False
    size, is_wordy, was_wordy = last.size, _wordy(line.text), _wordy(last.text)
    if abs(line.y - last.y) < SAME_ROW * size:  # the far side of a chart, or a stretched line
        # However short, a piece that fills the line up to the margin is prose, and may hold "last week".
        fills_line = line.measured and margin - line.right < RAGGED_EDGE * size
        is_prose = is_wordy or (fills_line and not re.search(r"^\d|\d%?$", line.text))
        return line.left > last.left and _chinese(last.text) > 0 and is_prose and _same_size(last, line)
    if _is_footnote(line, size):
        return False
    was_full = margin - last.right < RAGGED_EDGE * size and not last.text[0].isdigit()
    wraps = was_full and line.left < last.left - RAGGED_EDGE * size
    if (is_wordy and was_wordy) or (wraps and _chinese(line.text) > 1 and line.measured):
        return _same_size(last, line) and (line.left < last.right or not line.measured)
    is_aligned = -MOST_INDENT * size < line.left - last.left < MOST_OVERHANG * size
    may_follow = was_wordy or not is_wordy or len(last.words) <= MOST_LABEL_WORDS
    return is_aligned and line.size > SMALLEST_CONTINUATION * size and may_follow


def _joined(blocks: list[Block], body_size: float) -> list[Block]:
    """Carry a sentence that a block leaves open on to the first later column or page that can go on."""
    stories: list[Block] = []
    for block in blocks:
        earlier = stories[-LOOK_BACK:] if _is_prose(block[:3]) else []
        open_ones = [story for story in earlier if _runs_on(story, block, body_size)]
        # Only the last prose of a page or column can run on, and only if its sentence is unfinished.
        story = max(open_ones, key=lambda story: (story[-1].page, story[-1].y), default=None)
        if story and not story[-1].text.endswith("。"):
            story += block
        else:
            stories.append(block)
    return stories


def _runs_on(story: Block, block: Block, body_size: float) -> bool:
    last, first = story[-1], block[0]
    next_column = first.page == last.page and first.y < last.y and first.left > last.right
    if not (last.measured and (first.page == last.page + 1 or next_column)):
        return False
    # In the body's type, a number starts an item of a list. One that is finished may be a footnote even so.
    if _is_footnote(story[0], body_size) or (_NUMBERED.match(story[0].text) and last.text.endswith("。")):
        return False
    closes_bracket = last.text.rfind("(") > last.text.rfind(")")  # as in (见图, and then 2)
    if _NUMBERED.match(first.text) and not closes_bracket:
        return False
    was_prose = any(_wordy(line.text) for line in story[-2:])
    return was_prose and _same_size(last, first) and (_wordy(first.text) or len(first.words) == 1)


def _joint(block: Block, index: int) -> str:
    """Digits on both sides of a line's end are one number only if the number had no room to finish."""
    last, line = block[index - 1], block[index]
    end, start = last.words[-1], line.words[0]
    if _BYLINE.fullmatch(last.text):
        return BREAK
    if not (end.text[-1].isdigit() and start.text[0].isdigit()):
        return ""
    if not (line.measured and len(last.words) > 1 and _wordy(last.text) and _wordy(line.text)):
        return GAP
    if re.match(r"\d\d?[万亿]", line.text) and not re.search(r"\.\d+$", last.text):
        return GAP  # a decimal point that hangs in the margin can be missing from the text
    margin = max(other.right for other in block[max(index - 2, 0) : index + 1])
    full = margin - end.right < ROOM_FOR_A_DIGIT * end.size
    attached = end.left - last.words[-2].right < WORD_SPACE * end.size
    wrapped = line.page > last.page or start.left < end.left
    return "" if full and attached and wrapped and round(end.size - start.size, 1) == 0 else GAP


def _is_footnote(line: Line, body_size: float) -> bool:
    return line.size < FOOTNOTE_SIZE * body_size and bool(_NUMBERED.match(line.text))


def _is_prose(lines: Block) -> bool:
    return any(_is_punctuated(line.text) for line in lines)


@lru_cache(maxsize=1024)
def _is_punctuated(text: str) -> bool:
    return bool(_PUNCTUATED.search(text))


@lru_cache(maxsize=1024)
def _wordy(text: str) -> bool:
    """Part of a sentence, by the look of it, and not a chart's label."""
    if _is_punctuated(text) or re.search(r"[为达至][\d.,]*$", text):
        return True
    short_but_no_label = _chinese(text) >= 2 and re.fullmatch(r"(?![上本]周[上本]周)\D{4,}", text)
    return bool(_chinese(text) >= SHORTEST_PHRASE or short_but_no_label) and not _CAPTION.match(text)


def _chinese(text: str) -> int:
    return (len(text.encode()) - len(text)) // 2


def _same_size(last: Line, line: Line) -> bool:
    if line.size == last.size:
        return True
    sizes = {word.size for word in line.words}
    return any(abs(size / word.size - 1) < SIZE_TOLERANCE for size in sizes for word in last.words)
