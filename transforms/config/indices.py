"""Which indices a home has, from `sitcast.toml`, an import, or CNCERT's series."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from transforms.config.file import Config
from transforms.vocabulary import CNCERT_INDEX_NAME, CNCERT_WEIGHTS, INDEX_TARGET

Definition = tuple[str, dict[str, float]]  # a name, and each series' weight


def indices_of(config: Config, imported: Definition | None, series: Collection[str]) -> dict[str, Definition]:
    """By target. CNCERT's index is for homes that define none."""
    defined = dict(config.indices)
    if imported:
        defined.setdefault(*imported)
    if not defined and not CNCERT_WEIGHTS.keys().isdisjoint(series):
        defined = {CNCERT_INDEX_NAME: CNCERT_WEIGHTS}
    return {
        f"{INDEX_TARGET}:{name}" if place else INDEX_TARGET: (name, _renamed(weights, config.renames))
        for place, (name, weights) in enumerate(defined.items())
    }


def _renamed(weights: Mapping[str, float], renames: Mapping[str, str]) -> dict[str, float]:
    summed: dict[str, float] = defaultdict(float)
    for series, weight in weights.items():
        summed[renames.get(series, series)] += weight
    return dict(summed)
