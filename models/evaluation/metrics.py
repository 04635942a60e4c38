"""How good forecasts were: plain functions on arrays, and one table of them all."""

import numpy as np
import pandas as pd
from scipy.fft import dct
from scipy.special import stdtr

from models.evaluation.hub import MEDIAN
from models.forecasters.interface import INDEX_TARGET, QUANTILES, Floats, IndexHistory, Panel
from models.forecasters.targets import level_numbers

BASELINE = "naive"
INTERVALS = {"coverage_80": (0.1, 0.9), "coverage_95": (0.025, 0.975)}
MIN_WEEKS_TO_TEST = 8
_KEYS = ["model_id", "target", "horizon", "reference_date"]


def score(forecasts: pd.DataFrame, panel: Panel) -> pd.DataFrame:
    """A row per model, target, horizon and metric, with the number of weeks behind it.

    Where naive forecast the same target and horizon, a model is scored on the weeks that both did. Of a
    forecast given twice, the later row counts. Metrics that are undefined on those weeks are left out.
    """
    keys, quantiles, chances = _one_row_each(forecasts, panel)
    actual = _outcomes(keys, panel)
    keys = keys.assign(row=np.arange(len(keys)))[~np.isnan(actual) & ~np.isnan(quantiles).any(axis=1)]
    keys = keys.merge(keys[keys.model_id == BASELINE], how="left", on=_KEYS[1:], suffixes=("", "_naive"))
    is_shared, rows_of, naive_rows_of = (
        keys.row_naive.notna().to_numpy(),
        keys.row.array,
        keys.row_naive.array,
    )
    table = []
    for (model_id, target, horizon), group in keys.groupby(["model_id", "target", "horizon"]).indices.items():
        shared = group[is_shared[group]]
        rows = np.asarray(rows_of[shared if len(shared) else group])
        index = panel.index if target == INDEX_TARGET else None
        found = _accuracy(actual[rows], quantiles[rows], index)
        if index:
            found |= level_scores(actual[rows], quantiles[rows, MEDIAN], chances[rows], index)
        if len(shared) and model_id != BASELINE:
            naive = quantiles[np.asarray(naive_rows_of[shared], dtype=int)]
            found |= _against_naive(actual[rows], quantiles[rows], naive, horizon, index)
        table += [
            (model_id, target, horizon, *pair, len(rows)) for pair in found.items() if np.isfinite(pair[1])
        ]
    types = {
        "model_id": "str",
        "target": "str",
        "horizon": int,
        "metric": "str",
        "value": float,
        "weeks": int,
    }
    return pd.DataFrame(table, columns=list(types)).astype(types)


def point_errors(actual: Floats, predicted: Floats) -> dict[str, float]:
    """MAE, MSE, MAPE (percent, zeros left out), 1 - SSE/SST and squared correlation; NaN if undefined."""
    error, nonzero = predicted - actual, actual != 0
    varies, both_vary = np.ptp(actual) > 0, np.ptp(actual) > 0 and np.ptp(predicted) > 0
    mse = float(np.mean(error**2))
    return {
        "mae": float(np.mean(np.abs(error))),
        "mse": mse,
        "mape": float(100 * np.mean(np.abs(error[nonzero] / actual[nonzero]))) if nonzero.any() else np.nan,
        "r2": float(1 - mse / np.var(actual)) if varies else np.nan,
        "r2_correlation": float(np.corrcoef(actual, predicted)[0, 1] ** 2) if both_vary else np.nan,
    }


def interval_scores(actual: Floats, quantiles: Floats) -> Floats:
    """Each forecast's weighted interval score: twice its mean pinball loss over the last axis."""
    error, levels = actual[..., None] - quantiles, np.array(QUANTILES)
    return 2 * np.maximum(levels * error, (levels - 1) * error).mean(axis=-1)


def coverage(actual: Floats, quantiles: Floats, low: float, high: float) -> float:
    """The share of outcomes between two of the quantiles, ends included."""
    lows, highs = quantiles[..., QUANTILES.index(low)], quantiles[..., QUANTILES.index(high)]
    return float(np.mean((lows <= actual) & (actual <= highs)))


def paired_p_value(differences: Floats, horizon: int) -> float:
    """Two-sided Diebold-Mariano test that two models' weekly losses differ by zero on average.

    Forecasts of several weeks overlap, so their losses are correlated. The variance of the mean is therefore
    taken from the series' few slowest cosines, which are as many degrees of freedom for Student's t.
    """
    weeks = len(differences)
    if weeks < max(MIN_WEEKS_TO_TEST, 3 * horizon):
        return np.nan
    freedom = int(min(0.6 * weeks ** (2 / 3), weeks / (2 * horizon)))
    variance = np.mean(dct(differences, norm="ortho")[1 : freedom + 1] ** 2) / weeks
    if not variance:
        return float(differences.mean() == 0)
    return float(2 * stdtr(freedom, -abs(differences.mean()) / np.sqrt(variance)))


def level_scores(actual: Floats, medians: Floats, chances: Floats, index: IndexHistory) -> dict[str, float]:
    """How often the likeliest level (or else the median's) came, and the ranked probability score."""
    came, has_chances = level_numbers(actual, index), ~np.isnan(chances).any(axis=1)
    called = np.where(has_chances, chances.argmax(axis=1), level_numbers(medians, index))
    reached = np.arange(len(index.levels)) >= came[:, None]
    return {
        "level_accuracy": float(np.mean(called == came)),
        "level_rps": float(((chances.cumsum(axis=1) - reached) ** 2).sum(axis=1).mean()),
    }


def _wis(actual: Floats, quantiles: Floats, index: IndexHistory | None) -> Floats:
    return (
        interval_scores(actual, quantiles)
        if index
        else interval_scores(np.log1p(actual), np.log1p(quantiles))
    )


def _accuracy(actual: Floats, quantiles: Floats, index: IndexHistory | None) -> dict[str, float]:
    return {
        "wis": float(_wis(actual, quantiles, index).mean()),
        **point_errors(actual, quantiles[:, MEDIAN]),
        **{name: coverage(actual, quantiles, *ends) for name, ends in INTERVALS.items()},
    }


def _against_naive(
    actual: Floats, ours: Floats, naive: Floats, horizon: int, index: IndexHistory | None
) -> dict[str, float]:
    """Skill is 1 - ours / naive's: above zero is better than naive."""
    losses = {
        "wis": (_wis(actual, ours, index), _wis(actual, naive, index)),
        "mae": (np.abs(actual - ours[:, MEDIAN]), np.abs(actual - naive[:, MEDIAN])),
    }
    found = {}
    for name, (our_loss, naive_loss) in losses.items():
        found[f"naive_{name}"] = float(naive_loss.mean())
        found[f"{name}_skill"] = float(1 - our_loss.sum() / naive_loss.sum()) if naive_loss.any() else np.nan
        found[f"{name}_p_value"] = paired_p_value(our_loss - naive_loss, horizon)
    return found


def _one_row_each(forecasts: pd.DataFrame, panel: Panel) -> tuple[pd.DataFrame, Floats, Floats]:
    """Each forecast's keys in order of date, its quantiles and its level chances."""
    grouped = forecasts.groupby(_KEYS)
    keys, rows = grouped.size().index.to_frame(index=False), grouped.ngroup().to_numpy()
    levels = panel.index.levels if panel.index else ()
    positions = {str(name): position for position, name in enumerate((*QUANTILES, *levels))}
    ids, names = pd.factorize(forecasts.output_type_id, use_na_sentinel=False)
    columns = np.array([positions.get(str(name), -1) for name in names], dtype=int)[ids]
    wide, used = np.full((len(keys), len(positions)), np.nan), columns >= 0
    wide[rows[used], columns[used]] = forecasts.value.to_numpy(dtype=float)[used]
    return keys, wide[:, : len(QUANTILES)], wide[:, len(QUANTILES) :]


def _outcomes(keys: pd.DataFrame, panel: Panel) -> Floats:
    """What came; NaN where that is unknown, or is on another scale or basket than the origin's."""
    names, values, breaks = list(panel.names), panel.values, panel.restarts
    if panel.index:
        names.append(INDEX_TARGET)
        values, breaks = np.vstack([values, panel.index.values]), np.vstack([breaks, panel.index.breaks])
    series = pd.Index(names).get_indexer(keys.target)
    references = pd.to_datetime(keys.reference_date).to_numpy().astype("datetime64[D]")
    origin = pd.Index(panel.sundays).get_indexer(references)
    week = origin + keys.horizon.to_numpy(dtype=int)
    found = (series >= 0) & (origin >= 0) & (week < len(panel.weeks))
    series, origin, week = series[found], origin[found], week[found]
    stretch = breaks.cumsum(axis=1)
    actual = np.full(len(keys), np.nan)
    actual[found] = np.where(stretch[series, origin] == stretch[series, week], values[series, week], np.nan)
    return actual
