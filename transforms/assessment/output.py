"""The output file of an assessment."""

from collections.abc import Sequence

import pandas as pd

from transforms.assessment.accuracy import RECORD
from transforms.assessment.groups import SCORES
from transforms.assessment.readings import KEY, times_as_text
from transforms.vocabulary import LEVELS

CHANCES = [f"chance_{level}" for level in LEVELS]
_RESULTS = [
    *(column for name in SCORES for column in (name, f"{name}_grade")),
    *("value", "level", "next_level", *CHANCES, "note"),
]
_REASONS = [*RECORD, *(f"{name}_by" for name in SCORES), "drivers", "unknown_groups"]


def output_rows(
    assessed: pd.DataFrame, file_rows: pd.DataFrame | None, derived: Sequence[str]
) -> pd.DataFrame:
    """A row for each of a file's, in its order and with its spelling of the time; or else for every one."""
    if file_rows is None:
        rows = assessed.assign(written=times_as_text(assessed))
    else:
        rows = file_rows[[*KEY, "written"]].merge(assessed, how="left", on=KEY)
    rows = rows.assign(time=rows["written"]).astype({RECORD[0]: "Int64"})
    return rows[["time", *_RESULTS, *derived, *_REASONS]]
