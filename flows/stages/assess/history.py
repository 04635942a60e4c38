"""What a home holds of one's own network. It is all real or all simulated, and real rows always win."""

from dataclasses import dataclass

import pandas as pd

from flows import FlowError
from flows.runtime.home import Home
from transforms.assessment.groups import READINGS, SCORES
from transforms.assessment.readings import KEY, Readings

ROW = [*KEY, "file", "line", *READINGS]


@dataclass(frozen=True)
class History:
    """The rows that one run works on, each set in order of time."""

    readings: pd.DataFrame
    scored: pd.DataFrame
    simulated: bool
    is_kept: bool  # false for a simulated run in a home that holds real rows
    findings: list[str]


def require_networks(home: Home, readings: Readings) -> None:
    """For a run without scores. Networks trained on simulated ones never judge real readings unasked."""
    simulated = None
    if home.store.newest:
        with home.store.reading() as database:
            simulated = database.value("SELECT any_value(simulated) FROM network_scores")
    if simulated is None or (simulated and not readings.simulated):
        cause = "were trained on SIMULATED scores" if simulated else "have not been trained yet"
        raise FlowError(
            f"The networks in {home.folder} {cause}. Give --scores a file of your readings with your own "
            "scores. Later runs will not need it."
        )


def gather(home: Home, readings: Readings, scored: Readings | None) -> History:
    """Joins the new files to what the home holds, or says why that cannot be done."""
    held_readings, held_scored = _held(home)
    holds_real, holds_simulated = (~held_scored["simulated"]).any(), held_scored["simulated"].any()
    simulated = readings.simulated or bool(scored and scored.simulated)
    is_kept, findings = not (simulated and holds_real), []
    if not is_kept:
        findings.append("This home holds real assessments, so these simulated ones are not stored in it.")
    elif holds_simulated and not simulated:
        findings.append("The simulated assessments and networks were removed from this home.")
    if findings:
        held_readings = held_readings[:0]
    new = readings.rows[ROW].drop_duplicates(KEY)
    if len(held_readings) and held_readings["time"].isna().any() != new["time"].isna().any():
        raise FlowError(
            f"Of {new['file'].iloc[0]} and the readings stored in {home.folder}, one has times and the other "
            "only numbers, so they cannot be put in order. Write `time` as before, or use another --home."
        )
    both = pd.concat([new, held_readings[ROW]], ignore_index=True)
    if replaced := int(both.drop_duplicates(KEY + READINGS).duplicated(KEY).sum()):
        findings.append(f"Stored readings replaced by new ones for the same time: {replaced:,}.")
    learnt_from = (scored.rows if scored else held_scored)[ROW + SCORES]
    return History(_in_order(both.drop_duplicates(KEY)), _in_order(learnt_from), simulated, is_kept, findings)


def _held(home: Home) -> tuple[pd.DataFrame, pd.DataFrame]:
    with home.store.reading() as database:
        readings = database.frame(f"SELECT {', '.join(ROW)} FROM assessments")
        scored = database.frame("FROM network_scores")
    return readings.astype({"number": float}), scored.astype({"number": float})


def _in_order(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values([*KEY, "line"], ignore_index=True)
