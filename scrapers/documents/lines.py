"""Text with its place on the page, the same for PDF, HTML and plain text. `y` grows downwards."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

GAP = "¦"  # stands between digits that are not known to be one number
BREAK = "¶"  # stands between texts that do not run on
UNKNOWN = "\ufffd"

# Raised and circled digits are footnote marks, and NFKC would glue them to the number beside them.
_MARKS = re.compile("[¹²³⁰⁴-⁹₀-₉①-⒛❶-➓†‡\u00ad\u200b-\u200f\u2060\ufeff]+")
_PLAIN = re.compile("[一-龥0-9，。]*")  # most words, which need next to nothing
_UNMAPPED = re.compile(r"\(CID:\d+\)|[\x00-\x08\x0e-\x1b\ud800-\udfff\ufffe\uffff]")
# Some fonts map characters to the radicals that look like them, and NFKC leaves these ones alone.
_LOOK_ALIKES = str.maketrans("⻔⻚⻜⻢⻓⻅−–―~〜‐‑", "门页飞马长见-------")


@dataclass(slots=True)
class Word:
    """A run of digits, or of anything else but spaces, in one size on one baseline."""

    text: str
    left: float
    right: float
    y: float
    size: float


class Line:
    """Words that stand close together on one baseline. A wide gap starts another line."""

    __slots__ = ("left", "measured", "page", "right", "size", "text", "words", "y")

    def __init__(self, words: list[Word], page: int, measured: bool) -> None:
        self.words, self.page = words, page
        self.measured = measured  # its place comes from a PDF, and not from counting characters
        self.left, self.right = words[0].left, words[-1].right
        text, main, longest = "", words[0], 0
        for word in words:
            if word.text[0].isdigit():
                text += GAP * text[-1:].isdigit()
            elif len(word.text) > longest:
                main, longest = word, len(word.text)
            text += word.text
        self.text, self.y, self.size = text, main.y, main.size  # digits are often set larger

    def __repr__(self) -> str:
        return (
            f"Line({self.text!r}, page {self.page}, at {self.left:.1f}, {self.y:.1f}, size {self.size:.1f})"
        )


@lru_cache(maxsize=1024)
def clean(text: str) -> str:
    """One spelling for each character: half-width, upper case, with no footnote marks."""
    if _PLAIN.fullmatch(text):
        return text.replace("，", ",")
    unmarked = _MARKS.sub(lambda mark: " " * mark.string[mark.end() : mark.end() + 1].isdigit(), text)
    return _UNMAPPED.sub(UNKNOWN, unicodedata.normalize("NFKC", unmarked).upper()).translate(_LOOK_ALIKES)


def into_lines(words: list[Word], page: int, measured: bool) -> list[Line]:
    rows: list[list[Word]] = []
    for word in words:
        last = rows[-1][-1] if rows else None
        size = min(word.size, last.size) if last else 0
        if last and abs(word.y - last.y) < 0.45 * size and -size < word.left - last.right < 1.2 * size:
            rows[-1].append(word)
        else:
            rows.append([word])
    return [Line(row, page, measured) for row in rows]
