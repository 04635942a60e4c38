"""The network's inputs by name. Their factors and offsets only bring each near zero mean and unit size."""

from typing import Any, NamedTuple

import numpy as np

from models.forecasters.default.calendar import EFFECTS, HOLIDAYS, MONTHLY
from models.forecasters.default.filters import DYNAMICS, PROJECTION, SLOPE, STRENGTHS
from models.forecasters.default.track import YEAR_WEEKS, Track, weeks_of_month
from models.forecasters.interface import HORIZONS, Flags, Floats, Positions

WINDOW_WEEKS = 8
LEAP = 3.5  # ordinary errors

Named = dict[str, Floats]


class Outlook(NamedTuple):
    """The filters' forecast from each origin. Each is [origin, ...]."""

    by_dynamics: Floats  # [..., dynamics, horizon], without the calendar
    by_strength: Floats  # [..., strength, horizon], the calendar's part
    effects: Floats  # [..., effect]
    plain: Floats  # [..., horizon], the joint forecast without the calendar
    rhythm: Floats  # [..., horizon], and the calendar's part of it
    scale: Floats  # [..., 1]


class Inputs:
    """Each method gives a group of named inputs, as [origin, week or horizon or 1]."""

    def __init__(self, track: Track, series: Positions, weeks: Positions, horizons: int) -> None:
        self.track, self.series, self.weeks, self.ahead = track, series, weeks, np.array(HORIZONS[:horizons])
        self.coming = self._calendar_at(self.ahead)
        self.own, self.with_zeros = self._outlook(series), self._outlook(track.with_zeros[series])
        self.level = self.own.plain[:, :4].mean(axis=1, keepdims=True)
        self.year = self.at(track.adjusted, np.arange(1 - YEAR_WEEKS, 1))
        # After a leap that the filters have not yet followed, the unit grows to keep the leap within reach.
        leap = np.abs(order_statistics(self.year[:, -3:], "last", (0.5,))["last_0.5"] - self.level)
        self.usual_scale, excess = self.own.scale, np.fmax(leap - LEAP * self.own.scale, 0)
        self.own = self.own._replace(scale=self.own.scale + excess / LEAP)
        half_year = self.year[:, -YEAR_WEEKS // 2 :]
        self.lately = {
            "half_year_mean": _known_mean(half_year),
            "half_year_count": np.log(_known_mean(np.exp(half_year.clip(-20, 60)))),
            **order_statistics(self.year, "year", (0, 0.1, 0.5, 0.9, 1)),
            **order_statistics(self.year[:, -13:], "quarter", (0, 0.5, 1)),
            **order_statistics(self.year[:, -5:], "month", (0.5,)),
        }

    def at(self, values: Floats, offsets: Any = 0, series: Positions | None = None) -> Floats:
        """[origin, offset]: the value that many weeks after each origin."""
        weeks = self.weeks[:, None] + offsets
        found = values[weeks.clip(0, len(values) - 1), (self.series if series is None else series)[:, None]]
        return np.where((weeks >= 0) & (weeks < len(values)), found, np.float32(np.nan))

    def window(self) -> Named:
        offsets = np.arange(1 - WINDOW_WEEKS, 1)
        logs, rhythm = self.at(self.track.history.logs, offsets), self._rhythm_at(offsets)
        return {
            "deviation": (np.where(logs > 0, logs, np.nan) - rhythm - self.level) / self.own.scale,
            "rhythm": rhythm / self.own.scale,
            "surprise": self.at(self.track.surprises, offsets),
            "is_unknown": np.isnan(logs),
            "is_zero": logs == 0,
        }

    def summary(self) -> Named:
        track, scale, cell = self.track, self.own.scale, (self.weeks, self.series)
        logs, dynamics_shares = track.history.logs, track.beliefs.dynamics_shares[cell]
        levels = {name: self.at(each) for name, each in track.levels.items()} | self.lately
        spreads = {name: 3 * (self.at(each) / scale - 1) for name, each in track.spreads.items()}
        mean_miss = sum(spreads[name] for name in DYNAMICS) / len(DYNAMICS)
        poisson = np.exp(-self.level.clip(0) / 2)  # the noise of small counts
        return {
            **{name: (each - self.level) / scale for name, each in levels.items()},
            **spreads,
            **{name: 4 * (spreads[name] - mean_miss) for name in DYNAMICS},
            **{name: self.at(each) for name, each in track.shapes.items()},
            **{f"zero_{name}": 3 * np.sqrt(self.at(each)) for name, each in track.zeros.items()},
            **_columns("share", DYNAMICS, 2 * dynamics_shares[..., None]),
            **_columns("share", STRENGTHS, 2 * track.beliefs.strength_shares[cell][..., None]),
            "slope": 50 * (dynamics_shares * track.beliefs.trends[cell][..., SLOPE]).sum(1)[:, None] / scale,
            "log_scale": np.log(scale) + 1,
            "zeros_add_to_scale": np.log(self.with_zeros.scale / self.usual_scale),
            "poisson": 2 * poisson,
            "poisson_share": poisson / scale,
            "youth": 4 / np.sqrt(1 + self.at((logs > 0).cumsum(axis=0).clip(max=200))),
            "run_of_zeros": np.log1p(self._weeks_since(logs > 0)),
            "run_of_others": np.log1p(self._weeks_since(logs == 0).clip(max=YEAR_WEEKS)) - 3,
            "leap": 2 * np.log(scale / self.usual_scale),
        }

    def outlook(self) -> Named:
        own, with_zeros = self.own, self.with_zeros
        centre, centre_with_zeros = own.plain + own.rhythm, with_zeros.plain + with_zeros.rhythm
        return {
            "nearness": 2 / self.ahead,
            "distance": self.ahead / 6 - 1,
            **_columns("trend", DYNAMICS, 3 * (own.by_dynamics - own.plain[:, None]) / own.scale[..., None]),
            **_columns("rhythm", STRENGTHS, own.by_strength / own.scale[..., None]),
            "height": (centre / own.scale / 4).clip(max=10),
            "poisson_share": np.exp(-centre.clip(0) / 2) / own.scale,
            "zeros_take_away": (centre_with_zeros - centre) / with_zeros.scale,
            "poisson_zero": 3 * np.exp(-np.expm1(centre_with_zeros.clip(0, 5)) / 2),
            "rhythm_with_zeros": with_zeros.rhythm / with_zeros.scale,
        }

    def calendar(self) -> Named:
        """Of monthly effects and of holidays: the sum, the part that stands clear of noise, the error."""
        sizes, variances = self.own.effects, self.track.beliefs.effect_variances[self.weeks, self.series]
        clear, named = sizes**3 / (sizes**2 + 4 * variances), {}
        for name, group in {"monthly": MONTHLY, "holidays": HOLIDAYS}.items():
            coming = self.coming[..., group]
            named[name] = _weighted(coming, sizes[:, group]) / self.own.scale
            named[f"clear_{name}"] = _weighted(coming, clear[:, group]) / self.own.scale
            named[f"error_{name}"] = np.sqrt(_weighted(coming**2, variances[:, group])) / self.own.scale
        closures = self.track.closures[self.weeks, self.series]
        named["closed"] = 2 * _weighted(self.coming[..., HOLIDAYS].clip(0, 2.5) ** 2, closures)
        kinds = weeks_of_month(self.coming).argmax(axis=-1)
        for name, means in self.track.by_week_of_month.items():
            recent = means[self.weeks, self.series]
            named[f"{name}_in_such_weeks"] = 2 * np.take_along_axis(
                recent - recent.mean(1)[:, None], kinds, 1
            )
        return named | _columns("is", EFFECTS, self.coming.swapaxes(1, 2))

    def seasons(self) -> Named:
        """How the coming weeks went in the last two years, and four weeks earlier."""
        track, settled, same_phase = self.track, self.track.levels["mean_4"], (self.ahead - 1) % 4 - 3

        def over_years(values: Floats, offset: int, base: Floats | None = None) -> Floats:
            years = [self.at(values, self.ahead + offset - back) for back in (YEAR_WEEKS, 2 * YEAR_WEEKS)]
            if base is not None:
                years = [
                    (each - self.at(base, -YEAR_WEEKS * back)) / self.own.scale
                    for back, each in enumerate(years, 1)
                ]
            return np.nan_to_num(years).clip(-4, 4).mean(axis=0)

        zeros = sum(self.at(track.history.logs, same_phase - back) == 0 for back in (0, 4, 8, 12))
        return {
            "yearly_change": over_years(track.adjusted, 0, settled),
            "yearly_season": over_years(settled, 3, track.levels["mean_10"]),
            "yearly_surprise": over_years(track.surprises, 0),
            "four_weekly_surprise": self.at(track.surprises, same_phase).clip(-3, 3),
            "four_weekly_zeros": zeros - 4 * self.at(track.zeros["share_13"]),
        }

    def total(self) -> Named:
        """What a part can learn from its total, which has more events to tell rhythm and trend by."""
        track, logs, totals = self.track, self.track.history.logs, self.track.history.totals
        ever = np.logical_or.accumulate
        fits = ever(logs[:, totals] > 0) & ~ever(logs > logs[:, totals])
        total = totals[self.series]
        is_part = fits[self.weeks, self.series][:, None] & (total != self.series)[:, None]
        outlook, usual = self._outlook(total), self.at(track.levels["mean_26"], series=total)
        named = {
            "is_part": np.ones_like(usual),
            "share_of_total": 2 * np.exp((self.with_zeros.plain - outlook.plain).clip(max=0) / 2),
            "rhythm_of_total": outlook.rhythm / self.own.scale,
            "rise_of_total": (outlook.plain - usual) / self.own.scale,
        }
        return {name: np.where(is_part, each, 0) for name, each in named.items()}

    def rivals(self) -> Named:
        """Each as its difference from the filters' joint forecast."""
        own, latest = self.own, self.year[:, -1:]
        return {
            "last_week": latest - own.plain,
            "half_year": self.lately["half_year_mean"] - own.plain,
            "half_year_count": self.lately["half_year_count"] - own.plain,
            "two_years": self.at(self.track.levels["mean_100"]) - own.plain,
            "quarter_median": self.lately["quarter_0.5"] - own.plain,
            "month_median": self.lately["month_0.5"] - own.plain,
            "steadiest": own.by_dynamics[:, 0] - own.plain,
            "quickest": own.by_dynamics[:, -1] - own.plain,
            "monthly": _weighted(self.coming[..., MONTHLY], own.effects[:, MONTHLY]),
            "holidays": _weighted(self.coming[..., HOLIDAYS], own.effects[:, HOLIDAYS]),
            "rhythm_with_zeros": self.with_zeros.rhythm - own.rhythm,
            "one": np.maximum(np.log(2) - own.plain, -3 * own.scale),
        }

    def _outlook(self, columns: Positions) -> Outlook:
        beliefs, cell = self.track.beliefs, (self.weeks, columns)
        by_dynamics = np.einsum("odi,dih->odh", beliefs.trends[cell], PROJECTION[..., : len(self.ahead)])
        effects, strength_shares = beliefs.effects[cell], beliefs.strength_shares[cell]
        by_strength = np.einsum("oce,ohe->och", effects, self.coming)
        return Outlook(
            by_dynamics,
            by_strength,
            np.einsum("oce,oc->oe", effects, strength_shares),
            np.einsum("odh,od->oh", by_dynamics, beliefs.dynamics_shares[cell]),
            np.einsum("och,oc->oh", by_strength, strength_shares),
            beliefs.scale[cell][:, None],
        )

    def _weeks_since(self, flags: Flags) -> Floats:
        week = np.arange(len(flags), dtype=np.float32)[:, None]
        return self.at(week - np.maximum.accumulate(flags * week))

    def _calendar_at(self, offsets: Positions) -> Floats:
        history = self.track.history
        weeks = (self.weeks[:, None] + offsets).clip(0)
        return history.calendars[weeks, history.calendar_numbers[self.series, None]]

    def _rhythm_at(self, offsets: Positions) -> Floats:
        return _weighted(self._calendar_at(offsets), self.own.effects)


def order_statistics(values: Floats, name: str, levels: tuple[float, ...]) -> Named:
    ordered, last = np.sort(values), (~np.isnan(values)).sum(axis=1, keepdims=True) - 1
    return {
        f"{name}_{level}": np.take_along_axis(ordered, np.rint(level * last).astype(int), 1)
        for level in levels
    }


def _known_mean(values: Floats) -> Floats:
    count = (~np.isnan(values)).sum(axis=1, keepdims=True, dtype=np.float32)
    return np.nansum(values, axis=1, keepdims=True) / np.where(count > 0, count, np.nan)


def _weighted(calendar: Floats, by_effect: Floats) -> Floats:
    return np.einsum("ohe,oe->oh", calendar, by_effect)


def _columns(prefix: str, names: dict, values: Floats) -> Named:
    return {f"{prefix}_{name}": values[:, number] for number, name in enumerate(names)}
