from datetime import date, datetime, timedelta

import pandas as pd
import pytest

from transforms.counts.placing import place_reports
from transforms.vocabulary import nth_week


def copy(name, listed, title, period=None, *, days_late=0, address=None, refusal=None):
    """A download four days after its listed week. `period` is an issue, or the first day printed."""
    start = nth_week(*period) if isinstance(period, tuple) else period
    listed_on = nth_week(*listed) + timedelta(days=10)
    return {
        "sha256": name,
        "address": address or f"{name}.pdf",
        "fetched_at": datetime.combine(listed_on, datetime.min.time()) + timedelta(days=days_late),
        "listed_year": listed[0],
        "listed_issue": listed[1],
        "listed_on": listed_on,
        "refusal": refusal,
        "refusal_detail": refusal,
        "year": title[0],
        "issue": title[1],
        "period_start": start,
        "period_end": start and start + timedelta(days=6),
    }


def place(*copies):
    placed, checks = place_reports(pd.DataFrame(copies))
    return dict(zip(placed.sha256, placed.week_start.dt.date, strict=True)), list(checks.check_name)


TWELVE, THIRTEEN = (2026, 12), (2026, 13)
SOUND = copy("sound", TWELVE, TWELVE, TWELVE)


@pytest.mark.parametrize("period", [None, date(2027, 12, 21), (2027, 52)])
def test_a_slip_in_the_titles_year_does_not_move_the_week(period):
    slipped = copy("slipped", (2026, 52), (2027, 52), period)
    assert place(slipped) == ({"slipped": date(2026, 12, 21)}, ["listed_as_other_issue"])


def test_last_years_title_gives_way_to_the_list_and_the_period():
    old = copy("old", (2025, 52), (2025, 52), (2025, 52))
    weeks, _ = place(old, copy("slipped", (2026, 52), (2025, 52), date(2025, 12, 21)))
    assert weeks == {"old": date(2025, 12, 22), "slipped": date(2026, 12, 21)}


@pytest.mark.parametrize(("days_late", "checks"), [(-4, ["week_in_future"]), (-3, [])])
def test_a_week_cannot_end_after_its_download(days_late, checks):
    assert place(copy("early", TWELVE, TWELVE, TWELVE, days_late=days_late))[1] == checks


@pytest.mark.parametrize("own_period", [TWELVE, None])
@pytest.mark.parametrize(("title", "period"), [(TWELVE, TWELVE), (TWELVE, None)])
def test_new_figures_under_last_weeks_heading_overwrite_nothing(own_period, title, period):
    found = place(copy("sound", TWELVE, TWELVE, own_period), copy("stale", THIRTEEN, title, period))
    assert found == ({"sound": nth_week(*TWELVE)}, ["week_taken"])


@pytest.mark.parametrize("address", ["wrong.pdf", "another.pdf"])
@pytest.mark.parametrize(
    "mistake",
    [
        {"title": TWELVE, "period": TWELVE},
        {"title": THIRTEEN, "period": TWELVE},
        {"title": (2027, 13)},
        {"title": THIRTEEN, "period": THIRTEEN},
        {"title": THIRTEEN, "refusal": "no_text_layer"},
    ],
)
def test_a_mended_copy_leaves_no_trace_of_the_mistake(mistake, address):
    mended = copy("mended", THIRTEEN, THIRTEEN, THIRTEEN, days_late=2, address=address)
    assert place(SOUND, copy("wrong", THIRTEEN, **mistake), mended) == place(SOUND, mended)


def test_a_mended_row_of_the_list_leaves_no_trace():
    mislisted = SOUND | {"listed_year": 2027, "fetched_at": SOUND["fetched_at"] - timedelta(days=1)}
    assert place(mislisted, SOUND) == place(SOUND)


@pytest.mark.parametrize("mistake", [{"title": TWELVE, "refusal": "damaged"}, {"title": (2026, 11)}])
def test_a_sound_copy_outlasts_a_bad_replacement(mistake):
    weeks, _ = place(SOUND, copy("bad", TWELVE, **mistake, days_late=1, address="sound.pdf"))
    assert weeks["sound"] == nth_week(*TWELVE)
