"""The words of the alert on a worse level of one's own network."""

from transforms.assessment.assessed import Verdict
from warehouse.language import Words


def worse_level_message(found: Verdict, previous: str, lang: str) -> str:
    words = Words(lang)

    def terms(listed: str) -> str:
        return ", ".join(map(words.term, listed.split(", ")))

    sentences = [
        words.phrase(
            "Our own network's level rose from %(previous)s to %(level)s at %(time)s.",
            previous=words.term(previous),
            level=words.term(str(found.level)),
            time=found.time,
        )
    ]
    if found.drivers:
        sentences.append(words.phrase("It was driven by %(readings)s.", readings=terms(found.drivers)))
    if found.unknown_groups:
        sentences.append(words.phrase("Groups not known: %(groups)s.", groups=terms(found.unknown_groups)))
    return " ".join(sentences)
