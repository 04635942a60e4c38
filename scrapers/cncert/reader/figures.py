"""Printed numbers and their precision."""

import re
from decimal import Decimal

from scrapers.cncert.reader.labels import DOWN, ROUGHLY, UNCHANGED, UP

NUMBER = r"(?:[1-9]\d{0,2}(?:,\d{3}){1,3}(?!\d)|[1-9]\d{0,9}|0)(?:\.\d{1,4})?(?!\d)"
COUNT = rf"(?P<number>{NUMBER})(?P<scale>[万亿]?)(?P<unit>[个台家次起件条]?)"
SIGNED_CHANGE = (
    rf"(?:(?:(?P<up>{UP}|(?<=周)[多高]出?|[+↑▲⬆↗])|(?P<down>{DOWN}|(?<=周)[少低]|[-↓▼⬇↘]))(?:幅度)?了?(?:大?约)?(?:为|达到?)?了?约?"
    rf"(?P<size>{NUMBER})(?P<per>%|倍)(?!以[上下内]|多|[-至到][\d.]+[%倍])|(?:{ROUGHLY}|完全|保持|维持){{0,2}}(?P<level>{UNCHANGED}))"
)
_SCALES = {"": 1, "万": 10_000, "亿": 100_000_000}

Figure = tuple[float, float]  # a value, and what its last digit is worth


def count_of(match: re.Match[str], units: str) -> Figure | None:
    """A match of COUNT as a whole number, unless it is a fraction or counts something else."""
    value, precision = scaled(match["number"], _SCALES[match["scale"]])
    return (value, precision) if precision >= 1 and match["unit"] in units else None


def change_of(match: re.Match[str]) -> Figure | None:
    """A match of SIGNED_CHANGE in percent. A rise of 1.2倍 is one of 120%; no fall can pass 100%."""
    if match["level"]:
        return 0.0, 1.0 if re.search(
            f"{ROUGHLY}|明显|相当|差不多", match[0]
        ) else 0.1  # "about level" is the vaguer
    value, precision = scaled(match["size"], 100 if match["per"] == "倍" else 1)
    if match["up"]:
        return value, precision
    return (0 - value, precision) if value <= 100 and match["per"] == "%" else None


def scaled(number: str, scale: int) -> Figure:
    digits = number.replace(",", "")
    return float(Decimal(digits) * scale), float(Decimal(scale).scaleb(-len(digits.partition(".")[2])))
