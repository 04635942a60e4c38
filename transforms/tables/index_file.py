"""An index of one's own: a TOML file with a `name` and a `[weights]` table."""

import math
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeGuard

from transforms import InputError
from transforms.tables.files import check_size, read_start
from transforms.tables.headers import plain
from transforms.tables.series import series_name

MAX_SETTINGS_BYTES = 2_000_000
_SHAPE = 'It needs name = "My index", then [weights] with lines such as phishing_pages = 0.4.'


def read_index(path: Path | str) -> tuple[str, dict[str, float]]:
    """The name, and each series' weight. Weights are shares: 3 and 1 mean 0.75 and 0.25."""
    path = Path(path)
    document = read_toml(path)
    name, given = document.get("name"), document.get("weights")
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"{path.name} has no name. {_SHAPE}")
    if not isinstance(given, dict) or not given:
        raise InputError(f"{path.name} has no weights. {_SHAPE}")
    try:
        return name.strip(), shares_of(given)
    except InputError as error:
        raise InputError(f"{path.name}: {error} {_SHAPE}") from None


def shares_of(given: Mapping[str, object]) -> dict[str, float]:
    """The weights under their series' names, summing to 1."""
    weights: dict[str, float] = {}
    for label, weight in given.items():
        if not is_amount(weight) or weight == 0:
            raise InputError(f"the weight of {label} is {weight!r}, not a number above 0.")
        if (series := series_name(label)) in weights:
            raise InputError(f"{series} has two weights. Keep one.")
        weights[series] = float(weight)
    total = round(math.fsum(weights.values()), 12)
    return {series: weight / total for series, weight in weights.items()}


def read_toml(path: Path) -> dict[str, Any]:
    """A settings file, with its top-level keys in lower case."""
    data = read_start(path, MAX_SETTINGS_BYTES + 1)
    check_size(path.name, len(data), MAX_SETTINGS_BYTES)
    try:
        document = tomllib.loads(data.decode("utf-8-sig"))
    except (UnicodeError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path.name} is not TOML in UTF-8: {error}. Names with spaces or Chinese need quotes."
        ) from error
    return {plain(key): value for key, value in document.items()}


def is_amount(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e12
