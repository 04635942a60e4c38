import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from models.forecasters.interface import IndexHistory, Panel
from models.forecasters.windows import Series, windows_frame


def panel_of(values, breaks=()):
    weeks = np.datetime64("2012-12-31") + 7 * np.arange(len(values))
    flags = np.isin(np.arange(len(values)), breaks)
    index = IndexHistory(np.array(values, dtype=float), flags, np.ones((1, len(values))), None)
    return Panel(weeks, ("a",), index.values[None], flags[None], {"sa": index})


def test_years_split_as_in_the_paper_and_windows_cross_new_year():
    frame = windows_frame(panel_of(np.arange(104)))
    assert frame.groupby(["year", "role"]).size().to_dict() == {
        (2013, "support"): 32,
        (2013, "query"): 15,
        (2014, "support"): 36,
        (2014, "query"): 16,
    }
    first = frame[frame.year == 2014].iloc[0]
    assert (str(first.week_start.date()), first.inputs, first.label) == (
        "2013-12-30",
        [47, 48, 49, 50, 51],
        52,
    )


def test_pairs_over_a_gap_or_a_break_are_marked():
    values = np.arange(40.0)
    values[10] = np.nan
    frame = windows_frame(panel_of(values, breaks=[30])).set_axis(range(5, 40))
    assert frame.reason.dropna().to_dict() == dict.fromkeys(range(10, 16), "gap") | dict.fromkeys(
        range(30, 35), "break"
    )
    assert ((frame.role == "excluded") == frame.reason.notna()).all()
    assert frame.inputs[11] == [6, 7, 8, 9, None]


def test_too_few_weeks_or_no_index_give_an_empty_table():
    short = panel_of([0.1] * 5)
    columns = ["week_start", "year", "role", "inputs", "label", "reason"]
    for panel in (short, panel_of([]), Panel(short.weeks, short.names, short.values, short.restarts)):
        frame = windows_frame(panel)
        assert (len(frame), list(frame)) == (0, columns)


@given(
    st.integers(0, 130),
    st.sets(st.integers(0, 130), max_size=12),
    st.sets(st.integers(0, 130), max_size=3),
    st.integers(1, 6),
)
def test_tasks_hold_exactly_the_unbroken_runs_in_order(weeks, gaps, breaks, width):
    values = np.array([np.nan if week in gaps else week for week in range(weeks)])
    tasks = Series(values, np.isin(np.arange(weeks), list(breaks)), np.arange(weeks) // 52).tasks(width)
    found = [
        (task.year, [*inputs, label]) for task in tasks for inputs, label, _ in zip(*task.pairs, strict=True)
    ]
    runs = [list(range(week - width, week + 1)) for week in range(width, weeks)]
    assert found == [
        (run[-1] // 52, run) for run in runs if gaps.isdisjoint(run) and breaks.isdisjoint(run[1:])
    ]
