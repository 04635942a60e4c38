"""A file of the limits that a user states for their readings."""

import math
from pathlib import Path

from transforms import InputError
from transforms.assessment.groups import DANGER_SIDES, READINGS
from transforms.assessment.readings import VOCABULARY
from transforms.assessment.rule import Limits
from transforms.tables.index_file import read_toml

CAUTION_MARGIN = 0.2  # how far short of a lone limit, as a share of it, caution begins
_SHAPE = "Write alarms = [200, 500] for caution and danger, or alarms = 500 for danger alone."


def read_limits(path: Path) -> dict[str, Limits]:
    document = read_toml(path)
    stated = document.get("limits", document)
    if not isinstance(stated, dict) or not stated:
        raise InputError(f"{path.name} has no limits. {_SHAPE}")
    limits = {}
    for label, given in stated.items():
        if (name := VOCABULARY.role_of(label)) not in READINGS:
            raise InputError(f"{path.name}: {label!r} is no reading. Choose from {', '.join(READINGS)}.")
        if _is_number(given):
            given = [given - DANGER_SIDES[name][0] * CAUTION_MARGIN * (abs(given) or 1), given]
        if not (
            isinstance(given, list) and all(map(_is_number, given)) and len(given) == len(set(given)) == 2
        ):
            raise InputError(f"{path.name}: {label} needs one number, or two that differ. {_SHAPE}")
        limits[name] = Limits(*map(float, given))
    return limits


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
