import pickle
from datetime import date

import numpy as np
import pandas as pd
import pytest

from models import TooLittleHistory
from models.paper import experiment, published
from models.paper.learner import Learner
from transforms.vocabulary import issue_of

QUICK = Learner("maml-bigru", steps=3, hidden=4)


def situation(first="2012-12-31", last="2022-12-19"):
    weeks = pd.date_range(first, last, freq="7D")
    years, issues = zip(*(issue_of(week.date()) for week in weeks), strict=True)
    values = np.random.default_rng(0).uniform(0.2, 0.8, len(weeks))
    return pd.DataFrame(
        {"week_start": weeks, "year": years, "issue": issues, "sa_paper": values, "paper_coverage": 1.0}
    )


def test_cncerts_data_gives_the_papers_520_weeks_and_years():
    design = experiment.design_of(situation("2011-01-03", "2026-06-01"), is_cncert=True)
    assert (len(design.weeks), design.sources, design.targets) == (
        520,
        tuple(range(2013, 2021)),
        (2021, 2022),
    )
    assert design.is_the_papers


@pytest.mark.parametrize(
    ("is_cncert", "last", "targets"),
    [(False, "2026-06-01", (2024, 2025)), (True, "2022-12-12", (2020, 2021))],
)
def test_otherwise_the_last_two_whole_years_are_the_targets(is_cncert, last, targets):
    design = experiment.design_of(situation(last=last), is_cncert)
    assert (design.targets, design.is_the_papers) == (targets, False)


@pytest.mark.parametrize("weeks", [0, 3, 200])
def test_too_few_years_are_refused(weeks):
    with pytest.raises(TooLittleHistory, match="needs 4 whole years"):
        experiment.design_of(situation().head(weeks), is_cncert=True)


def test_five_folds_learn_from_earlier_years_only_and_share_the_targets_training():
    design = experiment.design_of(situation(), is_cncert=True)
    jobs = experiment.plan(design, [QUICK, Learner("maml-bigru", seed=1)], folds=5)
    assert sorted(year for job in jobs for part, year in job.tests if part == "folds") == list(
        range(2018, 2023)
    )
    assert all(max(job.sources) < year for job in jobs for _, year in job.tests)
    assert len(jobs) == 6
    assert design.fold_years(99) == tuple(range(2015, 2023))


def run_on(frame, validates=True):
    (job,) = experiment.plan(experiment.design_of(frame, True), [QUICK], 0, validates)
    return experiment.run(pickle.loads(pickle.dumps(job))).set_index("week_start")


def test_changing_a_week_changes_no_forecast_up_to_it():
    frame, week = situation(), pd.Timestamp(date(2021, 11, 1))
    changed = frame.assign(sa_paper=frame.sa_paper.mask(frame.week_start >= week, 1.0))
    before, after = run_on(frame).forecast, run_on(changed).forecast
    assert before[:week].equals(after[:week])
    assert (before != after)[week:].iloc[1:].all()


def test_without_validation_the_last_source_year_has_no_part():
    frame = situation()
    changed = frame.assign(sa_paper=frame.sa_paper.mask((frame.year == 2020) & (frame.issue < 48), 1.0))
    assert run_on(frame, validates=False).equals(run_on(changed, validates=False))


def test_no_week_is_scored_across_a_change_of_indicators():
    frame = situation()
    frame.loc[frame.week_start >= "2022-11-07", "paper_coverage"] = 0.7
    assert run_on(frame)["2022-10-31":"2022-12-12"].index.strftime("%m-%d").tolist() == ["10-31", "12-12"]


def test_scores_are_means_over_seeds_beside_naive():
    frame = situation()
    design = experiment.design_of(frame, True)
    jobs = experiment.plan(design, [Learner("bp", seed, steps=2, hidden=4) for seed in (0, 1)], 0)
    forecasts = pd.concat(map(experiment.run, jobs))
    scores = experiment.score(forecasts).set_index(["year", "model_id"])
    by_seed = (
        (forecasts.forecast - forecasts.outcome).abs().groupby([forecasts.year, forecasts.seed]).mean()[2022]
    )
    assert scores.loc[(2022, "bp"), ["mae", "mae_seed_sd", "weeks"]].tolist() == pytest.approx(
        [by_seed.mean(), by_seed.std(), 16]
    )
    assert scores.mae[2022, "naive"] == pytest.approx(frame.sa_paper.diff().abs().tail(16).mean())
    assert design.variances(2022) == pytest.approx([frame.sa_paper.tail(n).var(ddof=0) for n in (14, 15, 16)])


@pytest.mark.parametrize("year", published.TARGET_YEARS)
def test_every_row_of_the_papers_tables_implies_its_checksum(year):
    implied = [mse / (1 - r2) for _, mse, _, r2 in published.SCORES[year].values()]
    assert implied == pytest.approx([published.VARIANCES[year]] * 8, rel=0.003)
