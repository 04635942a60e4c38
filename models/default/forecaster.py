"""The default model."""

from dataclasses import dataclass

from models.naive import NaiveForecaster


@dataclass(frozen=True)
class DefaultForecaster(NaiveForecaster):
    """Forecasts as naive does until its network lands."""

    name: str = "default"
    seed: int = 0
    device: str = "cpu"
