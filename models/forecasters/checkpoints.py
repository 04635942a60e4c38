"""Keeps what a model has learnt, with the counts that it learnt from.

A checkpoint serves while the model's own code is the same and the counts differ from those only slightly.
Revisions are measured from the counts learnt, so they cannot creep. A real mistake trains again, and so does
taking it back, which gives the weights of a home that never made it.
"""

import inspect
from pathlib import Path

import numpy as np

from models import ModelError
from models.forecasters.interface import Floats, Model, Panel, Weights
from models.nn.weight_files import code_digest, digest, read_weights, write_weights

KEPT_PER_MODEL = 16  # a backtest needs one a year, and must not push out the weekly run's
LEARNT_FROM = "learnt_from"
# A revision is small if it is within either allowance: so many events, or this share.
SMALL_IN_A_WEEK = 3, 0.2
SMALL_IN_A_SERIES = 12, 0.02


def kept_weights(model: Model, source: Panel, folder: Path) -> Weights | None:
    """None where the model has to train."""
    source = _begun(source)
    weights = read_weights(_path(model, source, folder))
    return weights if weights and _differ_slightly(weights.pop(LEARNT_FROM), source.values) else None


def keep_weights(weights: Weights, model: Model, source: Panel, folder: Path) -> None:
    source = _begun(source)
    path = _path(model, source, folder)
    try:
        write_weights(weights | {LEARNT_FROM: source.values}, path)
        _remove_stale(newest=path)
    except OSError as error:
        raise ModelError(f"Cannot keep a checkpoint in {path.parent}: {error.strerror}.") from error


def drop_inexact(folder: Path, panel: Panel) -> None:
    """Removes each checkpoint that learnt from other counts than these, however slightly they differ."""
    for path in folder.glob("*/????-??-??-*.safetensors"):
        then = (read_weights(path) or {}).get(LEARNT_FROM)
        if then is None or not np.array_equal(then, _begun(panel.head(then.shape[1])).values, equal_nan=True):
            path.unlink(missing_ok=True)


def _begun(source: Panel) -> Panel:
    """A series that began after the source weeks has no part in what is learnt from them."""
    return source.select(np.flatnonzero(~np.isnan(source.values).all(axis=1)))


def _path(model: Model, source: Panel, folder: Path) -> Path:
    """Named for all that must be exactly the same."""
    arrays = [source.weeks.astype("datetime64[D]"), np.isnan(source.values), source.restarts]
    for index in source.indices.values():
        arrays += [np.isnan(index.values), index.breaks, index.basket]
    countries = source.countries if any(source.countries) else ()
    code = code_digest(inspect.getfile(type(model)))
    settings = repr((sorted(vars(model).items()), source.names, countries, code))
    name = digest([settings.encode(), *(array.tobytes() for array in arrays)])[:20]
    return folder / model.name / f"{source.sundays[-1]}-{name}.safetensors"


def _differ_slightly(then: Floats, now: Floats) -> bool:
    then, now = np.nan_to_num(then), np.nan_to_num(now)
    moved, counts_events = np.abs(now - then), (now % 1 == 0).all(axis=1, keepdims=True)

    def is_small(moved: Floats, size: Floats, events: int, share: float) -> bool:
        return bool((moved <= np.maximum(events * counts_events, share * size)).all())

    weekly = is_small(moved, np.minimum(then, now), *SMALL_IN_A_WEEK)
    return weekly and is_small(moved.sum(axis=1)[:, None], then.sum(axis=1)[:, None], *SMALL_IN_A_SERIES)


def _remove_stale(newest: Path) -> None:
    """Keeps one checkpoint for each last source week, for the latest such weeks."""
    last_week = newest.name[: len("2000-01-01")]
    for path in set(newest.parent.glob(f"{last_week}-*")) - {newest}:
        path.unlink(missing_ok=True)
    for path in set(sorted(newest.parent.glob("*.safetensors"))[:-KEPT_PER_MODEL]) - {newest}:
        path.unlink(missing_ok=True)
