"""One run of a command in a home."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeVar

from flows import FlowError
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
    listener: Callable[[Event], None] = lambda _: None
    outcome: str = "done"
    events: list[Event] = field(default_factory=list)

    def record(self, *events: Event) -> None:
        for event in events:
            self.events.append(event)
            self.listener(event)

    def events_of(self, kind: type[Kind]) -> list[Kind]:
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def failures(self) -> list[Event]:
        return [event for event in self.events if event.is_failure]


class PartlyFailed(FlowError):
    """Some of a run's work failed. The rest was done, and is published."""

    def __init__(self, message: str, run: Run | None = None) -> None:
        super().__init__(message)
        self.run = run
