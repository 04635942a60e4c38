"""How often Elman names next week's level of a real index, beside its baselines.

python -m benchmarks.elman_levels SERIES.csv INDEX.toml --from 2018-01-01 --to 2022-12-25
"""

import argparse
from datetime import date

import numpy as np
import pandas as pd

from flows.stages.panels import panel_of
from models.evaluation.backtest import plan
from models.forecasters.elman import ElmanForecaster
from transforms.assessment.accuracy import accuracy_of, confusion, likeliest, simple_guesses
from transforms.index.situation import level_of
from transforms.tables.counts import read_counts
from transforms.tables.index_file import read_index
from transforms.vocabulary import LEVELS


def guesses_of(model, panel, first, last):
    """The likeliest level a week after each origin, as the weekly flow would have had it."""
    chances = np.full((len(panel.weeks), len(LEVELS)), np.nan)
    for job in plan(model, panel, first, last):
        weights = model.train(panel.head(model.source_weeks(panel.head(job.origins[0]))))
        for weeks in job.origins:
            chances[weeks - 1] = model.predict(weights, panel.head(weeks)).level_chances[0]
    return likeliest(chances, pd.RangeIndex(len(chances)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("series")
    parser.add_argument("index")
    parser.add_argument("--from", dest="first", type=date.fromisoformat, default=date(2018, 1, 1))
    parser.add_argument("--to", dest="last", type=date.fromisoformat, default=date(2022, 12, 25))
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    panel = panel_of(read_counts(given.series).counts, read_index(given.index)[1])
    levels = pd.Series(level_of(panel.index.values), dtype=str)
    actual = levels.mask(panel.index.breaks).shift(-1)  # nothing is scored across a change of basket
    guesses = {
        f"{model.name}, seed {seed}": guesses_of(model, panel, given.first, given.last)
        for double_feedback in (True, False)
        for seed in range(given.seeds)
        for model in [ElmanForecaster(seed, double_feedback=double_feedback)]
    }
    record = confusion("next_level", actual, guesses | simple_guesses(levels))
    print(accuracy_of(record).to_string(float_format="{:.1%}".format), end="\n\n")
    ours = record[record["model"] == "elman, seed 0"]
    matrix = ours.pivot_table("cases", "actual", "predicted", aggfunc="sum", fill_value=0)
    print(matrix.reindex(index=LEVELS, columns=LEVELS, fill_value=0))


if __name__ == "__main__":
    main()
