"""From a page's characters in drawing order to its lines, whichever library found the characters.

Footnote marks, overprinted bold and slanted watermarks are left out.
"""

import math
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator

from scrapers.documents.lines import UNKNOWN, Line, Word, clean, into_lines

# Distances are in ems, the size of the type.
SAME_BASELINE = 0.02
LEAST_ADVANCE = 0.3
MOST_ADVANCE = 1.5
MOST_DIGIT_ADVANCE = 0.7
OVERPRINT_OFFSET = 0.17  # bold is often faked by drawing a character or a line again, a hair's breadth away
OVERPRINT_MEMORY = 24  # how many earlier copies of a character one is compared with
MOST_SLANT = 0.1

_RUNS = re.compile(r"\d+|[^\s\d]+")
_MARK = re.compile(r"[\[(注]*[\d,*]{0,5}[\])]?")

Piece = tuple[int, int, complex, float]  # the first and last index, the origin and the size


class Glyphs(ABC):
    """A page's characters, asked for by their index in `text`, since asking is what takes the time."""

    text: str

    @abstractmethod
    def origin(self, index: int) -> complex:
        """Where it stands on its baseline, as the page is shown; the imaginary part grows upwards."""

    @abstractmethod
    def size(self, index: int) -> float:
        """As it shows on the page, or 0 for text that does not run from left to right."""

    @abstractmethod
    def right(self, index: int) -> float: ...

    def lines(self, page: int, most_characters: int | None = None) -> list[Line]:
        text, cutter = self.text[:most_characters], _Cutter(self)
        words = [
            Word(part, start.real, self.right(last), -start.imag, size)
            for run in _RUNS.finditer(text)
            for first, last, start, size in cutter.pieces(*run.span())
            for part in clean(cutter.kept_text(first, last)).split()
        ]
        return into_lines(_without_marks(words), page, measured=True)


def shown_size(font_size: float, a: float, b: float, c: float, d: float, turn: complex = 1) -> float:
    """Of type drawn under the matrix a, b, c, d."""
    direction = complex(a, b) * turn
    if abs(direction.imag) > MOST_SLANT * direction.real:
        return 0.0
    return abs(font_size) * math.sqrt(abs(a * d - b * c))


class _Cutter:
    """Cuts runs of characters wherever one does not follow on from the one before, in place and size."""

    def __init__(self, glyphs: Glyphs) -> None:
        self.glyphs, self.text = glyphs, glyphs.text
        self.drawn: dict[str, list[complex]] = defaultdict(list)
        self.drawn_solid: list[tuple[str, complex, float]] = []
        self.dropped: set[int] = set()
        self.last, self.size = 0j, 0.0  # of the last character kept

    def pieces(self, first: int, stop: int) -> Iterator[Piece]:
        start, size = self.glyphs.origin(first), self.glyphs.size(first)
        run, steps = self.text[first:stop], stop - first - 1
        # For Chinese set solid, which most text is, the two ends tell where every character stands.
        if steps > 1 and size and min(run) > "\u3000":
            is_solid = abs(self.glyphs.origin(stop - 1) - start - steps * size) < 0.05 * size
            if is_solid and not self._is_overprint(run[0], start, size):
                self.drawn_solid.append((run, start, size))
                self.last, self.size = start + steps * size, size
                yield first, stop - 1, start, size
                return
        yield from self._one_by_one(first, stop, start, size)

    def kept_text(self, first: int, last: int) -> str:
        if not self.dropped:
            return self.text[first : last + 1]
        return "".join([self.text[index] for index in range(first, last + 1) if index not in self.dropped])

    def _one_by_one(self, first: int, stop: int, here: complex, size: float) -> Iterator[Piece]:
        is_number = self.text[first].isdigit()
        most_advance = MOST_DIGIT_ADVANCE if is_number else MOST_ADVANCE
        piece: Piece | None = None
        for index in range(first, stop):
            character = self.text[index]
            if index > first:
                here = self.glyphs.origin(index)
            step, before = here - self.last, self.size
            follows = (
                abs(step.imag) < SAME_BASELINE * before
                and LEAST_ADVANCE * before < step.real < most_advance * before
            )
            if index > first:
                size = before if follows and piece and not is_number else self.glyphs.size(index)
            if not size or (not follows and self._is_overprint(character, here, size)):
                self.dropped.add(index)
                continue
            if piece and follows and size == before:
                piece = piece[0], index, piece[2], size
            else:
                if piece:
                    yield piece
                piece = index, index, here, size
            self.drawn[character].append(here)
            self.last, self.size = here, size
        if piece:
            yield piece

    def _is_overprint(self, character: str, here: complex, size: float) -> bool:
        near = OVERPRINT_OFFSET * size
        for place in self.drawn[character][-OVERPRINT_MEMORY:]:
            if abs(place - here) < near:
                return True
        for run, start, advance in self.drawn_solid:
            if -near < start.imag - here.imag < near:
                at = round((here - start).real / advance)
                if run[at : at + 1] == character and at >= 0 and abs(start + at * advance - here) < near:
                    return True
        return False


def _without_marks(words: list[Word]) -> list[Word]:
    """Drop raised footnote marks, and join the digits of each number."""
    kept: list[Word] = []
    for index, word in enumerate(words):
        last = kept[-1] if kept else None
        if _MARK.fullmatch(word.text):
            if last and _raised(word, last, word.left - last.right):
                last.right = word.right
                continue
            ahead = next((other for other in words[index + 1 : index + 5] if other.y != word.y), None)
            if ahead and word.size < ahead.size and _raised(word, ahead, (ahead.left - word.right) / 2):
                continue
        if last and last.text[-1].isdigit() and word.text[0].isdigit() and _touching(last, word):
            alike = abs(word.y - last.y) < 0.1 * last.size and 0.9 < word.size / last.size < 1.1
            last.text += word.text if alike else UNKNOWN + word.text
            last.right = word.right
        else:
            kept.append(word)
    return kept


def _raised(mark: Word, neighbour: Word, gap: float) -> bool:
    rise = (neighbour.y - mark.y) / neighbour.size
    least = 0.12 if mark.size < 0.85 * neighbour.size else 0.25
    small = mark.size < 1.01 * neighbour.size
    return small and least < rise < 0.75 and -0.5 * neighbour.size < gap < 0.8 * neighbour.size


def _touching(last: Word, word: Word) -> bool:
    return abs(word.y - last.y) < 0.6 * last.size and -0.3 < (word.left - last.right) / last.size < 0.18
