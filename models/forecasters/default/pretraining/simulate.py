"""Simulated weekly counts to pre-train on. They teach the network habits, and are no evidence of accuracy."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter
from scipy.special import expit

from models.forecasters.default.calendar import COUNTRIES, EFFECTS, MONTHLY
from models.forecasters.interface import Flags, Floats


class Kind(NamedTuple):
    share: float
    log_size: tuple[float, float]
    noise: tuple[float, float]


KINDS = {
    "large": Kind(0.36, (3, 10), (0.1, 1.2)),
    "small": Kind(0.38, (0.7, 3.3), (0.07, 0.6)),
    "sparse": Kind(0.12, (-3.5, 0.7), (0.12, 0.8)),
    "campaign": Kind(0.07, (-0.5, 4), (0.2, 0.9)),
    "stock": Kind(0.07, (0.7, 12), (0.005, 0.15)),
}


def simulated_counts(calendar: Floats, rng: Generator) -> Floats:
    """One series over the calendar's weeks, with its own size, noise, memory, rhythm, shocks and zeros."""
    weeks = len(calendar)
    kind = rng.choice(list(KINDS), p=[each.share for each in KINDS.values()])
    size, noise = rng.uniform(*KINDS[kind].log_size), _log_uniform(rng, *KINDS[kind].noise)
    level = _level(weeks, noise, rng) * (min(1, 10 * noise) if kind == "stock" else 1)
    logs = size + level - np.quantile(level, 0.3) + _shocks(weeks, noise, rng)
    logs += noise * (_swings(weeks, rng) + _other_cycles(weeks, rng))
    if rng.random() < 0.8:  # busy months and slack ones, which pass
        unrest = noise if kind == "stock" else np.hypot(noise, 0.7 * np.exp(-max(size, 0) / 2))
        logs += unrest * rng.uniform(0.05, 0.4) * _wander(weeks, 1 - _log_uniform(rng, 0.07, 0.25), rng)
    if kind == "campaign":
        logs += _lifetime(weeks, rng)
    if kind == "stock":  # counted again each week, and so without the noise of arrivals
        counts = np.exp(logs.clip(-9, 25)).round()
    else:
        home = "own_country" if calendar[:, -1].any() else str(rng.choice(COUNTRIES))
        logs += _calendar_effects(calendar, home, np.hypot(noise, np.exp(-max(size, 0) / 2) / 2), rng)
        open_share = _open_share(calendar, home, rng) if rng.random() < 0.15 else 1
        counts = _arrivals(np.exp(logs.clip(-9, 25)) * open_share, rng)
    trickle = 0 if rng.random() < 0.7 else np.exp(-rng.uniform(2, 7))
    return np.where(_outages(weeks, rng), rng.poisson(counts * trickle), counts)


def simulated_part(total: Floats, rng: Generator) -> Floats:
    """A share of a total's events, which wanders and differs from week to week."""
    weeks = len(total)
    wander = _log_uniform(rng, 0.1, 1.5) * _wander(weeks, 1 - _log_uniform(rng, 0.003, 0.1), rng)
    shares = expit(rng.uniform(-4.5, 0.5) + wander + rng.normal(0, _log_uniform(rng, 0.05, 1), weeks))
    return rng.binomial(total.astype(np.int64), shares).astype(float)


def simulated_gaps(weeks: int, rng: Generator) -> Flags:
    return _spells(weeks, _log_uniform(rng, 0.005, 0.08), _log_uniform(rng, 1, 8), rng)


def _arrivals(expected: Floats, rng: Generator) -> Floats:
    """Events come one by one, or in batches."""
    if rng.random() < 0.7:
        return rng.poisson(expected).astype(float)
    batch = _log_uniform(rng, 1.1, 3)
    batches = rng.poisson(expected / batch)
    return (batches + rng.negative_binomial(batches + 1e-9, 1 / batch)).astype(float)


def _lifetime(weeks: int, rng: Generator) -> Floats:
    """A malware family, say: absent, then active for months or years, perhaps more than once."""
    active = _spells(weeks, _log_uniform(rng, 0.004, 0.03), _log_uniform(rng, 10, 120), rng)
    memory = 1 - _log_uniform(rng, 0.08, 1)
    return -rng.uniform(3, 9) * (1 - lfilter([1 - memory], [1, -memory], active))


def _outages(weeks: int, rng: Generator) -> Flags:
    """Weeks in which next to nothing is counted: in spells, at random, or between regular batches."""
    if rng.random() < 0.86:
        return np.zeros(weeks, bool)
    if rng.random() < 0.1:
        return (np.arange(weeks) + rng.integers(4)) % rng.choice([2, 4]) > 0
    if rng.random() < 0.3:
        return rng.random(weeks) < _log_uniform(rng, 0.05, 0.9)
    return _spells(weeks, _log_uniform(rng, 0.002, 0.03), _log_uniform(rng, 1, 15), rng)


def _level(weeks: int, noise: float, rng: Generator) -> Floats:
    """A wandering level with a changing trend and sudden shifts."""
    steps = min(noise, 0.5) * _log_uniform(rng, 0.01, 0.22) * rng.standard_t(5, weeks)
    if rng.random() < 0.08:  # the level's own moves outweigh the noise, and may have momentum
        steps = min(noise * rng.uniform(0.7, 4), 0.35) * _wander(weeks, rng.uniform(0, 0.7) ** 2, rng)
    trend = _log_uniform(rng, 0.0012, 0.012) * (0.85 + 0.9 * _wander(weeks, 0.996, rng))
    shifts = (
        (rng.random(weeks) < _log_uniform(rng, 0.0005, 0.02))
        * (0.2 + noise)
        * rng.standard_t(2.5, weeks).clip(-10, 10)
    )
    if rng.random() < 0.1:  # a change in how it is counted
        shifts[rng.integers(weeks)] += rng.choice([-1, 1]) * rng.uniform(1.5, 5)
    return lfilter([1], [1, -rng.choice([1, 0.995, 0.98])], steps + shifts) + trend.cumsum()


def _swings(weeks: int, rng: Generator) -> Floats:
    """Noise of about unit size: part fleeting, part persistent, skewed, and calmer at some times."""
    volatility = np.exp(rng.uniform(0, 0.45) * _wander(weeks, 1 - _log_uniform(rng, 0.005, 0.15), rng))
    draws = rng.standard_t(_log_uniform(rng, 4, 40), (2, weeks)).clip(-8, 8)
    skew = rng.normal(-0.06, 0.12)
    fleeting, lasting = volatility * (draws + skew * (np.hypot(draws, 1) - 1.4) * 2)
    if rng.random() < 0.3:  # work left over one week is done in the next
        fleeting = lfilter([1, -rng.uniform(0, 0.35)], [1], fleeting)
    share = rng.beta(0.7, 2.0)
    memory = 1 - _log_uniform(rng, 0.05, 0.7)
    if rng.random() < 0.15:  # campaigns that last, as in phishing
        share = 1 - share / 3
    mix = share + 0.3 * share * rng.normal() * _wander(weeks, 0.99, rng)
    mix = mix.clip(0.01, 0.99)
    return np.sqrt(1 - mix) * fleeting + np.sqrt(mix * (1 - memory**2) ** 0.7) * lfilter(
        [1], [1, -memory], lasting
    )


def _shocks(weeks: int, noise: float, rng: Generator) -> Floats:
    """Bursts that die away, and spells in which little or nothing is counted."""
    shocks = np.zeros(weeks)
    if rng.random() < 0.5:
        bursts = (rng.random(weeks) < _log_uniform(rng, 0.005, 0.1)) * rng.exponential(
            0.2 + 1.5 * noise, weeks
        )
        shocks += np.log1p(lfilter([1], [1, -0.8 * rng.random() ** 2], np.expm1(bursts.clip(max=5))))
    if rng.random() < 0.12:  # a bulk import
        shocks += (rng.random(weeks) < _log_uniform(rng, 0.002, 0.012)) * rng.uniform(1.5, 7, weeks)
    if rng.random() < 0.35:
        spells = _spells(weeks, _log_uniform(rng, 0.003, 0.05), _log_uniform(rng, 1, 4), rng)
        depths = rng.exponential(0.5 + 3 * noise, weeks + 1)
        shocks -= spells * depths[(~spells).cumsum()]
    return shocks


def _open_share(calendar: Floats, home: str, rng: Generator) -> Floats:
    """Of each week, for an office that counts nothing while it is shut."""
    column = dict(zip(EFFECTS, calendar.T, strict=True))
    shut = -1.1 * np.expm1(-column[home] / 2.5)
    if home in ("US", "FR") and rng.random() < 0.5:
        shut = np.maximum(shut, 1.2 * column["christmas"])
    return (1.001 - shut.round(2)).clip(0.001) ** rng.uniform(0.5, 1.2) * (shut < 0.99)


def _calendar_effects(calendar: Floats, home: str, noise: float, rng: Generator) -> Floats:
    """Most effects are absent from any one series, and those that are there wax and wane."""
    weeks = len(calendar)
    sizes = dict.fromkeys(EFFECTS, 0.0)
    if rng.random() < 0.5:
        for name in list(EFFECTS)[MONTHLY]:
            likely = name in ("patch_tuesday", "quarterly_patches")
            sizes[name] = (
                noise * (rng.random() < 0.6) * (rng.normal(1, 1.2) if likely else rng.normal(0, 0.5))
            )
    if rng.random() < 0.75:
        office = rng.uniform(0.1, 1.2)
        sizes[home] = -0.4 * office * rng.uniform(0.2, 1.2)
        sizes["christmas"] = -office * rng.exponential(0.6) * (0.2 if home in ("CN", "JP") else 1)
        sizes["spring_festival"] = -office * rng.exponential(0.3) * (home == "CN")
        sizes["new_year"] = -office * rng.normal(0.15, 0.25)
        sizes["early_january"] = noise * rng.normal(0, 0.3)
        sizes["before_christmas"] = noise * rng.normal(0, 0.3)
    wander = _wander((len(EFFECTS), weeks), 0.995, rng).T
    strength = 1 + rng.uniform(0, 0.8) * wander + rng.uniform(0, 0.4) * rng.normal(size=calendar.shape)
    if rng.random() < 0.25:  # a big publisher takes up the rhythm, or drops it
        strength[:, MONTHLY] *= 1.5 * expit(
            (np.arange(weeks)[:, None] - rng.uniform(0, weeks)) / rng.normal(10, 20)
        )
    return (calendar * strength.clip(0)) @ list(sizes.values())


def _other_cycles(weeks: int, rng: Generator) -> Floats:
    """Rhythms that the calendar does not list: seasons, yearly events, and batches every few weeks."""
    week = np.arange(weeks) + rng.uniform(0, 52)
    cycles = rng.exponential(0.8 if rng.random() < 0.12 else 0.1) * np.sin(
        2 * np.pi * week * rng.integers(1, 3) / 52.18
    )
    if rng.random() < 0.1:
        cycles += (rng.normal(0, 2.5, 53) * (rng.random(53) < 0.1))[(week % 52.18).astype(int)]
    if rng.random() < 0.04:
        cycles += rng.normal(0, 1.5) * (week.astype(int) % rng.choice([2, 4]) == 0)
    return cycles


def _spells(weeks: int, rate: float, mean_length: float, rng: Generator) -> Flags:
    starts = rng.random(weeks) < rate
    ends = np.maximum.accumulate(starts * (np.arange(weeks) + rng.geometric(1 / mean_length, weeks)))
    return np.arange(weeks) < ends


def _wander(shape: int | tuple[int, int], memory: float, rng: Generator) -> Floats:
    """An autoregression of unit variance."""
    steps = rng.normal(size=shape)
    steps[..., 1:] *= np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], steps)


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
