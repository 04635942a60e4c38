"""What the calendar says of each week: publishing rhythms and holidays, all known in advance."""

from functools import cache

import holidays
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.ndimage import binary_dilation

from models.forecasters.interface import Floats

COUNTRIES = ("US", "CN", "JP", "FR")
# Each effect's likely size before any data, in units of a series' weekly noise: (mean, standard deviation).
EFFECTS = {
    "patch_tuesday": (0.0, 0.6),
    "third_tuesday": (0.0, 0.25),
    "fourth_tuesday": (0.0, 0.25),
    "quarterly_patches": (0.0, 0.5),
    "month_start": (0.0, 0.2),
    "month_end": (0.0, 0.15),
    "before_christmas": (0.0, 0.25),
    "christmas": (-0.7, 0.7),
    "new_year": (-0.2, 0.5),
    "early_january": (0.0, 0.25),
    "spring_festival": (-0.04, 0.2),
    **dict.fromkeys(COUNTRIES, (-0.04, 0.2)),
}
MONTHLY = slice(0, 6)
HOLIDAYS = slice(6, None)


def calendar_of(first_monday: np.datetime64, weeks: int) -> Floats:
    """[week, effect], in the order of `EFFECTS`."""
    first = first_monday.astype("datetime64[D]")
    years = range(first.item().year, (first + 7 * weeks).item().year + 1)
    skipped = (first - np.datetime64(f"{years[0]}-01-01")).astype(int)
    days = np.concatenate([_days_of(year) for year in years])[skipped : skipped + 7 * weeks]
    table = days.reshape(weeks, 7, len(EFFECTS)).sum(axis=1)
    # Output follows the days worked, so on a log scale each further day off costs more. Half a day's
    # work is left in a week of five holidays, and two days off come to about 1.
    table[:, -len(COUNTRIES) :] = -2.5 * np.log1p(-table[:, -len(COUNTRIES) :] / 5.5)
    return table


@cache
def _days_of(year: int) -> Floats:
    """[day, effect]: what each day adds to its week."""
    days = pd.date_range(f"{year}-01-01", f"{year}-12-31")
    day, date = days.day.to_numpy(), (100 * days.month + days.day).to_numpy()
    working, tuesday = days.day_of_week < 5, days.day_of_week == 1

    def between(first: int, last: int) -> NDArray[np.bool_]:
        return working & ((date - first) % 1300 <= (last - first) % 1300)

    # Days that are not public holidays, but on which those countries' offices close.
    customary = {"US": between(1123, 1129) & (days.day_of_week == 4), "JP": between(1229, 103)}
    # Oracle's quarterly patches came on the Tuesday nearest the 17th, and since 2022 on the third.
    quarterly = 14 if year < 2022 else 15
    off = {
        country: days.isin(pd.DatetimeIndex(list(holidays.country_holidays(country, years=year))))
        for country in COUNTRIES
    }
    # China winds down before its New Year holiday, and starts slowly after it.
    spring_festival = binary_dilation(off["CN"] & (date >= 115) & (date <= 229), iterations=5)
    columns = [
        *(tuesday & ((day - 1) // 7 == ordinal) for ordinal in (1, 2, 3)),
        tuesday & (days.month % 3 == 1) & (day >= quarterly) & (day < quarterly + 7),
        (working & (day <= 5)) / 3,
        (working & (day > days.days_in_month - 4)) / 3,
        between(1210, 1221) / 5,
        between(1224, 101) / 4,
        between(1229, 103) / 4,
        between(102, 108) / 5,
        spring_festival / 7,
        *(working & off[country] | customary.get(country, False) for country in COUNTRIES),
    ]
    return np.column_stack(columns).astype(float)
