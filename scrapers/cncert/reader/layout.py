"""Text with its place on the page, the same for PDF, HTML and plain text. `y` grows downwards."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property, lru_cache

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


@dataclass(eq=False)
class Line:
    """Words that stand close together on one baseline. A wide gap starts another line."""

    words: list[Word]
    page: int
    measured: bool = False  # its place comes from a PDF, and not from counting characters

    @cached_property
    def text(self) -> str:
        text = ""
        for word in self.words:
            text += GAP * (text[-1:].isdigit() and word.text[0].isdigit()) + word.text
        return text

    @cached_property
    def main(self) -> Word:
        """The word that gives the line its size and baseline."""
        return max(self.words, key=lambda word: 0 if word.text[0].isdigit() else len(word.text))

    @property
    def left(self) -> float:
        return self.words[0].left

    @property
    def right(self) -> float:
        return self.words[-1].right


@lru_cache(maxsize=1024)
def clean(text: str) -> str:
    """One spelling for each character: half-width, upper case, with no footnote marks."""
    if _PLAIN.fullmatch(text):
        return text.replace("，", ",")
    unmarked = _MARKS.sub(lambda mark: " " * mark.string[mark.end() : mark.end() + 1].isdigit(), text)
    return _UNMAPPED.sub(UNKNOWN, unicodedata.normalize("NFKC", unmarked).upper()).translate(_LOOK_ALIKES)


def into_lines(words: list[Word], page: int, measured: bool) -> list[Line]:
    lines: list[Line] = []
    for word in words:
        last = lines[-1].words[-1] if lines else None
        size = min(word.size, last.size) if last else 0
        if last and abs(word.y - last.y) < 0.45 * size and -size < word.left - last.right < 1.2 * size:
            lines[-1].words.append(word)
        else:
            lines.append(Line([word], page, measured))
    return lines
