"""One table of every score of a frame of forecasts, beside naive's."""

import numpy as np
import pandas as pd

from models.evaluation.scores import (
    Groups,
    Integers,
    grouped_p_values,
    grouped_point_errors,
    interval_scores,
    level_scores,
    ratio,
)
from models.forecasters.interface import Flags, Floats, Panel
from transforms.vocabulary import BANDS, LEVELS

BASELINE = "naive"
GROUP = ["model_id", "target", "is_total", "horizon"]
MEDIAN = list(BANDS).index("median")


def score(forecasts: pd.DataFrame, panel: Panel) -> pd.DataFrame:
    """A row per model, target, horizon and metric, for weeks and for totals, with the weeks behind it.

    Where naive forecast the same target and horizon, a model is scored on the weeks that both did. Of a
    forecast given twice, the later row counts. Metrics that are undefined on those weeks are left out.
    """
    targets = pd.Index([*panel.names, *panel.indices]).get_indexer(forecasts.target)
    references = forecasts.reference_date.to_numpy("datetime64[D]")
    origins = pd.Index(panel.sundays.astype(np.int64)).get_indexer(references.astype(np.int64))
    horizons, is_total = forecasts.horizon.to_numpy(np.int64), forecasts.is_total.to_numpy(bool)
    actual = _outcomes(panel, targets, origins, horizons, is_total)
    quantiles = forecasts[list(BANDS)].to_numpy(float)
    usable = np.flatnonzero(~np.isnan(actual + quantiles.sum(axis=1)))
    if not len(usable):
        return forecasts[GROUP][:0].assign(metric="", value=np.nan, weeks=0)

    questions = (targets * 2 + is_total) * (horizons.max() + 1) + horizons
    rows, naive_rows, groups = _paired(forecasts.model_id, questions, origins, usable)
    first, is_index = rows[groups.starts], targets >= len(panel.names)
    wis = interval_scores(*(_on_scoring_scale(each, is_index) for each in (actual, quantiles)))
    errors = np.abs(actual - quantiles[:, MEDIAN])
    found = {"wis": groups.mean(wis[rows])} | grouped_point_errors(
        actual[rows], quantiles[rows, MEDIAN], groups
    )
    for width in (80, 95):
        inside = (forecasts[f"low_{width}"] <= actual) & (actual <= forecasts[f"high_{width}"])
        found[f"coverage_{width}"] = groups.mean(inside.to_numpy()[rows])
    for name, by_row in _level_scores(forecasts, actual, is_index).items():
        found[name] = groups.mean(by_row[rows])
    has_rival = (naive_rows >= 0) & (naive_rows != rows)
    for name, losses in (("wis", wis), ("mae", errors)):
        theirs = np.where(has_rival, losses[naive_rows], np.nan)
        found[f"naive_{name}"] = groups.mean(theirs)
        found[f"{name}_skill"] = 1 - ratio(found[name], found[f"naive_{name}"])
        p_values = grouped_p_values(losses[rows] - theirs, horizons[first], groups)
        found[f"{name}_p_value"] = np.where(has_rival[groups.starts], p_values, np.nan)

    values = np.array(list(found.values()))
    metric, group = np.nonzero(np.isfinite(values))
    table = forecasts[GROUP].iloc[first[group]].reset_index(drop=True)
    names = pd.array(list(found), "str")[metric]
    return table.assign(metric=names, value=values[metric, group], weeks=groups.sizes[group])


def on_shared_weeks(forecasts: pd.DataFrame) -> pd.DataFrame:
    """Of each target and horizon, the origins from which every model that forecasts it did so."""
    rivals = forecasts.groupby(GROUP[1:]).model_id.transform("nunique")
    return forecasts[
        forecasts.groupby([*GROUP[1:], "reference_date"]).model_id.transform("nunique") == rivals
    ]


def _outcomes(
    panel: Panel, targets: Integers, origins: Integers, horizons: Integers, is_total: Flags
) -> Floats:
    """What came; NaN where that is unknown, or is on another scale or basket than the origin's."""
    indices = panel.indices.values()
    values = np.vstack([panel.values, *(index.values for index in indices)])
    eras = np.vstack([panel.restarts, *(index.breaks for index in indices)]).cumsum(axis=1)
    sums, unknown = np.nancumsum(values, axis=1), np.isnan(values).cumsum(axis=1)
    found = (targets >= 0) & (origins >= 0) & (origins + horizons < len(panel.weeks))
    start, end = ((targets[found], weeks[found]) for weeks in (origins, origins + horizons))
    totals = np.where(unknown[start] == unknown[end], sums[end] - sums[start], np.nan)
    actual = np.full(len(targets), np.nan)
    actual[found] = np.where(eras[start] == eras[end], np.where(is_total[found], totals, values[end]), np.nan)
    return actual


def _paired(
    model_ids: pd.Series, questions: Integers, origins: Integers, usable: Integers
) -> tuple[Integers, Integers, Groups]:
    """The rows to score, by model, question and date; naive's row for each, or -1; and their groups."""
    models, names = pd.factorize(model_ids, sort=True)
    group = models * (questions.max() + 1) + questions
    usable = usable[::-1]  # the first of equal keys is kept
    rows = usable[np.unique((group * (origins.max() + 1) + origins)[usable], return_index=True)[1]]
    cases = (questions * (origins.max() + 1) + origins)[rows]
    is_naive = models[rows] == names.get_indexer([BASELINE])[0]
    naive_rows = np.append(rows[is_naive], -1)[pd.Index(cases[is_naive]).get_indexer(cases)]
    is_paired = naive_rows >= 0
    kept = is_paired | ~np.isin(group[rows], group[rows[is_paired]], kind="table")
    return rows[kept], naive_rows[kept], Groups(np.unique(group[rows[kept]], return_counts=True)[1])


def _on_scoring_scale(values: Floats, is_index: Flags) -> Floats:
    """Counts are scored as log(1 + count), and an index as it is."""
    scaled = np.log1p(values)
    scaled[is_index] = values[is_index]
    return scaled


def _level_scores(forecasts: pd.DataFrame, actual: Floats, is_index: Flags) -> dict[str, Floats]:
    """By row, and NaN for a series."""
    of_indices = forecasts[is_index]
    chances = of_indices[[f"chance_{level}" for level in LEVELS]].to_numpy(float)
    by_row = {}
    for name, values in level_scores(actual[is_index], of_indices["median"].to_numpy(), chances).items():
        by_row[name] = np.full(len(actual), np.nan)
        by_row[name][is_index] = values
    return by_row
