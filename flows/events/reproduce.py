"""What `reproduce` did."""

from dataclasses import dataclass

from flows.events import Event


@dataclass(frozen=True)
class ExperimentsRun(Event):
    names: tuple[str, ...]
    models: tuple[str, ...]
