"""How often `assess`'s Elman network names the next level of real weekly series, beside its baselines.

Each series is taken as an index of its own, a share of its 52-week peak. So is its 4-week total, which is as
persistent as a monitored network, and the five series that stand in for CNCERT's make one more.
"""

from pathlib import Path

import pandas as pd

from flows.stages.assess.outlook import next_levels
from flows.stages.panels import panel_of
from transforms.assessment.accuracy import accuracy_of
from transforms.tables.index_file import read_index
from transforms.vocabulary import LEVELS, level_number

EXAMPLES = Path(__file__).parents[1] / "examples"
WEEKS = 320  # the last; the first 19 of them only train


def record_of(values):
    levels = pd.Series(LEVELS, dtype=str)[level_number(values)].reset_index(drop=True)
    _, record = next_levels(pd.DataFrame({"value": values, "level": levels, "unknown_groups": None}))
    return {"autocorrelation": pd.Series(values).autocorr()} | accuracy_of(record).accuracy[
        "next_level"
    ].to_dict()


def index_values(counts, weights):
    values = panel_of(counts, {"sa": weights}).indices["sa"].values
    return pd.Series(values).dropna().to_numpy()[-WEEKS:]


def main():
    counts = pd.read_csv(EXAMPLES / "weekly_series.csv", parse_dates=["week_start"]).rename(
        columns={"series": "indicator"}
    )
    totals = counts.assign(
        value=counts.groupby("indicator").value.transform(lambda own: own.rolling(4).sum())
    ).dropna()
    rows = {
        ("five series", "weeks"): record_of(
            index_values(counts, read_index(EXAMPLES / "analogue_index.toml")[1])
        )
    }
    for kind, frame in (("weeks", counts), ("4-week totals", totals)):
        for name, own in frame.groupby("indicator"):
            rows[name, kind] = record_of(index_values(own, {name: 1.0}))
    table = pd.DataFrame(rows).T
    print(table.round(3).to_string(), table[1:].groupby(level=1).mean().round(3).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
