"""What became of each model in a run."""

from dataclasses import dataclass
from datetime import date

from flows.events import Event


@dataclass(frozen=True)
class ModelTrained(Event):
    model: str


@dataclass(frozen=True)
class NoForecast(Event):
    model: str
    shortage: str


@dataclass(frozen=True)
class ForecastsWithdrawn(Event):
    first_reference: date


@dataclass(frozen=True)
class Backtested(Event):
    models: tuple[str, ...]
    first: date
    last: date
