"""The rules as a Great Expectations suite."""

import os
from collections.abc import Sequence

import pandas as pd

from transforms.counts.rules import Rule

os.environ["GX_ANALYTICS_ENABLED"] = "false"  # read as the library loads

import great_expectations as gx
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.expectations import ExpectColumnValuesToBeBetween


def validate(rows: pd.DataFrame, rules: Sequence[Rule]) -> dict[Rule, list[int]]:
    """The positions of the rows that fail each rule."""
    # A rule passes wherever its column is null, and each expectation has a fixed cost.
    measures = (
        rows[[rule.column for rule in rules]].astype(float).reset_index(drop=True).dropna(axis=1, how="all")
    )
    if measures.empty:
        return {rule: [] for rule in rules}
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    suite = gx.ExpectationSuite(
        name="weekly counts",
        expectations=[
            # A check that breaks must stop the run, and not pass for one that found nothing.
            ExpectColumnValuesToBeBetween(
                column=rule.column, min_value=rule.least, meta={"code": rule.code}, catch_exceptions=False
            )
            for rule in rules
            if rule.column in measures
        ],
    )
    batch = context.data_sources.add_pandas("sitcast").read_dataframe(measures)
    outcome = batch.validate(suite, result_format={"result_format": "COMPLETE"})
    failed: dict[str, list[int]] = {
        result.expectation_config.meta["code"]: []
        if result.success
        else result.result["unexpected_index_list"]
        for result in outcome.results
        if result.expectation_config and result.expectation_config.meta
    }
    return {rule: failed[rule.code] if rule.column in measures else [] for rule in rules}
