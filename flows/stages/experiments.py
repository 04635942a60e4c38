"""What `reproduce` is asked for: an experiment file, with the command's options over it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from flows import FlowError
from models.evaluation.metrics import BASELINE
from models.forecasters.registry import PAPER_MODELS
from models.paper.recipe import META_LEARNER
from models.paper.sweep import Request, experiments_of
from transforms.tables.index_file import read_toml

USUAL = {"seeds": 3, "folds": 5}
WITH_STEPS = {"seeds": 1, "folds": 0}
ALLOWED = {"seeds": range(1, 101), "folds": range(101)}


def request_of(file: Path | None, options: Mapping[str, Any]) -> Request:
    """Both may hold `models`, `seeds`, `folds` and the settings of an `Experiment`."""
    given = (read_toml(file) if file else {}) | dict(options)
    has_steps = "steps" in given
    counts = {key: given.pop(key, usual) for key, usual in (WITH_STEPS if has_steps else USUAL).items()}
    for key, count in counts.items():
        if not str(count).isdecimal() or int(count) not in ALLOWED[key]:
            raise FlowError(
                f"{key} is one number from {ALLOWED[key][0]} to {ALLOWED[key][-1]}, not {count!r}."
            )
    named = given.pop("models", [META_LEARNER] if has_steps else list(PAPER_MODELS))
    listed = named if isinstance(named, list) else str(named).split(",")
    if not (models := [name for name in dict.fromkeys(map(str, listed)) if name != BASELINE]):
        raise FlowError("`models` names no model to train. Naive is always scored too.")
    return Request(experiments_of(given), models, int(counts["seeds"]), int(counts["folds"]))
