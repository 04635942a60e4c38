"""Whether a figure is this week's and the whole country's, judged by the sentence that leads up to it."""

import re
from datetime import date

from scrapers.cncert.reader.figures import NUMBER
from scrapers.cncert.reader.labels import (
    DOMESTIC,
    ISSUE,
    LEAD_INS,
    OTHER_PLACE,
    OTHER_TIME,
    SUBSET_LEAD_INS,
    THIS_WEEK,
)
from scrapers.cncert.reader.title import PERIOD, issue_in
from scrapers.documents.lines import BREAK

_REACH = 300
_SENTENCE_END = re.compile(f"[。!?{BREAK}]")
# Asides that name another time or place without changing the subject: "(last week 3517)", "up on last week".
_ASIDES = re.compile(
    rf"\([^()]*\d[^()]*\)|(?:[较比与和同于由从是为]|环比)(?:{OTHER_TIME})(?:同期)?(?![(的]?$)"
    rf"|(?:{OTHER_TIME})(?:同期)?[为是的约有达]*{NUMBER}[万个台次起]+|境内外(?=域名|机构|合作)|省级行政区域"
    r"|协调[^,;]*(?=共$)|总第\d+期|(?:20\d\d年)?\d+月\d+日(?:发布|报道|消息|讯|电)"
)
_TIME = re.compile(f"(?P<ours>{THIS_WEEK})|{OTHER_TIME}")
_PLACE = re.compile(
    f"{OTHER_PLACE}|(?P<ours>(?:^|(?<=[,;:])|{THIS_WEEK}|发现)(?:{DOMESTIC}|CNCERT)(?!外)|(?<![A-Z])CNVD(?=\\)|新|本周|共|收录))"
)
_SUBSET = re.compile(f"(?:{SUBSET_LEAD_INS})$")
_LEAD_IN = re.compile(f"(?:{LEAD_INS})$")


class Scope:
    def __init__(self, text: str, issue: tuple[int, int], period_start: date | None) -> None:
        self.text, self.issue, self.period_start = text, issue, period_start

    def sentence_before(self, offset: int) -> str:
        return _SENTENCE_END.split(self.text[max(offset - _REACH, 0) : offset])[-1]

    def is_ours(self, offset: int, label: str = "") -> bool:
        lead = self._lead(offset)
        nationwide = _last_is_ours(_PLACE, lead + label.removeprefix("针对"))
        return nationwide and _last_is_ours(_TIME, lead) and not (label and _SUBSET.search(lead[-8:]))

    def has_plain_lead_in(self, offset: int) -> bool:
        return bool(_LEAD_IN.search(self._lead(offset)[-8:]))

    def _lead(self, offset: int) -> str:
        lead = PERIOD.sub(self._name_period, self.sentence_before(offset))
        lead = re.sub(ISSUE, lambda found: "本周" if issue_in(found[0]) == self.issue else "上期", lead)
        return _ASIDES.sub(",", lead)

    def _name_period(self, found: re.Match[str]) -> str:
        start = self.period_start
        return (
            "本周" if start and (start.month, start.day) == (int(found["m1"]), int(found["d1"])) else "上期"
        )


def _last_is_ours(markers: re.Pattern[str], lead: str) -> bool:
    """The marker nearest to the figure decides; with none, it is the report's own."""
    found = list(markers.finditer(lead))
    return not found or bool(found[-1]["ours"])
