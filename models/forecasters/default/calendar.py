"""What the calendar says of each week: publishing rhythms and holidays, all known in advance."""

from functools import cache

import holidays
import numpy as np

from models import ModelError
from models.forecasters.interface import Flags, Floats

COUNTRIES = ("US", "CN", "JP", "FR")  # whose days off any series may turn out to follow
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
    "own_country": (-0.3, 0.3),
}
MONTHLY = slice(0, 6)
TUESDAYS = slice(0, 3)
HOLIDAYS = slice(6, None)
DAYS_OFF = slice(-len(COUNTRIES) - 1, None)
CHRISTMAS_ELSEWHERE = 0.3  # of its effect, in a country that works through it
FESTIVAL_FRINGE_DAYS = 5  # China winds down before its New Year holiday, and starts slowly after it
# Days that are not public holidays, but on which a country's offices close: first, last and weekday.
CUSTOMARY = {"US": (1123, 1129, "Fri"), "JP": (1229, 103, "Mon Tue Wed Thu Fri")}


def calendar_of(first_monday: np.datetime64, weeks: int, country: str | None = None) -> Floats:
    """[week, effect], in the order of `EFFECTS`, for a series of that country."""
    first = first_monday.astype("datetime64[D]")
    years = range(first.item().year, (first + 7 * weeks).item().year + 1)
    skipped = (first - np.datetime64(f"{years[0]}-01-01")).astype(int)
    days = np.concatenate([_effects_by_day(year, country) for year in years])[skipped : skipped + 7 * weeks]
    table = days.reshape(weeks, 7, len(EFFECTS)).sum(axis=1)
    # Output follows the days worked, so on a log scale each further day off costs more. Half a day's
    # work is left in a week of five holidays, and two days off come to about 1.
    table[:, DAYS_OFF] = -2.5 * np.log1p(-table[:, DAYS_OFF].clip(max=5) / 5.5)
    return table


@cache
def _effects_by_day(year: int, country: str | None) -> Floats:
    """[day, effect]: what each day adds to its week."""
    days = _days_of(year)
    months = days.astype("datetime64[M]")
    day, days_left = (days - months).astype(int) + 1, (months + 1 - days).astype(int)
    working, tuesday = np.is_busday(days), np.is_busday(days, weekmask="Tue")
    # Oracle's quarterly patches came on the Tuesday nearest the 17th, and since 2022 on the third.
    quarterly = 14 if year < 2022 else 15
    festival = (_days_off(year, "CN") > 0) & _between(year, 115, 229)
    christmas = CHRISTMAS_ELSEWHERE if country and f"{year}-12-25" not in _holidays(year, country) else 1
    columns = [
        *(tuesday & ((day - 1) // 7 == ordinal) for ordinal in (1, 2, 3)),
        tuesday & (months.astype(int) % 3 == 0) & (day >= quarterly) & (day < quarterly + 7),
        (working & (day <= 5)) / 3,
        (working & (days_left <= 4)) / 3,
        (working & _between(year, 1210, 1221)) / 5,
        (working & _between(year, 1224, 101)) / 4 * christmas,
        (working & _between(year, 1229, 103)) / 4,
        (working & _between(year, 102, 108)) / 5,
        (np.convolve(festival, np.ones(2 * FESTIVAL_FRINGE_DAYS + 1), "same") > 0) / 7,
        *(_days_off(year, each) * (each != country) for each in COUNTRIES),
        _days_off(year, country) if country else np.zeros(len(days)),
    ]
    return np.column_stack(columns).astype(np.float32)


@cache
def _days_off(year: int, country: str) -> Floats:
    """1 for a working day lost, and -1 for a weekend day worked to make up for one, as in China."""
    days, table = _days_of(year), _holidays(year, country)
    working = np.is_busday(days, weekmask=[weekday not in table.weekend for weekday in range(7)])
    off, made_up = (
        np.isin(days, np.array(list(each), days.dtype)) for each in (table, table.weekend_workdays)
    )
    if country in CUSTOMARY:
        first, last, weekdays = CUSTOMARY[country]
        off |= _between(year, first, last) & np.is_busday(days, weekmask=weekdays)
    return (working & off).astype(float) - (~working & made_up)


@cache
def _holidays(year: int, country: str) -> holidays.HolidayBase:
    try:
        return holidays.country_holidays(country, years=year)
    except NotImplementedError as error:
        raise ModelError(
            f"No holidays are known for the country {country!r}. Use a code such as DE."
        ) from error


def _days_of(year: int) -> np.ndarray:
    return np.arange(f"{year}-01-01", f"{year + 1}-01-01", dtype="datetime64[D]")


def _between(year: int, first: int, last: int) -> Flags:
    """The days from one date to another, each written MMDD. The range may run across New Year."""
    days = _days_of(year)
    months = days.astype("datetime64[M]")
    date = 100 * (months.astype(int) % 12 + 1) + (days - months).astype(int) + 1
    return (date - first) % 1300 <= (last - first) % 1300
