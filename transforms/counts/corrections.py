"""The lines of a home's corrections file, which outrank every source."""

from collections.abc import Collection, Mapping
from datetime import date
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from transforms import InputError
from transforms.counts.judged import EVIDENCE, KEY, is_among
from transforms.tables.corrections import read_corrections
from transforms.tables.keys import did_you_mean

SOURCE_NAME = "corrections"


class Corrections(NamedTuple):
    lines: pd.DataFrame
    idle: tuple[str, ...]  # series that the file names, but no source gives any more


def corrections_in(
    file: Path, given: Collection[str], gone: Collection[str], renames: Mapping[str, str], last_week: date
) -> Corrections:
    """A line for a series that is `gone` waits, so that it never stands in the way of an undo."""
    lines = read_corrections(file)
    lines = lines.assign(
        indicator=lines.indicator.map(lambda name: renames.get(name, name)), address=file.name
    )
    for line, is_repeat in zip(lines.itertuples(), lines.duplicated(KEY), strict=True):
        place = f"{file}, line {line.row}"
        if given and line.indicator not in given and line.indicator not in gone:
            raise InputError(
                f"{place}: {line.indicator} is not a series.{did_you_mean(line.indicator, given)}"
            )
        if line.week_start.date() > last_week:
            raise InputError(f"{place}: the week of {line.week_start:%Y-%m-%d} has not ended.")
        if is_repeat:
            raise InputError(
                f"{place}: that week of {line.indicator} is corrected under two names. Keep one."
            )
    is_used = lines.indicator.isin(given)
    return Corrections(lines[is_used], tuple(lines.indicator[~is_used].unique()))


def apply_corrections(counts: pd.DataFrame, corrections: pd.DataFrame) -> pd.DataFrame:
    """A line sets a count, a percentage or both; one that gives neither makes both unknown."""
    lines = corrections.reset_index(drop=True).assign(source_name=SOURCE_NAME)
    is_replaced = is_among(counts, lines)
    old = lines[KEY].merge(counts[is_replaced], how="left", on=KEY)
    gives_any = lines.value.notna() | lines.change_pct.notna()
    corrected = lines.assign(
        value=lines.value.fillna(old.value.where(gives_any)),
        change_pct=lines.change_pct.fillna(old.change_pct.where(gives_any)),
        status="corrected",
    ).reindex(columns=counts.columns)
    # A count that only gains its percentage still comes from its report.
    from_report = lines.value.isna() & corrected.value.notna()
    corrected[EVIDENCE] = corrected[EVIDENCE].astype(object).mask(from_report, old[EVIDENCE].astype(object))
    texts = dict.fromkeys(counts.select_dtypes("str"), "str")
    return pd.concat([counts[~is_replaced], corrected.astype(texts | {"page": float})], ignore_index=True)
