"""What can be set in the paper's experiment. The defaults are the paper's."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from models.forecasters.windows import SUPPORT_PERCENT, WINDOW_WEEKS

META_PREFIX = "maml-"  # before any model's name, trains it by MAML
META_LEARNER = "maml-bigru"
MOST_STEPS = 100_000

Rate = Annotated[float, Field(ge=0, le=10)]
Years = Annotated[tuple[Annotated[int, Field(ge=1900, le=2200)], ...], Field(min_length=1)]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How a network is built and trained."""

    window: Annotated[int, Field(ge=1, le=52)] = WINDOW_WEEKS
    hidden: Annotated[int, Field(ge=1, le=1024)] = 128
    layers: Annotated[int, Field(ge=1, le=8)] = 3
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.3
    batch: Annotated[int, Field(ge=1, le=4096)] = 32
    outer_rate: Rate = 0.001
    steps: Annotated[int, Field(ge=1, le=MOST_STEPS)] | None = None  # otherwise it stops early
    inner_rate: Rate = 0.01
    inner_steps: Annotated[int, Field(ge=0, le=50)] = 1
    order: Literal["first", "second"] = "second"


MAML_ONLY = ("inner_rate", "inner_steps", "order")


@dataclass(frozen=True, kw_only=True)
class Experiment(Recipe):
    """A recipe, and what it is tried on."""

    support_share: Annotated[float, Field(ge=0.05, le=0.95)] = SUPPORT_PERCENT / 100
    source_years: Years | None = None
    target_years: Years | None = None
    target: Literal["sa_paper", "sa"] = "sa_paper"

    @property
    def departures(self) -> dict[str, str]:
        """The settings that are not the paper's, as `--set` takes them."""
        return {
            key: self.written(key) for key, value in vars(self).items() if value != getattr(Experiment, key)
        }

    @property
    def name(self) -> str:
        """`paper`, or such as `paper-window=8-inner_steps=2`."""
        return "-".join(["paper", *(f"{key}={value}" for key, value in self.departures.items())])

    def written(self, key: str) -> str:
        value = getattr(self, key)
        return years_as_text(value) if isinstance(value, tuple) else str(value)


def years_as_text(years: tuple[int, ...]) -> str:
    is_run = len(years) > 1 and years[-1] - years[0] == len(years) - 1
    return f"{years[0]}-{years[-1]}" if is_run else ",".join(map(str, years))
