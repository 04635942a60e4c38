"""A run's alerts as one message, cut to the size that a channel takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from flows.runtime.failures import printable
from warehouse.language import Words

LONGEST_NAME = 80


@dataclass(frozen=True)
class Message:
    home: str
    alerts: Sequence[dict[str, Any]]  # alert_id, kind, week_start and text, newest first
    simulated: bool
    words: Words
    lines_each: int | None = None

    @property
    def title(self) -> str:
        count = self.words.phrase_n("%(num)s alert", "%(num)s alerts", len(self.alerts))
        title = self.words.phrase("sitcast, %(home)s: %(alerts)s", home=as_name(self.home), alerts=count)
        return marked_simulated(title, self.words) if self.simulated else title

    @property
    def text(self) -> str:
        return "\n\n".join([self.title, *map(self._paragraph, self.alerts)])

    def fitted(self, fits: Callable[["Message"], bool]) -> "Message":
        """Fewer lines of each alert, and then fewer alerts: those left out wait for the next run."""
        longest = max(alert["text"].count("\n") + 1 for alert in self.alerts)
        shorter = [replace(self, lines_each=lines) for lines in range(longest, 0, -1)]
        shorter += [replace(shorter[-1], alerts=self.alerts[:n]) for n in range(len(self.alerts) - 1, 0, -1)]
        return next(filter(fits, shorter), shorter[-1])

    def _paragraph(self, alert: dict[str, Any]) -> str:
        lines = printable(alert["text"]).split("\n")
        shown = lines[: self.lines_each]
        if len(shown) < len(lines):
            shown.append(self.words.phrase("There is more on the home's page."))
        return "\n".join([*shown, f"({as_name(alert['alert_id'], 2 * LONGEST_NAME)})"])


def marked_simulated(text: str, words: Words) -> str:
    return words.phrase("SIMULATED: %(text)s", text=text)


def as_name(text: str, longest: int = LONGEST_NAME) -> str:
    """A user's text as part of one line."""
    line = " ".join(printable(text).split())
    return line if len(line) <= longest else line[: longest - 1] + "…"
