"""The page, the brief and alerts in the reader's language.

The code holds the English. Beside this file, SUBJECT.LANG.po has a subject's translations, read as they are.
"""

from collections.abc import Iterable
from datetime import date
from functools import cache
from pathlib import Path

CATALOGUES = Path(__file__).parent


class Words:
    def __init__(self, lang: str = "en") -> None:
        self.lang = lang
        self._translations = _translations(lang)

    def gettext(self, message: str) -> str:
        return self._translations.get((None, message), message)

    def ngettext(self, singular: str, plural: str, n: int) -> str:
        """Chinese has one form for every number."""
        return self._translations.get((None, singular), singular if n == 1 else plural)

    def phrase(self, message: str, /, **values: object) -> str:
        """A message with its `%(name)s` places filled. A percent sign is written `%%`."""
        return self.gettext(message) % values

    def phrase_n(self, singular: str, plural: str, n: int, /, **values: object) -> str:
        """Likewise, with `n` in the place `%(num)s`."""
        return self.ngettext(singular, plural, n) % (values | {"num": f"{n:,}"})

    def label(self, label: str) -> str:
        """The labels of CNCERT's series and of the presets are translated. A user's own stay as they are."""
        whole, _, part = label.partition(": ")  # a source's series by category, as in "ICS advisories: Low"
        if not (translated := self._translations.get(("label", whole))):
            return label
        return self.phrase(": ").join(
            filter(None, [translated, self._translations.get(("part", part.lower()), part)])
        )

    def term(self, code: str, english: str = "") -> str:
        """A code that the warehouse stores, such as a level, a state or the name of a reading."""
        return self._translations.get(("term", code), english or code.replace("_", " "))

    def day(self, day: date) -> str:
        return _date(day, self.phrase("d MMM y"), self.lang)

    def days(self, first: date, last: date) -> str:
        """A span of days, with its year said once."""
        forms = self.phrase("d MMM|d MMM y") if first.year == last.year else self.phrase("d MMM y|d MMM y")
        start, end = map(_date, (first, last), forms.split("|"), [self.lang] * 2)
        return self.phrase("%(first)s to %(last)s", first=start, last=end)

    def short_days(self, first: date, last: date) -> str:
        """Without the year, for the head of a column."""
        return "–".join(_date(day, self.phrase("d MMM"), self.lang) for day in (first, last))

    def month(self, day: date) -> str:
        return _date(day, self.phrase("MMM"), self.lang)

    def listing(self, items: Iterable[str]) -> str:
        return self.phrase(", ").join(items)

    def sentences(self, sentences: Iterable[str]) -> str:
        return ("" if self.lang == "zh" else " ").join(filter(None, sentences))

    def number(self, value: float) -> str:
        """As exact as a reader can use: 12,345 and 12 and 1.5 and 0.472."""
        if abs(value) >= 10:
            return f"{value:,.0f}"
        return f"{round(value, 9):.{2 if abs(value) >= 1 else 3}g}"


@cache
def _date(day: date, pattern: str, lang: str) -> str:
    from babel.dates import format_date

    return format_date(day, pattern, lang)


@cache
def _translations(lang: str) -> dict[tuple[str | None, str], str]:
    found = {}
    for path in sorted(CATALOGUES.glob(f"*.{lang}.po")):
        from babel.messages.pofile import read_po  # English needs none of it

        with path.open("rb") as file:
            for message in read_po(file):
                english, translated = (
                    m if isinstance(m, str) else m[0] for m in (message.id, message.string or "")
                )
                if english and translated:
                    found[message.context, english] = translated
    return found
