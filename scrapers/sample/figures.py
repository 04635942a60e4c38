"""Simulated weekly figures at the scale of the published ones. A week's figures depend on its date alone."""

import math
import random
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache

import holidays
import numpy as np

FIRST_WEEK = date(2012, 12, 24)


@dataclass(frozen=True)
class Process:
    levels: dict[float, float]  # the usual count at some dates, in years
    noise: float  # of the logarithm
    holiday_dip: float  # of the logarithm, in a week with no working day
    rounding: int = 1


PROCESSES = {
    "infected_hosts": Process(
        {2013: 1.2e6, 2014: 6.5e5, 2016: 7.5e5, 2018: 2e5, 2019.6: 2.1e5, 2020.2: 5.5e5, 2023: 7e5},
        0.09,
        0.2,
        1000,
    ),
    "defaced_sites": Process(
        {2013: 6300, 2015: 3600, 2016.3: 3600, 2018.6: 700, 2020: 3800, 2023: 1900}, 0.12, 0.2
    ),
    "backdoored_sites": Process(
        {2013: 2600, 2014.8: 900, 2016: 2800, 2018.5: 650, 2021: 900, 2026: 600}, 0.18, 0.3
    ),
    "phishing_pages": Process(
        {2013: 800, 2014.9: 5200, 2016.3: 3800, 2018: 600, 2020.9: 4500, 2023: 900}, 0.2, 0.6
    ),
    "new_vulnerabilities": Process({2013: 160, 2016: 155, 2018: 270, 2020: 410, 2026: 450}, 0.13, 0.9),
    "malware_spreads": Process({2021: 5.5e7, 2026: 7e7}, 0.13, 0.2, 1000),
    "incidents_handled": Process({2013: 250, 2016: 700, 2020: 480, 2026: 400}, 0.15, 0.6),
}
# Each part's whole, and the range of its share.
PARTS = {
    "defaced_gov_sites": ("defaced_sites", 0.01, 0.08),
    "backdoored_gov_sites": ("backdoored_sites", 0.005, 0.04),
    "high_risk_vulnerabilities": ("new_vulnerabilities", 0.25, 0.42),
    "phishing_domains": ("phishing_pages", 0.3, 0.7),
    "phishing_ips": ("phishing_pages", 0.1, 0.3),
}


@cache
def counts_of(week_start: date) -> dict[str, int]:
    """Every true count of a week, whether or not that era's reports print it."""
    counts = {name: _count(name, week_start) for name in PROCESSES}
    draw = random.Random(f"parts {week_start}")
    counts |= {name: round(counts[whole] * draw.uniform(*share)) for name, (whole, *share) in PARTS.items()}
    counts["conficker_hosts"] = int(round(counts["infected_hosts"] * draw.uniform(0.25, 0.45), -3))
    counts["trojan_hosts"] = counts["infected_hosts"] - counts["conficker_hosts"]
    return counts


def rating_of(week_start: date) -> str:
    """Worse in weeks when the counts stand above their usual levels."""
    excess = sum(_excess(name, week_start) for name in list(PROCESSES)[:5]) / 5
    return "优" if excess < -0.25 else "良" if excess < 0.2 else "中"


def _count(name: str, week_start: date) -> int:
    process = PROCESSES[name]
    year = 2013 + (week_start - date(2013, 1, 1)).days / 365.25
    usual = np.interp(year, list(process.levels), np.log(list(process.levels.values())))
    count = math.exp(usual + _excess(name, week_start))
    return max(1, round(count / process.rounding)) * process.rounding


@cache
def _excess(name: str, week_start: date) -> float:
    """The log count above its usual level: fading noise, bursts and level shifts, less the holiday dip."""
    week = (week_start - FIRST_WEEK).days // 7
    first_block = week // 128 - 1
    shocks = np.hstack([_shocks(name, first_block), _shocks(name, first_block + 1)])[:, : 129 + week % 128]
    ages = np.arange(128)[::-1]
    fading = np.array([0.6**ages, 0.45**ages, 1 - (ages / 128) ** 2])
    weekdays = [week_start + timedelta(days=day) for day in range(5)]
    days_off = sum(day in _holidays(day.year) for day in weekdays)
    return float((shocks[:, -128:] * fading).sum()) - PROCESSES[name].holiday_dip * days_off / 5


@cache
def _shocks(name: str, block: int) -> np.ndarray:
    """128 weeks of [noise, burst, level shift], from `random`, whose streams outlast NumPy's."""
    draw = random.Random(f"{name} {block}")
    noise = PROCESSES[name].noise
    return np.array(
        [
            (
                draw.gauss(0, noise),
                draw.uniform(3, 7) * noise * (draw.random() < 0.03),
                draw.gauss(0, 1.8 * noise) * (draw.random() < 0.015),
            )
            for _ in range(128)
        ]
    ).T


@cache
def _holidays(year: int) -> frozenset[date]:
    return frozenset(holidays.country_holidays("CN", years=year))
