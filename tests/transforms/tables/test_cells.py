"""The rules of known weeks and of overlap. Days are counted from a Monday, day 0."""

from datetime import date, datetime, time, timedelta

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from transforms.tables.cells import Delivery, weekly_cells
from transforms.tables.tally import Tally


def day(number):
    return date(2024, 1, 1) + timedelta(number)


def at(number):
    return datetime.combine(day(number), time(10))


@pytest.fixture(scope="module")
def events(tally_of):
    def events(days, labels=None, **keys):
        rows = "".join(f"{day(n)},{label}\n" for n, label in zip(days, labels or days, strict=True))
        return tally_of("time,label\n" + rows, rows="events", **keys)

    return events


@pytest.fixture(scope="module")
def table(tally_of):
    def table(counts, header="date,t", **keys):
        return tally_of(header + "\n" + "".join(f"{day(n)},{count}\n" for n, count in counts.items()), **keys)

    return table


def cells_of(*tallies, received=500, fetched=False, **options):
    return weekly_cells(
        [Delivery(key, tally, at(received), fetched) for key, tally in enumerate(tallies)], **options
    )


def weeks(*tallies, series="t", **options):
    """Each week's count, or the reason why it has none."""
    cells = cells_of(*tallies, **options).cells.query("indicator == @series")
    return cells.value.astype(object).fillna(cells.reason).tolist()


def test_a_quiet_week_is_zero_between_events_and_nothing_after_them(events):
    assert weeks(events([0, 1, 15]), fetched=True) == [2, 0, 1]


def test_a_first_week_that_may_be_partial_is_unknown(events):
    assert weeks(events([2, 8, 13])) == ["partial_week", 2]


def test_the_newest_week_of_a_feed_counts_once_fetched_after_its_end(events):
    early = cells_of(events([0, 8]), fetched=True, received=13)
    assert early.cells.value.tolist() == [1] and early.held_back.reason.tolist() == ["not_over"]
    assert weeks(events([0, 8]), fetched=True, received=14) == [1, 1]


def test_a_week_is_over_in_its_own_zone(events):
    assert weeks(events([0, 8], timezone="Pacific/Kiritimati"), fetched=True, received=13) == [1, 1]
    assert weeks(events([0, 8], timezone="Pacific/Pago_Pago"), fetched=True, received=14) == [1]


def test_the_newest_week_of_a_file_needs_a_later_row_its_last_day_or_through(events):
    assert cells_of(events([0, 8])).held_back.reason.tolist() == ["maybe_partial"]
    assert weeks(events([0, 8])) == [1]
    assert (
        weeks(events([0, 8, 14]))
        == weeks(events([0, 13]))
        == weeks(events([0, 8], through=day(13)))
        == [1, 1]
    )
    assert weeks(events([0, 8], through=day(22))) == [1, 1, 0]
    assert weeks(events([0, 13]), received=13) == [1]


def test_a_filter_does_not_shorten_what_a_file_speaks_for(events):
    assert weeks(events([0, 8, 20], "aba", where={"label": "b"})) == [0, 1, 0]


def test_a_rolling_export_loses_no_history_and_the_newer_wins(events):
    older, newer = events([0, 7, 7, 7, 9, 9, 15]), events([7, 9, 15, 15, 20])
    found = cells_of(older, newer)
    assert found.cells[["value", "delivery", "rows_counted"]].to_numpy().tolist() == [
        [1, 0, 1],
        [4, 1, 4],
        [3, 1, 3],
    ]
    second_week = found.evidence[found.evidence.week_start == "2024-01-08"]
    assert second_week[["delivery", "row", "last_row"]].to_numpy().tolist() == [[0, 3, 5], [1, 3, 3]]


def test_an_id_counts_once_across_files(events):
    morning, afternoon = events([0, 3, 3], "abc", id="label"), events([3, 3, 8, 13], "cdae", id="label")
    assert weeks(morning, afternoon) == [4, 1]


def test_an_old_event_that_is_listed_again_empties_no_day(events):
    first, later = events(range(14), id="label"), events([2, *range(21, 28)], id="label")
    assert weeks(first, later) == [7, 7, "missing_export", 7]
    corrected = events([0, 13, 20], id="label")
    assert weeks(first, corrected) == [1, 1, 1]


def working_days(first, last):
    return [n for n in range(first, last + 1) if n % 7 < 5 for _ in range(3)]


def test_a_missing_export_is_unknown_but_a_weekend_between_two_is_not(events):
    weekly = [events(working_days(n, n + 6), through=day(27)) for n in (0, 7, 21)]
    assert weeks(*weekly) == [15, 15, "missing_export", 15]
    monthly = [events(working_days(*span)) for span in ((0, 16), (38, 56))]
    assert weeks(*monthly) == [15, 15, *["missing_export"] * 4, 15, 15]
    daily = [events([n] * 9) for n in range(14) if n != 9]
    assert weeks(*daily) == [63, "missing_export"]


def test_exports_that_are_read_on_their_own_day_leave_no_gap(events):
    deliveries = [Delivery(n, events([n] * 9), at(n)) for n in range(8)]
    assert weekly_cells(deliveries).cells.value.tolist() == [63]
    assert weekly_cells(deliveries[:7]).cells.empty


def test_a_few_quiet_days_between_sparse_exports_are_no_gap(events):
    assert weeks(events([0, 9, 17]), events([23, 34])) == [1, 1, 1, 1, 1]


def test_a_series_of_by_stays_once_it_was_common(events):
    days, labels = [0] * 8 + [13] * 400, "aaabbbbc" + "b" * 400
    tally = events(days, labels, by="label")
    assert set(cells_of(tally).cells.indicator) == {"t", "t_a", "t_b"}
    assert weeks(tally, series="t_c", wanted=["t_c"]) == [1, 0]
    assert weeks(tally, series="t_a", renames={"t_c": "t_a"}) == [4, 0]


def test_a_column_of_unique_values_gives_no_series(events):
    assert set(cells_of(events(range(100), by="label")).cells.indicator) == {"t"}


def test_days_make_a_week_only_if_all_are_known(table):
    counts = dict.fromkeys(range(2, 38), 10) | {15: ""}
    del counts[22]
    assert weeks(table(counts, rows="days")) == ["partial_week", 70, "empty_cell", "missing_day", 70]


def test_days_that_a_table_never_lists_are_zero(table):
    assert weeks(table(dict.fromkeys(working_days(0, 14), 10), rows="days")) == [50, 50]
    assert weeks(table({0: 1, 3: 2, 20: 1}, rows="days")) == [3, 0, 1]


def test_a_newer_daily_file_wins_except_on_its_edges(table):
    older, newer = dict.fromkeys(range(7), 10), {2: 4, 3: 5, 4: 12}
    assert weeks(table(older, rows="days"), table(newer, rows="days")) == [67]


def test_a_daily_file_leaves_alone_the_series_that_it_lacks(table):
    one, other = (table(dict.fromkeys(range(7), 2), f"date,{name}", rows="days") for name in "tu")
    assert weeks(one, other) == weeks(one, other, series="u") == [14]


def test_weekly_rows_wait_for_their_end_and_empty_rows_for_their_figures(table):
    found = cells_of(table({0: 5, 7: "", 14: 6, 21: 2, 28: "", 700: ""}), received=24)
    assert found.cells.reason.fillna("").tolist() == ["", "empty_cell", ""]
    assert found.held_back.reason.tolist() == ["not_over", "empty_row", "empty_row"]


def test_a_later_weekly_figure_wins_but_an_empty_or_equal_one_changes_nothing(table):
    cells = cells_of(table({0: 5, 7: 6, 14: 7}), table({0: 4, 7: "", 14: 7})).cells
    assert cells[["value", "delivery"]].to_numpy().tolist() == [[4, 1], [6, 0], [7, 0]]


def test_a_percentage_joins_an_earlier_count(table):
    cells = cells_of(table({0: 5}, "date,仿冒页面"), table({0: "-3%"}, "date,仿冒页面环比")).cells
    assert cells[["value", "change_pct", "delivery", "text"]].to_numpy().tolist() == [[5, -3, 0, "5"]]


def test_figures_read_before_go_through_the_same_rules(table):
    counts = table({0: 5, 7000: 6}).counts.rename(columns={"day": "week_start"})
    assert weeks(Tally.of_weeks(counts, pd.DataFrame(columns=["week_start", "rating"]))) == [5]


def test_no_delivery_gives_no_cells():
    assert weekly_cells([]).cells.empty


@settings(max_examples=20)
@given(
    st.lists(st.integers(0, 60), min_size=6, max_size=40).map(sorted),
    st.lists(st.tuples(st.integers(0, 39), st.integers(0, 5)), max_size=3),
    st.booleans(),
)
def test_exports_that_overlap_give_what_one_whole_file_gives(events, days, cuts, with_ids):
    keys = {"id": "label"} if with_ids else {}
    ends = [*sorted(cut % len(days) for cut, _ in cuts), len(days) - 1]
    # Each export starts with the whole of a day that the one before it holds, perhaps in part.
    starts = [0, *(days.index(days[max(end - back, 0)]) for end, (_, back) in zip(ends, cuts, strict=False))]
    parts = [events(days[a : b + 1], range(a, b + 1), **keys) for a, b in zip(starts, ends, strict=True)]
    assert weeks(*parts) == weeks(events(days))
