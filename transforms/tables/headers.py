"""What a column's heading means: its name, in any spelling or language, and its unit."""

import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

SCALES = {
    "千": 1e3, "k": 1e3, "thousand": 1e3, "thousands": 1e3, "000s": 1e3, "万": 1e4, "萬": 1e4,
    "百万": 1e6, "million": 1e6, "millions": 1e6, "亿": 1e8,
}  # fmt: skip
COUNTERS = "个|台|次|条|起|件"
_UNIT = re.compile(
    rf" ?[(\[/] ?(?:单位:?|in )? ?(?:(?P<scale>{'|'.join(SCALES)})|(?P<percent>%))?"
    rf"(?:{COUNTERS}|数量|counts?|number|units?|pcs|n|-+|—)? ?(?:[)\]]|$)"
)


class Heading(NamedTuple):
    text: str  # as written
    label: str  # in lower case, without its unit
    role: str | None  # the known column that it names
    scale: float = 1.0
    percent: bool = False


def plain(text: str) -> str:
    """Text with full-width forms, letter case, invisible marks and spacing made uniform."""
    visible = re.sub(r"[\u200b-\u200f\ufeff\x00]|\x1b\[[\d;]*m", "", unicodedata.normalize("NFKC", text))
    return " ".join(visible.casefold().split())


def squash(text: str) -> str:
    return re.sub(r"[\W_]+", "", plain(text))


class Vocabulary:
    """The columns that a kind of file may have. Each role has a pattern for its other names, squashed."""

    def __init__(self, patterns: Mapping[str, str], has_numbers: bool = True) -> None:
        self.has_numbers = has_numbers  # every row of data holds a number or a date
        self._any = re.compile(
            "|".join(
                f"(?P<{role}>{squash(role)}|{others or squash(role)})" for role, others in patterns.items()
            )
        )

    def role_of(self, text: str) -> str | None:
        match = self._any.fullmatch(squash(text))
        return match.lastgroup if match else None

    def heading(self, text: str) -> Heading:
        label, scale, percent = plain(text), 1.0, False
        while unit := _UNIT.search(label):
            label = label[: unit.start()] + label[unit.end() :]
            scale, percent = SCALES.get(unit["scale"], scale), percent or bool(unit["percent"])
        role = self.role_of(label) or self.role_of(
            re.sub(r"\(.*\)$", "", label) if self._loose(label) else ""
        )
        return Heading(text.strip(), label, role, scale, percent)

    def _loose(self, label: str) -> bool:
        """A remark in brackets may be dropped, unless it may narrow an indicator, as 篡改网站(政府) does."""
        return not re.search(r"\(.*(gov|政府|高危|high|境外|域名|ip|%|环比|change|pct).*\)$", label)
