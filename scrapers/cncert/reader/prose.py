"""The first witness: figures stated in sentences.

What follows a label must fit a small grammar, word for word. Reading stops at the first word that does
not, so a number is never taken for being merely the nearest.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from scrapers.cncert.facts import Fact
from scrapers.cncert.reader.figures import COUNT, NUMBER, SIGNED_CHANGE, Figure, change_of, count_of, scaled
from scrapers.cncert.reader.labels import (
    ANY_LABEL,
    DOMESTIC,
    DOWN,
    OTHER_PLACE,
    OTHER_TIME,
    QUANTITY,
    REMARKS,
    ROUGHLY,
    UP,
    WRAPPED_LABELS,
    Label,
    label_at,
    next_label,
)
from scrapers.cncert.reader.running_text import RunningText
from scrapers.cncert.reader.scope import Scope
from scrapers.documents.lines import BREAK, GAP
from transforms.vocabulary import CNCERT_WEIGHTS

_LAST_WEEK = "(?:上一?个?(?:周|星期|期)|前一周)(?:同期)?"
_AMOUNT = f"{NUMBER}[万亿]?[个台家次起件]?"
_ADVERB = (
    "(?:较?大幅度?|小幅度?|略有|略微|稍有|稍微|轻微|有所|明显|显著|继续|持续|连续|进一步|再度|再次|急剧|快速|迅速"
    "|依然|仍然|[又也则暴猛骤飙急略])"
)
_VERB = f"{_ADVERB}{{0,2}}(?:{UP}|{DOWN})(?<!幅)"
_THAN = "(?:相较于?|较之?|相比于?|对比|[比与和同跟])"
_COMPARED = "(?:的?(?:数据|数量|水平))?(?:相?对?比较?|相较)?(?:而言|来[看说])?"
_BASIS = rf"(?:周?环比|{_THAN}?{_LAST_WEEK}(?:[的(]?{_AMOUNT}\)?)?{_COMPARED},?){{0,3}}{_ADVERB}{{0,2}}:?"
_TREND = f"(?:呈现?|出现了?|保持|延续)?{_VERB}(?:的?[趋态]势|势头|明显|显著|较[快多大])?"
_ROSE_TO = f"(?:{_VERB}[至到为]|(?<=[%倍个台次万])[至到])了?"
_STATED = f"(?:{_ROSE_TO}|总?共[计有]?|[总合]计|高?达到?了?|[为是有计:]|大?约){{0,4}}"

_COUNT = re.compile(f"(?P<stated>{_STATED}){COUNT}")
_CHANGE = re.compile(f"(?:(?:{ROUGHLY})(?={_THAN}))?{_BASIS}{SIGNED_CHANGE}")
_MULTIPLE = re.compile(f"约?(?:是|为|达到?|{_VERB}[至到为]){_LAST_WEEK}的(?P<size>{NUMBER})(?P<per>倍|%)")
# Words and figures that may stand between a label and its own figures, and are not those.
_NOT_ITS_OWN = (
    f"(?:同比|[较比](?:去年|上月|上年)(?:同期)?){_VERB}了?{NUMBER}[%倍]",  # a change over a longer time
    rf"[由从]?{_LAST_WEEK}[的为是]?约?{_AMOUNT}(?=[,;。]|本周|{_VERB})",  # last week's count
    f"[由从]{_AMOUNT}(?={_VERB})",
    f"{_BASIS}{_VERB}了?约?{_AMOUNT}(?=[,(]|(?<=[个台次万])[至到达])",  # a difference
    f"{_BASIS}{_TREND}(?=,)",  # only a direction
    f"{_ADVERB}?(?:{REMARKS})(?=,)",
    f"(?:[较比]{_LAST_WEEK}(?:的?{_AMOUNT})?|环比)(?={_VERB}[至到为])",
    rf"约?占[^,;。()\d]{{0,12}}{NUMBER}%",  # a share
    r"\[\d\d?\]|注?\d\d?(?=约?[为达]|[较比]上周|环比|数量|总数)",  # a footnote's mark
    f"{QUANTITY}|在?本周内?|左右|方面|[也则仍已*]",
)
_PASSED_OVER = re.compile("|".join(_NOT_ITS_OWN))
_ASIDE = re.compile(r"\(([^()]{0,60})\)")
_NARROWING = re.compile(rf"(?!.*\d[个台次起万%])(?!.*[含括]).*?(?:{OTHER_TIME}|{OTHER_PLACE}|政府|GOV|高危)")
_CLOSED = re.compile(rf"[;。!、()]|[,.](?!\d)|左右|之多|以及|[和及与较比]|环比|同比|其中|\[\d|{_VERB}")
_FRESH_START = re.compile(rf"(?:$|{ANY_LABEL.pattern}|本周[^\d上{BREAK}]{{4}}|[一二三四五六七]、)")
_ABOUT_THE_SAME = re.compile("(?:(?!放马)[^;。]){0,60}(?:[;。]其中[^;。]{0,4})?")
_CONJUNCTION = re.compile("以及|[、和与及]")
_RESPECTIVELY = re.compile(
    f"{_BASIS}(分别|均)(?:约?(?:为|是|达到?|有)约?)?([^;。]{{1,80}}?)(?=[;。]|,[^0-9])"
)
_COUNT_BEFORE_WORDS = re.compile("[个台家起件](?<=[\\d万亿].)(?![增降较比和以]|仿冒)[一-龥.]")
_WRAPPED = [
    (label, re.compile(f"(?:(?:{DOMESTIC})[共约有]*)?{label.pattern.replace('#', COUNT)}(?=[,;。(]|$)"))
    for label in WRAPPED_LABELS
]

Kind = Literal["count", "change"]


@dataclass(frozen=True)
class Mention:
    label: Label
    start: int
    end: int
    ours: bool  # this week's and nationwide


def prose_facts(running: RunningText, scope: Scope) -> tuple[list[Fact], list[Mention]]:
    """The facts, and every label that was met."""
    facts: list[Fact] = []
    mentions = list(_mentions(running, scope))
    for group in _listed_together(running.text, mentions):
        if len(group) == 1 and group[0].ours:
            facts += _stated_facts(running, group[0])
        elif group[0].ours:
            facts += _respective_facts(running, group)
    return facts + list(_wrapped_facts(running, scope)), mentions


def _mentions(running: RunningText, scope: Scope) -> Iterator[Mention]:
    text, position = running.text, 0
    previous: Mention | None = None
    while found := next_label(text, position):
        start = found.start()
        total = previous if previous and _ABOUT_THE_SAME.fullmatch(text, previous.end, start) else None
        labelled = label_at(text, start, total.label.indicator if total else None)
        if labelled is None:
            position = found.end()
            continue
        label, match = labelled
        position = match.end()
        plain = "境内" in match[0] or scope.has_plain_lead_in(start) or _starts_item(running, start)
        if label.after and total:
            plain = total.ours and (plain or start == total.end)
        ours = plain and scope.is_ours(start, match[0]) and not _interrupts(running, match, previous)
        previous = Mention(label, start, position, ours)
        yield previous


def _interrupts(running: RunningText, label: re.Match[str], previous: Mention | None) -> bool:
    """A chart's legend that has got between another label and its figure."""
    if previous is None or not running.line_breaks_in(label.start(), label.start()):
        return False
    awaited = previous.end == label.start() or running.text[label.start() - 1] in "为至达到约0123456789"
    return awaited and running.line_breaks_in(label.end(), label.end())


def _starts_item(running: RunningText, start: int) -> bool:
    """A line that starts after a figure, as in a list without punctuation."""
    return running.line_breaks_in(start, start) and running.text[start - 1] in "个台次起万%"


def _listed_together(text: str, mentions: list[Mention]) -> list[list[Mention]]:
    """Group "A, B and C": a figure after them is not C's alone."""
    groups: list[list[Mention]] = []
    for mention in mentions:
        if groups and _CONJUNCTION.fullmatch(text, groups[-1][-1].end, mention.start):
            groups[-1].append(mention)
        else:
            groups.append([mention])
    return groups


def _stated_facts(running: RunningText, mention: Mention) -> Iterator[Fact]:
    text, position = running.text, mention.end
    found: set[Kind] = set()
    # In "N, of which M, up 3%", the change may be either figure's.
    of_which = (
        mention.label.indicator not in CNCERT_WEIGHTS
        and "其中" in text[max(mention.start - 4, 0) : mention.start]
    )
    changes_end = text.find(",", position, position + 40) if of_which else -1
    for _ in range(16):
        kind, figure, end = _next_figure(running, mention, position, counted="count" in found)
        if end == position:
            return
        if kind and figure and kind not in found and not (kind == "change" and 0 <= changes_end < position):
            found.add(kind)
            yield _fact(running, mention.label, kind, figure, mention.start, end)
        position = end


def _next_figure(
    running: RunningText, mention: Mention, position: int, counted: bool
) -> tuple[Kind | None, Figure | None, int]:
    """One step of the grammar: what stands at `position`, and where it ends."""
    text = running.text
    if match := _CHANGE.match(text, position):
        return "change", change_of(match), match.end()
    if match := _MULTIPLE.match(text, position):
        percent, precision = scaled(match["size"], 100 if match["per"] == "倍" else 1)
        return "change", (round(percent - 100, 6), precision), match.end()
    if match := _PASSED_OVER.match(text, position):
        return None, None, match.end()
    if not counted and (match := _COUNT.match(text, position)):
        figure = (
            count_of(match, mention.label.units) if _is_whole_statement(running, mention, match) else None
        )
        return "count", figure, match.end() if figure else position
    if match := _ASIDE.match(text, position):
        if change := _CHANGE.match(match[1].rpartition(",")[2]) or _CHANGE.match(match[1]):
            return "change", change_of(change), match.end()
        return None, None, position if _NARROWING.match(match[1]) else match.end()
    return None, None, position + text.startswith(",", position)


def _is_whole_statement(running: RunningText, mention: Mention, match: re.Match[str]) -> bool:
    """Whether the number is tied to the label before it, and plainly finished after it."""
    text, end = running.text, match.end()
    aside = _ASIDE.match(text, end)
    if aside and _NARROWING.match(aside[1]):
        return False
    if not match["stated"] and text[match.start() - 1] == ",":
        return False
    has_unit = bool(match["unit"] or match["scale"])
    if not has_unit and re.match(rf"[,.]{BREAK}", text[end : end + 2]):  # perhaps the first half of a number
        return False
    if _CLOSED.match(text, end) or (match["unit"] and re.match(r"\d\d?[,;。]|[,.]", text[end : end + 3])):
        return has_unit or not re.match(
            "[、)]|[和及与]\\d" if match["stated"] else "[.、)]", text[end : end + 2]
        )
    if not running.line_breaks_in(end, end + text.startswith(BREAK, end)):
        return bool(match["unit"] and match["stated"] and ANY_LABEL.match(text, end))
    # No punctuation, only the end of a line: a chart's label would look the same, but for these signs.
    on_one_line = not running.line_breaks_in(mention.end, end - 1)
    if match["unit"]:
        return (on_one_line or bool(match["stated"])) and not text.startswith(("以上", "以下"), end)
    return on_one_line and bool(match["stated"]) and bool(_FRESH_START.match(text, end))


def _respective_facts(running: RunningText, group: list[Mention]) -> Iterator[Fact]:
    """As in: A and B were 1 and 2 respectively, or both rose 3%."""
    listing = _RESPECTIVELY.match(running.text, group[-1].end)
    if not listing:
        return
    items = [listing[2]] * len(group) if listing[1] == "均" else _CONJUNCTION.split(listing[2])
    for mention, item in zip(group, items, strict=True) if len(items) == len(group) else ():
        if (count := re.fullmatch(COUNT, item)) and (figure := count_of(count, mention.label.units)):
            yield _fact(running, mention.label, "count", figure, group[0].start, listing.end())
        elif (change := _CHANGE.fullmatch(item)) and (figure := change_of(change)):
            yield _fact(running, mention.label, "change", figure, group[0].start, listing.end())


def _wrapped_facts(running: RunningText, scope: Scope) -> Iterator[Fact]:
    if not _COUNT_BEFORE_WORDS.search(running.text):
        return
    for label, pattern in _WRAPPED:
        for match in pattern.finditer(running.text):
            start = match.start()
            plain = scope.has_plain_lead_in(start) and not re.search(
                r"(?:[\d.]|\d,|其中.?)$", scope.sentence_before(start)
            )
            ours = plain and scope.is_ours(start, match[0])
            if ours and match["unit"] and (figure := count_of(match, label.units)):
                yield _fact(running, label, "count", figure, start, match.end())


def _fact(running: RunningText, label: Label, kind: Kind, figure: Figure, start: int, end: int) -> Fact:
    digits = [found.start() for found in re.finditer(NUMBER, running.text[start:end])]
    page = running.page_at(start + digits[-1] if digits else start)
    return Fact(label.indicator, kind, *figure, "prose", page, running.text[start:end].replace(GAP, " "))
