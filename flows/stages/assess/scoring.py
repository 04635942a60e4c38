"""The four BPNNs: trained on the user's scores, tested on the latest of them, and kept."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd

from models.assessment import bpnn
from models.forecasters.interface import Weights
from models.nn.weight_files import code_digest, read_weights, write_weights
from transforms.assessment.accuracy import confusion
from transforms.assessment.groups import GROUPS, READINGS, SCORES, Group
from transforms.assessment.matrix import grade, on_users_steps

LEARNT_PERCENT = 70
RANGE_MARGIN = 0.1  # one new reading in 35 passes the extremes of 70 by chance, so only a clear step is named


def kept_networks(scored: pd.DataFrame, folder: Path) -> tuple[Weights, str | None]:
    """The networks for these scored rows, which are in order of time, and a word if they were trained now."""
    figures = scored[READINGS + SCORES].fillna(np.inf).to_numpy(float).tobytes()
    path = folder / f"{hashlib.sha256(figures + code_digest().encode()).hexdigest()[:20]}.safetensors"
    if (networks := read_weights(path)) is not None:
        return networks, None
    damage = f"{path} was damaged. " if path.exists() else ""
    networks = {name: array for group in GROUPS for name, array in _train(group, scored).items()}
    write_weights(networks, path)
    for stale in set(folder.iterdir()) - {path}:
        stale.unlink()
    sizes = ", ".join(str(bpnn.hidden_units(_of(group, networks))) for group in GROUPS)
    return networks, f"{damage}Trained four networks on {len(scored):,} scored rows ({sizes} hidden units)."


def scores_of(networks: Weights, scored: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    scores = {}
    for group in GROUPS:
        predicted = bpnn.predict(_of(group, networks), rows[list(group.readings)].to_numpy(float))
        scores[group.name] = on_users_steps(predicted, scored[group.name].dropna())
    return pd.DataFrame(scores, index=rows.index)


def grade_confusion(networks: Weights, scored: pd.DataFrame) -> pd.DataFrame:
    """The grades and level of the last scored rows, guessed by models that learnt only from earlier ones."""
    actual = grade(scored)
    guesses = {
        model: grade(pd.DataFrame({name: networks[f"{name}/{model}"] for name in SCORES}, scored.index))
        for model in ("bpnn", "linear fit")
    }
    columns = {name: f"{name}_grade" for name in SCORES} | {"level": "level"}
    return pd.concat(
        confusion(target, actual[column], {model: graded[column] for model, graded in guesses.items()})
        for target, column in columns.items()
    )


def notes_on(rows: pd.DataFrame, scored: pd.DataFrame) -> pd.Series:
    """Names each row's readings that are missing, or well outside what was learnt from."""
    readings, low, high = rows[READINGS], scored[READINGS].min(), scored[READINGS].max()
    margin = RANGE_MARGIN * (high - low)
    beyond = readings.lt(low - margin) | readings.gt(high + margin)
    notes = _listed("missing:", readings.isna()) + _listed("beyond the trained range:", beyond)
    return notes.str.rstrip("; ").replace("", np.nan)


def constant_columns(scored: pd.DataFrame) -> list[str]:
    return [name for name in READINGS + SCORES if scored[name].nunique() == 1]


def _listed(title: str, flags: pd.DataFrame) -> pd.Series:
    bits = 1 << np.arange(flags.shape[1])
    codes = pd.Series(flags.to_numpy() @ bits, flags.index)
    texts = {code: f"{title} {', '.join(flags.columns[code & bits > 0])}; " for code in codes.unique()}
    return codes.map(texts | {0: ""}).astype(str)


def _train(group: Group, scored: pd.DataFrame) -> Weights:
    """The network from all rows and, for the test, two models' guesses at the last rows from the first."""
    rows = scored[[*group.readings, group.name]].dropna()
    readings, scores = rows[list(group.readings)].to_numpy(float), rows[group.name].to_numpy(float)
    cut = len(rows) * LEARNT_PERCENT // 100
    guesses = {
        "bpnn": bpnn.predict(bpnn.train(readings[:cut], scores[:cut]), readings[cut:]),
        "linear fit": bpnn.linear_fit(readings[:cut], scores[:cut], readings[cut:]),
    }
    arrays = bpnn.train(readings, scores)
    for model, guess in guesses.items():
        stepped = pd.Series(on_users_steps(guess, rows[group.name][:cut]), rows.index[cut:])
        arrays[model] = stepped.reindex(scored.index).to_numpy()
    return {f"{group.name}/{name}": array for name, array in arrays.items()}


def _of(group: Group, networks: Weights) -> Weights:
    prefix = f"{group.name}/"
    return {name.removeprefix(prefix): array for name, array in networks.items() if name.startswith(prefix)}
