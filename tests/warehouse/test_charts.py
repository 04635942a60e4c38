"""Every command ends by drawing these, so no series may break them."""

import re
from datetime import date

from hypothesis import given
from hypothesis import strategies as st

from transforms.vocabulary import WEEK
from warehouse.report.charts import Chart, Sparkline, thinned

LEVELS = st.lists(st.none() | st.floats(0, 1e15) | st.integers(0, 12), min_size=1, max_size=60)


def weeks_of(levels):
    return [date(2025, 1, 6) + number * WEEK for number in range(len(levels))]


@given(LEVELS, st.booleans())
def test_every_known_week_is_drawn_inside_the_plot(levels, logarithmic):
    chart = Chart.around(weeks_of(levels), levels, logarithmic=logarithmic)
    points = re.findall(r"([-\d.]+),([-\d.]+)", chart.line(zip(weeks_of(levels), levels, strict=True)))
    assert len(points) == sum(level is not None for level in levels)
    assert all(0 <= float(place) <= 100 for point in points for place in point)
    assert 1 <= len(chart.value_ticks()) <= 17


def test_float_error_in_a_flat_series_is_no_jump():
    levels = [9, 9.000000000000002]
    chart = Chart.around(weeks_of(levels), levels)
    assert chart.y(levels[0]) == chart.y(levels[1]) == 50


def test_a_sparkline_lifts_at_an_unknown_week():
    levels = [0, 10, None, 5]
    assert Sparkline(levels).line(levels) == "M0 40l0 0 1-40M3 20l0 0"


def test_thinning_takes_the_mean_of_the_known_weeks():
    assert thinned([1, 3, None, 4, None, None], 3) == [2, 4, None]
