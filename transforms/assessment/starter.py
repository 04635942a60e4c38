"""The rows most worth a user's judgement, as a scored file with its scores left empty."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from transforms.assessment.groups import GROUPS, READINGS
from transforms.assessment.readings import STARTER_HINTS, times_as_text

NEW_ROWS = 30
WORST_ROWS = 5
CANDIDATES = 5000  # the latest, and as many of the worst


def starter_rows(assessed: pd.DataFrame, scored: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """The rows scored so far, since a scored file replaces the last one, and how many new ones follow."""
    columns = [name for name in READINGS if assessed[name].notna().any() or scored[name].notna().any()]
    groups = [group.name for group in GROUPS if set(group.readings) & set(columns)]
    chosen = _most_telling(assessed, scored, columns)
    new = assessed.loc[sorted(chosen)]
    hints = dict(zip(STARTER_HINTS, (new["level"], new["drivers"].fillna(pd.Series(chosen))), strict=True))
    parts = [scored[columns + groups], new[columns].assign(**hints)]
    rows = pd.concat(
        [part.assign(time=times_as_text(of)) for part, of in zip(parts, (scored, new), strict=True)]
    )
    if len(scored) and scored["time"].isna().any() != assessed["time"].isna().any():
        rows["time"] = range(1, len(rows) + 1)  # one file cannot mix times with numbers
    return rows[["time", *columns, *groups, *STARTER_HINTS]], len(new)


def _most_telling(assessed: pd.DataFrame, scored: pd.DataFrame, columns: list[str]) -> dict[int, str]:
    """The worst few, then each time the row farthest from all that are scored or chosen.

    Distance is in ranks as well as in size, so that one spike does not make all ordinary days look alike.
    """
    rows = assessed.loc[assessed.index[-CANDIDATES:].union(assessed["value"].nlargest(CANDIDATES).index)]
    both = pd.concat([rows[columns], scored[columns].tail(CANDIDATES)])
    shares = (both - both.min()) / (both.max() - both.min())
    points = pd.concat([shares, both.rank(pct=True)], axis=1).fillna(0.5).to_numpy(float)
    candidates = points[: len(rows)]
    distances = cdist(candidates, points[len(rows) :]).min(axis=1, initial=np.inf)
    dangers, chosen = rows["value"].fillna(-1).to_numpy(), dict[int, str]()
    while len(chosen) < NEW_ROWS and distances.any():
        wants_worst = len(chosen) < WORST_ROWS
        row = np.argmax(np.where(distances > 0, dangers, -np.inf) if wants_worst else distances)
        chosen[rows.index[row]] = "among the worst so far" if wants_worst else "unlike the other rows"
        distances = np.minimum(distances, cdist(candidates, candidates[[row]])[:, 0])
    return chosen
