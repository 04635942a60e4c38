from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flows.stages.read import facts_frame, reports_frame
from scrapers.archive import ArchivedReport
from scrapers.cncert.facts import Fact, Reading, Refusal
from transforms.counts import judging
from transforms.counts.corrections import apply_corrections
from transforms.counts.judging import Claims
from transforms.counts.placing import week_of
from transforms.counts.rules import CLAIM_RULES, compare_directly
from transforms.counts.suite import validate

START = datetime(2020, 6, 1)


def count(indicator, value, precision=1, witness="prose"):
    return Fact(indicator, "count", value, precision, witness, 1, f"{indicator} {value}")


def change(indicator, value):
    return Fact(indicator, "change", value, 0.1, "prose", 2, f"{indicator} {value}%")


def report(*facts, issue=12, start=None, rating=None):
    return Reading(2016, issue, start, start and start + timedelta(days=6), rating, None, None, facts, False)


def judge(*readings, together=False):
    """Each reading arrives in a run of its own or, `together`, all in one folder."""
    by_sha = {f"sha{n}": reading for n, reading in enumerate(readings)}
    files = [
        ArchivedReport(f"file:{sha}", sha, START.replace(tzinfo=UTC), None, None, None) for sha in by_sha
    ]
    reports = reports_frame(
        files, by_sha, lambda file: START + timedelta(0 if together else files.index(file))
    )
    return judge_claims(reports, facts_frame(by_sha))


def judge_claims(reports, facts, cells=()):
    cells = pd.DataFrame(cells, columns=["week_start", "indicator", "value", "change_pct"])
    cells = cells.astype({"week_start": "datetime64[us]", "value": float, "change_pct": float})
    cells = cells.assign(
        source_name="past.csv", address="past.csv", sha256="f", page=2, matched_text="", reason=None
    )
    claims = Claims(reports, facts, cells, pd.DataFrame(columns=["week_start", "rating"]))
    return judging.judge(claims, None, date(2020, 5, 25), compare_directly)


def figures(judgement):
    return judgement.counts.set_index("indicator")


@pytest.mark.parametrize(
    ("facts", "indicator", "reason"),
    [
        (
            [count("defaced_sites", 4988), count("defaced_sites", 4989, witness="panel")],
            "defaced_sites",
            "counts_disagree",
        ),
        (
            [count("infected_hosts", 578e3, 1000), count("infected_hosts", 579e3, 1000)],
            "infected_hosts",
            "counts_disagree",
        ),
        ([count("defaced_sites", 80), count("defaced_gov_sites", 81)], "defaced_sites", "below_sub_count"),
        (
            [
                count("infected_hosts", 578e3, 1000),
                count("trojan_hosts", 347e3, 1000),
                count("conficker_hosts", 229e3, 1000),
            ],
            "infected_hosts",
            "parts_do_not_sum",
        ),
    ],
)
def test_a_contradiction_refuses_that_count_and_no_other(facts, indicator, reason):
    judged = judge(report(*facts, count("phishing_pages", 113)))
    bad = figures(judged).loc[indicator]
    assert np.isnan(bad.value) and (bad.status, bad.reason) == ("refused", reason)
    assert figures(judged).value["phishing_pages"] == 113
    [check] = judged.checks.itertuples()
    assert (check.check_name, check.severity, check.sha256) == (reason, "refused", "sha0")
    assert f"{facts[1].value:.0f}" in check.observed.replace(",", "")


def test_figures_that_agree_within_rounding_give_the_most_exact():
    hosts = [count("infected_hosts", 58e4, 1e4), count("infected_hosts", 578_321, witness="panel")]
    parts = [count("trojan_hosts", 347e3, 1000), count("conficker_hosts", 232e3, 1000)]
    judged = judge(report(*hosts, *parts, count("defaced_sites", 80), count("defaced_gov_sites", 80)))
    assert judged.checks.empty
    assert figures(judged).value[["infected_hosts", "defaced_sites"]].tolist() == [578_321, 80]


def test_a_mislabelled_sub_count_does_not_cost_the_total():
    judged = judge(
        report(count("defaced_sites", 90), count("defaced_gov_sites", 20), count("defaced_gov_sites", 130))
    )
    assert figures(judged).value["defaced_sites"] == 90
    assert judged.checks.indicator.tolist() == ["defaced_gov_sites"]


def test_every_unknown_has_a_reason_and_zero_is_a_count():
    counts = figures(judge(report(count("defaced_sites", 0), change("phishing_pages", -16.4))))
    assert counts.loc["defaced_sites", ["value", "status"]].tolist() == [0, "reported"]
    assert counts.loc["phishing_pages", ["change_pct", "reason", "page"]].tolist() == [
        -16.4,
        "percentage_only",
        2,
    ]
    assert counts.loc["infected_hosts", ["status", "reason"]].tolist() == ["missing", "not_printed"]


def test_a_huge_jump_stands_and_a_wrong_percentage_only_warns():
    before = report(count("backdoored_sites", 1016), count("phishing_pages", 13861), issue=11)
    after = report(
        count("backdoored_sites", 4569),
        change("backdoored_sites", 349.7),
        count("phishing_pages", 86),
        change("phishing_pages", 5),
    )
    judged = judge(before, after)
    assert judged.counts.value.dropna().tolist() == [1016, 13861, 4569, 86]
    assert judged.checks[["indicator", "severity"]].to_numpy().tolist() == [["phishing_pages", "warning"]]


def test_percentages_that_disagree_cost_the_percentage_only():
    counts = figures(
        judge(report(count("defaced_sites", 7), change("defaced_sites", 3), change("defaced_sites", -3)))
    )
    assert counts.value["defaced_sites"] == 7 and np.isnan(counts.change_pct["defaced_sites"])


def test_a_later_report_revises_only_what_it_prints():
    counts = figures(
        judge(
            report(count("defaced_sites", 1), count("phishing_pages", 2)), report(count("defaced_sites", 3))
        )
    )
    assert counts.loc[["defaced_sites", "phishing_pages"], ["value", "sha256"]].to_numpy().tolist() == [
        [3, "sha1"],
        [2, "sha0"],
    ]


def test_saved_files_that_disagree_settle_nothing():
    one, other = (report(count("defaced_sites", n), count("phishing_pages", 2)) for n in (1, 3))
    counts = figures(judge(one, other, together=True))
    assert counts.reason["defaced_sites"] == "reports_disagree" and counts.value["phishing_pages"] == 2


def test_the_printed_period_wins_and_the_disagreement_is_recorded():
    judged = judge(report(count("defaced_sites", 1), start=date(2016, 3, 21), rating="良"))
    assert judged.ratings.to_dict() == {pd.Timestamp("2016-03-21"): "良"}
    assert judged.checks.check_name.tolist() == ["period_off_calendar"]


def test_a_period_left_over_from_last_week_overwrites_nothing():
    monday = date(2016, 3, 14)
    judged = judge(
        report(count("defaced_sites", 1), start=monday),
        report(count("defaced_sites", 2), issue=13, start=monday),
    )
    assert judged.counts.value.dropna().tolist() == [1]
    assert judged.checks.check_name.tolist() == ["week_taken"]


def test_in_a_year_numbered_off_the_calendar_a_title_alone_unseats_no_printed_period():
    printed = report(count("defaced_sites", 1), start=date(2016, 3, 21))
    judged = judge(printed, report(count("defaced_sites", 2), issue=13))
    assert judged.counts.value.dropna().tolist() == [1]
    assert judged.checks.check_name.tolist() == ["period_off_calendar", "week_taken"]


@pytest.mark.parametrize(("start", "end"), [((3, 14), (3, 29)), ((2, 14), (3, 20)), ((3, 13), (3, 19))])
def test_a_slip_in_the_period_does_not_move_the_week(start, end):
    assert week_of(2016, 12, date(2016, *start), date(2016, *end)) == date(2016, 3, 14)


def test_only_unreadable_reports_give_checks_and_no_counts():
    judged = judge(Refusal("no_text_layer", "It is a scan"))
    assert judged.counts.empty and judged.checks.check_name.tolist() == ["no_text_layer"]


def test_corrections_set_add_and_withdraw():
    counts = judge(
        report(count("defaced_sites", 1), count("phishing_pages", 2), count("infected_hosts", 9))
    ).counts
    lines = pd.DataFrame(
        {
            "week_start": pd.to_datetime(["2016-03-14"] * 3 + ["2016-03-21"]),
            "indicator": ["defaced_sites", "phishing_pages", "infected_hosts", "defaced_sites"],
            "value": [5, np.nan, np.nan, np.nan],
            "change_pct": [np.nan, np.nan, 4.0, 20.0],
        }
    ).assign(reason="erratum", address="corrections.csv", sha256=None, page=None, matched_text=None)
    corrected = (
        apply_corrections(counts, lines)
        .query("status == 'corrected'")
        .sort_values(["week_start", "indicator"])
    )
    assert corrected[["indicator", "value", "change_pct", "address"]].fillna(-1).to_numpy().tolist() == [
        ["defaced_sites", 5, -1, "corrections.csv"],
        ["infected_hosts", 9, 4, "file:sha0"],
        ["phishing_pages", -1, -1, "corrections.csv"],
        ["defaced_sites", -1, 20, "corrections.csv"],
    ]


@given(st.integers(0, 1000))
@settings(max_examples=5)
def test_the_suite_finds_every_failure_however_many(seed):
    cells = np.random.default_rng(seed).choice([np.nan, -200, -1, 0, 1e-6, 5], (2000, len(CLAIM_RULES)))
    rows = pd.DataFrame(cells, columns=[rule.column for rule in CLAIM_RULES])
    failures = validate(rows, CLAIM_RULES)
    assert failures == compare_directly(rows, CLAIM_RULES)
    assert min(map(len, failures.values())) > 200
