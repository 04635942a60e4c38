"""Tries each group's BPNN against the rule, on scored rows that it has not seen."""

from functools import partial

import pandas as pd

from flows.events.assess import BpnnsReady, BpnnTried, TooFewScores
from flows.runtime.run import Run
from models.assessment import bpnn
from models.assessment.kept_bpnns import TESTED, kept_bpnns
from transforms.assessment.accuracy import CONFUSION_COLUMNS
from transforms.assessment.grading import Bpnn
from transforms.assessment.groups import GROUPS
from transforms.assessment.history import History
from transforms.assessment.matrix import on_users_steps
from transforms.assessment.rule import rule_scores
from transforms.assessment.takeover import (
    MIN_SCORED_ROWS,
    constant_columns,
    examples_of,
    grade_confusion,
    trial_of,
)


def winning_bpnns(run: Run, history: History, dangers: pd.DataFrame) -> tuple[dict[str, Bpnn], pd.DataFrame]:
    """Those that beat the rule, and the record of all. `dangers` is the rule's view of the scored rows."""
    scored, examples = history.scored, {}
    for group in GROUPS:
        readings, scores = examples_of(group, scored)
        if len(scores) >= MIN_SCORED_ROWS:
            examples[group] = readings, scores
        elif scored[group.name].notna().any():
            run.record(TooFewScores(group.name, len(scores), MIN_SCORED_ROWS))
    if not examples:
        return {}, pd.DataFrame(columns=CONFUSION_COLUMNS)
    kept = kept_bpnns(
        {
            group.name: (readings.to_numpy(float), scores.to_numpy(float))
            for group, (readings, scores) in examples.items()
        },
        run.home.checkpoints / ("bpnn-simulated" if history.simulated else "bpnn"),
    )
    sizes, constant = tuple(map(bpnn.hidden_units, kept.weights.values())), tuple(constant_columns(scored))
    run.record(
        BpnnsReady(len(scored), scored["file"].iloc[0], sizes, kept.were_trained, kept.damaged, constant)
    )
    winners = {}
    guesses: dict[str, dict[str, pd.Series]] = {model: {} for model in ("bpnn", "rule", "linear fit")}
    for group, (readings, scores) in examples.items():
        weights = kept.weights[group.name]
        cut = len(scores) - len(weights["bpnn"])
        for model in TESTED:
            guesses[model][group.name] = pd.Series(
                on_users_steps(weights[model], scores[:cut]), scores.index[cut:]
            )
        guesses["rule"][group.name] = rule = rule_scores(group, dangers)
        trial = trial_of(group, scores, guesses["bpnn"][group.name], rule)
        run.record(BpnnTried(group.name, int(scored[group.name].count()) - len(scores), *trial))
        if trial.is_won:
            winners[group.name] = Bpnn(readings, scores, partial(bpnn.predict, weights))
    return winners, grade_confusion(scored, {model: pd.DataFrame(own) for model, own in guesses.items()})
