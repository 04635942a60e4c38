"""From settings as a user writes them to the experiments that they ask for."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from itertools import product
from typing import Any

from pydantic import TypeAdapter, ValidationError

from models import ModelError
from models.paper.recipe import Experiment

KEYS = [field.name for field in fields(Experiment)]
MOST_EXPERIMENTS = 256
_ORDERS = {"1": "first", "2": "second"}


@dataclass(frozen=True)
class Request:
    experiments: list[Experiment]
    models: list[str]
    seeds: int
    folds: int


def experiments_of(settings: Mapping[str, Any]) -> list[Experiment]:
    """Every combination. A value is one choice or a list of them, typed or as text such as `3,5,8`."""
    for key in settings.keys() - KEYS:
        nearest = "".join(f" Did you mean {each}?" for each in get_close_matches(key, KEYS, n=1))
        raise ModelError(f"There is no setting {key!r}.{nearest} The settings are {', '.join(KEYS)}.")
    choices = {key: _choices(key, value) for key, value in settings.items()}
    if (count := math.prod(map(len, choices.values()))) > MOST_EXPERIMENTS:
        raise ModelError(f"This sweep has {count:,} experiments, and the limit is {MOST_EXPERIMENTS}.")
    adapter = TypeAdapter(Experiment)
    try:
        found = [
            adapter.validate_python(dict(zip(choices, each, strict=True)))
            for each in product(*choices.values())
        ]
    except ValidationError as error:
        first = error.errors()[0]
        raise ModelError(f"{first['loc'][0]} cannot be {first['input']!r}: {first['msg'].lower()}.") from None
    return list(dict.fromkeys(found))


def swept_keys(experiments: list[Experiment]) -> list[str]:
    return [key for key in KEYS if len({getattr(each, key) for each in experiments}) > 1]


def _choices(key: str, value: Any) -> list[Any]:
    if key.endswith("_years"):  # years alone are one choice, so a sweep lists lists or texts
        is_sweep = isinstance(value, list) and not all(isinstance(each, int) for each in value)
        return [_years(key, each) for each in (value if is_sweep else [value])]
    listed = _words(value) if isinstance(value, str) else value if isinstance(value, list) else [value]
    if not listed or any(isinstance(each, bool) for each in listed):
        raise ModelError(f"{key} needs a value, or a list of them, and not {value!r}.")
    return [_ORDERS.get(str(each), each) for each in listed] if key == "order" else listed


def _years(key: str, value: Any) -> tuple[int, ...]:
    years: set[int] = set()
    for word in _words(str(value)):
        if not (span := re.fullmatch(r"(\d{4})(?:-(\d{4}))?", word)) or word[:4] > word[-4:]:
            raise ModelError(f"{key} cannot be {value!r}: write 2013-2020, or 2021,2022.")
        years.update(range(int(span[1]), int(word[-4:]) + 1))
    return tuple(sorted(years))


def _words(text: str) -> list[str]:
    return re.findall(r"""[^\s,\[\]"']+""", text)
