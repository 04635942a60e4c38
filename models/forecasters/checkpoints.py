"""Keeps what a model has learnt, so that it trains again only when its code or its source weeks change."""

from pathlib import Path

import numpy as np

from models import ModelError
from models.forecasters.interface import Model, Panel, Progress, Weights, no_progress
from models.nn.weight_files import code_digest, digest, read_weights, write_weights

KEPT_PER_MODEL = 16  # a backtest needs one a year, and must not push out the weekly run's


def trained_weights(
    model: Model, panel: Panel, folder: Path | None, progress: Progress = no_progress
) -> tuple[Weights, bool]:
    """The model's weights for forecasting from the panel's last week, and whether it trained just now."""
    source = panel.head(model.source_weeks(panel))
    if folder is None or not len(source.weeks):
        return model.train(source, progress), bool(len(source.weeks))
    family = folder / model.name
    path = family / f"{source.sundays[-1]}-{_fingerprint(model, source)}.safetensors"
    if (weights := read_weights(path)) is not None:
        return weights, False
    weights = model.train(source, progress)
    try:
        write_weights(weights, path)
        _remove_stale(family, newest=path)
    except OSError as error:
        raise ModelError(f"Cannot keep a checkpoint in {family}: {error.strerror}.") from error
    return weights, True


def _fingerprint(model: Model, source: Panel) -> str:
    # A series that began after the source weeks has no part in what is learnt from them.
    rows = ~np.isnan(source.values).all(axis=1)
    arrays = [source.weeks.astype("datetime64[D]"), source.values[rows], source.restarts[rows]]
    if source.index:
        arrays += [source.index.values, source.index.breaks, source.index.basket[rows]]
    names = np.array(source.names)[rows].tolist()
    settings = repr((sorted(vars(model).items()), names, code_digest()))
    # NaN has many bit patterns.
    plain = (np.nan_to_num(array.astype(np.float64), nan=-1.0).tobytes() for array in arrays)
    return digest([settings.encode(), *plain])[:20]


def _remove_stale(family: Path, newest: Path) -> None:
    """Keeps one checkpoint for each last source week, for the latest such weeks."""
    last_week = newest.name[: len("2000-01-01")]
    others = sorted(family.glob("*.safetensors"), reverse=True)[KEPT_PER_MODEL:]
    for path in {*family.glob(f"{last_week}-*"), *others} - {newest}:
        path.unlink(missing_ok=True)
