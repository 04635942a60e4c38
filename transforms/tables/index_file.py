"""An index of one's own: a TOML file with a `name` and a `[weights]` table."""

import math
import tomllib
from pathlib import Path
from typing import Any

from transforms import InputError
from transforms.tables.grid import read_bytes
from transforms.tables.headers import plain
from transforms.tables.series import series_name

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
    weights: dict[str, float] = {}
    for label, weight in given.items():
        if not is_amount(weight) or weight == 0:
            raise InputError(
                f"{path.name}: the weight of {label} is {weight!r}, not a number above 0. {_SHAPE}"
            )
        if (series := series_name(label)) in weights:
            raise InputError(f"{path.name} gives {series} two weights. Keep one.")
        weights[series] = float(weight)
    total = round(math.fsum(weights.values()), 12)
    return name.strip(), {series: weight / total for series, weight in weights.items()}


def read_toml(path: Path) -> dict[str, Any]:
    """A settings file, with its top-level keys in lower case."""
    try:
        document = tomllib.loads(read_bytes(path).decode("utf-8-sig"))
    except (UnicodeError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path.name} is not TOML in UTF-8: {error}. Names with spaces or Chinese need quotes."
        ) from error
    return {plain(key): value for key, value in document.items()}


def is_amount(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e12
