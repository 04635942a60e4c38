"""What a column's heading means: its name, in any spelling or language, and its unit."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple

SCALES = {
    "千": 1e3, "k": 1e3, "thousand": 1e3, "thousands": 1e3, "000s": 1e3, "万": 1e4, "萬": 1e4, "十万": 1e5,
    "百万": 1e6, "million": 1e6, "millions": 1e6, "mn": 1e6, "千万": 1e7, "亿": 1e8, "billion": 1e9,
    "billions": 1e9, "bn": 1e9, "hundreds": 1e2,
}  # fmt: skip
COUNTERS = "个|台|次|条|起|件"
_POWER = r"[x×*] ?10{1,2}|(?:[x×*] ?)?(?:1(?:,?0){3,9}s?|10k|10(?:\^|\*\*)\d|1e\d)|'000s?|000s?"
_SCALE = rf"{'|'.join(SCALES)}|(?<!/)(?<!/ )(?:{_POWER})"  # but `alerts/1000` is a rate
_UNIT = re.compile(
    rf" ?[(\[/] ?(?:单位:?|unit:|in )? ?(?:(?P<scale>{_SCALE})|(?P<percent>%))?"
    rf" ?(?:{COUNTERS}|数量|counts?|number|units?|pcs|n|-+|—)? ?(?:[)\]]|$)"
)
# Without brackets, only what can be nothing but a unit: `top 1000` and `type k` are names.
_BARE_UNIT = re.compile(
    r"[ _,]+(?:in[ _])?(?P<scale>thousands|millions|billions|[x×] ?1(?:,?0){1,9})$|(?P<percent> ?%)$"
)
_CUMULATIVE = re.compile(
    r"cumul|cumsum|\bcum\b|running (total|sum|count)|\b[ymq]td\b|to date|so far|all time|"
    "累[计積积計]|年初至今"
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


def is_cumulative(text: str) -> bool:
    return bool(_CUMULATIVE.search(re.sub("[-_]", " ", plain(text))))


def _scale_of(text: str) -> float:
    if text in SCALES:
        return SCALES[text]
    if power := re.search(r"(?:\^|\*\*|e)(\d)", text):
        return 10.0 ** int(power[1])
    return 10.0 ** text.count("0") * (1e3 if text.endswith("k") else 1)


class Vocabulary:
    """The columns that a kind of file may have. Each role has a pattern for its other names, squashed.

    A remark in brackets is passed over, but not for the `exact` roles: 篡改网站(政府) is another count.
    """

    def __init__(
        self,
        patterns: Mapping[str, str],
        has_numbers: bool = True,
        *,
        exact: Iterable[str] = (),
        named: Iterable[str] = (),
        least_columns: int = 2,
    ) -> None:
        self.has_numbers = has_numbers  # every row of data holds a number or a date
        self.exact = frozenset(exact)
        self.named = {squash(name) for name in named}  # headings that the user's keys mention
        self.least_columns = least_columns
        self._any = re.compile(
            "|".join(
                f"(?P<{role}>{squash(role)}|{others or squash(role)})" for role, others in patterns.items()
            )
        )

    def role_of(self, text: str) -> str | None:
        match = self._any.fullmatch(squash(text))
        return match.lastgroup if match else None

    def clue(self, text: str) -> str | None:
        """What a cell adds to the case that its row is the header."""
        return squash(text) if self.named and squash(text) in self.named else self.heading(text).role

    def heading(self, text: str) -> Heading:
        label, scale, percent = plain(text), 1.0, False
        while (unit := _UNIT.search(label) or _BARE_UNIT.search(label)) and (unit.start() or label != "%"):
            label = label[: unit.start()] + label[unit.end() :]
            scale, percent = (
                _scale_of(unit["scale"]) if unit["scale"] else scale,
                percent or bool(unit["percent"]),
            )
        return Heading(text.strip(), label, self.role_of(label) or self._remarked_role(label), scale, percent)

    def _remarked_role(self, label: str) -> str | None:
        if not (parts := re.fullmatch(r"(.+?)[(\[](.*)[)\]]", label)) or not (role := self.role_of(parts[1])):
            return None
        remark = parts[2]
        if self.role_of(remark) == role or re.fullmatch(r"weekly|per week|本周|境内|总数|total", remark):
            return role
        narrows = re.search("gov|政府|高危|high|境外|域名|ip|%|环比|change|pct", remark)
        return None if role in self.exact or narrows else role
