"""Labels that were seen but gave no figure: a wording that the reader lacks is not a count unprinted."""

import re
from collections.abc import Sequence

from scrapers.cncert.facts import Fact, UnreadLabel
from scrapers.cncert.reader.prose import Mention
from scrapers.cncert.reader.running_text import RunningText
from scrapers.cncert.reader.scope import Scope
from scrapers.documents.lines import BREAK, GAP
from transforms.vocabulary import CNCERT_WEIGHTS

_CLAUSE = re.compile(f"[^;。!?{BREAK}]{{0,100}}。?")
_AMOUNT = re.compile(
    r"[\d\ufffd两二三四五六七八九十百千][余多]?[万亿个台家次起件]|[为达至][\d\ufffd.,]+(?![\d.,%倍])"
)
_MOST_LEAD_IN = 30  # characters


def unread_labels(
    running: RunningText, scope: Scope, mentions: Sequence[Mention], facts: Sequence[Fact]
) -> tuple[UnreadLabel, ...]:
    """For each indicator without a count, the sentence likeliest to hold it."""
    counted = {fact.indicator for fact in facts if fact.kind == "count"}
    changed = {fact.indicator for fact in facts} - counted
    with_amount: dict[str, UnreadLabel] = {}
    bare: dict[str, UnreadLabel] = {}
    ends = [*(mention.start for mention in mentions[1:]), len(running.text)]
    for mention, end in zip(mentions, ends, strict=False):
        indicator, label = mention.label.indicator, running.text[mention.start : mention.end]
        if indicator in counted or not scope.is_ours(mention.start, label):
            continue
        clause = found[0] if (found := _CLAUSE.match(running.text, mention.end)) else ""
        lead_in = re.split("[;。]", running.text[running.line_start(mention.start) : mention.start])[-1]
        sentence = (lead_in[-_MOST_LEAD_IN:] + label + clause).replace(GAP, " ")
        unread = UnreadLabel(indicator, running.page_at(mention.start), sentence)
        if _AMOUNT.search(clause[: end - mention.end]):
            with_amount.setdefault(indicator, unread)
        elif mention.ours and indicator in CNCERT_WEIGHTS and indicator not in changed:
            bare.setdefault(indicator, unread)
    return tuple((bare | with_amount).values())
