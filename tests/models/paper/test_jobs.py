import pickle
from datetime import date

import numpy as np
import pandas as pd
import pytest

from models import ModelError, TooLittleHistory
from models.evaluation.scores import paired_p_value
from models.paper import published
from models.paper.design import design_of
from models.paper.jobs import plan, run, run_plans
from models.paper.recipe import Experiment
from models.paper.results import Results
from transforms.vocabulary import issue_of

QUICK = {"steps": 3, "hidden": 4, "layers": 1}


def situation(first="2012-12-31", last="2022-12-19"):
    weeks = pd.date_range(first, last, freq="7D")
    years, issues = zip(*(issue_of(week.date()) for week in weeks), strict=True)
    values = np.random.default_rng(0).uniform(0.2, 0.8, len(weeks))
    return pd.DataFrame(
        {"week_start": weeks, "year": years, "issue": issues, "sa_paper": values, "paper_coverage": 1.0}
    ).assign(sa=values / 2, is_break=False)


def test_cncerts_data_gives_the_papers_520_weeks_and_years():
    design = design_of(situation("2011-01-03", "2026-06-01"), is_cncert=True)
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
    design = design_of(situation(last=last), is_cncert)
    assert (design.targets, design.is_the_papers) == (targets, False)


@pytest.mark.parametrize("weeks", [0, 3, 200])
def test_too_few_years_are_refused(weeks):
    with pytest.raises(TooLittleHistory, match="needs 4 whole years"):
        design_of(situation().head(weeks), is_cncert=True)


def test_five_folds_learn_from_earlier_years_only_and_share_the_targets_training():
    design = design_of(situation(), is_cncert=True)
    jobs = plan(design, ["maml-bigru"], seeds=2, folds=5)
    assert sorted(year for job in jobs for part, year in job.tests if part == "folds") == list(
        range(2018, 2023)
    )
    assert all(max(job.sources) < year for job in jobs for _, year in job.tests)
    assert len(jobs) == 6
    assert design.fold_years(99) == tuple(range(2015, 2023))


def run_on(frame, **settings):
    (job,) = plan(design_of(frame, True, Experiment(**QUICK | settings)), ["maml-bigru"], 1, 0)
    return run(pickle.loads(pickle.dumps(job))).predictions.set_index("week_start")


def run_here(work, jobs):
    return list(map(work, jobs))


@pytest.mark.parametrize(
    "setting",
    [
        {"window": 8}, {"hidden": 5}, {"layers": 2}, {"dropout": 0}, {"batch": 8}, {"outer_rate": 0.01},
        {"inner_rate": 0.1}, {"inner_steps": 0}, {"inner_steps": 2}, {"order": "first"},
        {"support_share": 0.5}, {"source_years": (2015, 2016, 2017)},
        {"target_years": (2020,)}, {"target": "sa"},
    ],
    ids=str,
)  # fmt: skip
def test_every_setting_changes_the_forecasts(setting):
    assert not run_on(situation(), **setting).predicted.equals(run_on(situation()).predicted)


def test_the_chosen_target_years_and_share_are_those_scored():
    frame = situation()
    scored = run_on(frame, target="sa", target_years=(2019,), support_share=0.5)
    assert scored.actual.tolist() == frame.sa[(frame.year == 2019) & frame.issue.between(27, 52)].tolist()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"source_years": (2019, 2021)}, "would see its future"),
        ({"target_years": (2030,)}, "2030 is no whole year"),
        ({"target_years": (2014,)}, "Two source years"),
        ({"window": 52}, "2013 has no support set"),
    ],
)
def test_a_design_that_cannot_work_is_refused(settings, cause):
    with pytest.raises(ModelError, match=cause):
        run_on(situation(), **settings)


def test_a_model_that_diverges_is_named_and_has_no_score():
    design = design_of(situation(), True, Experiment(**QUICK, inner_rate=10, inner_steps=40))
    results = Results(design, *run_plans([plan(design, ["maml-bp"], 1, 0)], run_here))
    assert results.diverged == ["maml-bp"]
    assert results.means.set_index("model").loc["maml-bp", ["mae", "mape"]].isna().all(axis=None)
    assert results.tests.p_value.isna().all()


def test_a_sweep_over_maml_trains_a_plain_model_once():
    designs = [design_of(situation(), True, Experiment(**QUICK, inner_steps=steps)) for steps in (1, 2)]
    trained = []
    plans = [plan(design, ["bp", "maml-bp"], 1, 0) for design in designs]
    outcomes = run_plans(plans, lambda work, jobs: trained.extend(jobs) or run_here(work, jobs))
    assert [job.learner.name for job in trained] == ["bp", "maml-bp", "maml-bp"]
    assert [len(outcome.predictions) for outcome in outcomes] == [64, 64]


def test_changing_a_week_changes_no_forecast_up_to_it():
    frame, week = situation(), pd.Timestamp(date(2021, 11, 1))
    changed = frame.assign(sa_paper=frame.sa_paper.mask(frame.week_start >= week, 1.0))
    before, after = run_on(frame, steps=None).predicted, run_on(changed, steps=None).predicted
    assert before[:week].equals(after[:week])
    assert (before != after)[week:].iloc[1:].all()


def test_without_validation_the_last_source_year_has_no_part():
    frame = situation()
    changed = frame.assign(sa_paper=frame.sa_paper.mask((frame.year == 2020) & (frame.issue < 48), 1.0))
    assert run_on(frame).equals(run_on(changed))


def test_no_week_is_scored_across_a_change_of_indicators():
    frame = situation()
    frame.loc[frame.week_start >= "2022-11-07", "paper_coverage"] = 0.7
    assert run_on(frame)["2022-10-31":"2022-12-12"].index.strftime("%m-%d").tolist() == ["10-31", "12-12"]


def test_scores_are_means_over_seeds_beside_naive():
    frame = situation()
    design = design_of(frame, True, Experiment(**QUICK))
    results = Results(design, *run_plans([plan(design, ["bp"], 2, 0)], run_here))
    scores, rows = results.means.set_index(["year", "model"]), results.outcome.predictions
    errors = (rows.predicted - rows.actual).abs()
    by_seed = errors.groupby([rows.year, rows.seed]).mean()[2022]
    gains = (errors - (rows.last_value - rows.actual).abs()).groupby(rows.week_start).mean()
    assert results.p_against_naive("all")["bp"] == pytest.approx(paired_p_value(gains.to_numpy(), 1))
    assert scores.loc[(2022, "bp"), ["mae", "mae_seed_sd", "weeks"]].tolist() == pytest.approx(
        [by_seed.mean(), by_seed.std(), 16]
    )
    assert scores.mae[2022, "naive"] == pytest.approx(frame.sa_paper.diff().abs().tail(16).mean())
    assert design.variances(2022) == pytest.approx([frame.sa_paper.tail(n).var(ddof=0) for n in (14, 15, 16)])


@pytest.mark.parametrize("year", published.TARGET_YEARS)
def test_every_row_of_the_papers_tables_implies_its_checksum(year):
    implied = [mse / (1 - r2) for _, mse, _, r2 in published.SCORES[year].values()]
    assert implied == pytest.approx([published.VARIANCES[year]] * 8, rel=0.003)
