"""Alerts raised, and how their delivery went."""

from dataclasses import dataclass

from flows.events import Event


@dataclass(frozen=True)
class AlertRaised(Event):
    kind: str
    message: str


@dataclass(frozen=True)
class Offered(Event):
    """One message to one channel. `refusal` is None if it was taken."""

    channel: str
    alerts: int
    refusal: str | None
    is_trial: bool = False
