"""One run of a command in a home."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

from flows.events import Event
from flows.runtime.home import Home
from flows.runtime.settings import Settings

Kind = TypeVar("Kind", bound=Event)


@dataclass(eq=False)
class Run:
    home: Home
    command: str
    settings: Settings
    id: str
    started_at: datetime
    outcome: str = "done"
    findings: list[Any] = field(default_factory=list)

    def record(self, *events: Event) -> None:
        self.findings += events

    def events_of(self, kind: type[Kind]) -> list[Kind]:
        return [event for event in self.findings if isinstance(event, kind)]
