"""Which pages of a PDF pdfplumber reads again, and what comes of its reading."""

from dataclasses import replace

from scrapers.cncert.facts import Reading
from transforms.vocabulary import CNCERT_WEIGHTS


def pages_to_read_again(reading: Reading) -> set[int]:
    """Those with a label but no figure, and those where one of the index's figures has only one witness."""
    pages = {label.page for label in reading.unread}
    for indicator in CNCERT_WEIGHTS:
        facts = [fact for fact in reading.facts if fact.indicator == indicator]
        used = [
            fact for fact in facts if fact.kind == "count"
        ] or facts  # a change matters for want of a count
        if len({fact.witness for fact in used}) == 1:
            pages.update(fact.page for fact in used)
    return pages


def merged(first: Reading, second: Reading) -> Reading:
    """Adds the figures that the first reading lacks. One that differs is then refused as a contradiction."""
    known = {(fact.indicator, fact.kind, fact.value) for fact in first.facts}
    added = tuple(
        replace(fact, library="pdfplumber")
        for fact in second.facts
        if (fact.indicator, fact.kind, fact.value) not in known
    )
    settled = {fact.indicator for fact in added} - {label.indicator for label in second.unread}
    unread = tuple(label for label in first.unread if label.indicator not in settled)
    return replace(first, facts=first.facts + added, unread=unread)
