"""What a panel's targets are to each other: parts and their totals, and the levels of an index."""

import numpy as np

from models.forecasters.interface import Floats, Panel, Positions
from transforms.vocabulary import LEVELS, level_number


def totals_of(panel: Panel) -> Positions:
    """For each series, the row of the total that its name makes it a part of, or its own row.

    `ics_critical` is a part of `ics`, if one source gives both.
    """
    sources = panel.sources or ("",) * len(panel.names)
    rows = {key: row for row, key in enumerate(zip(sources, panel.names, strict=True))}

    def total_of(source: str, name: str) -> int:
        prefixes = (name[:end] for end, letter in enumerate(name) if letter == "_")
        return next((rows[source, each] for each in prefixes if (source, each) in rows), rows[source, name])

    return np.array([total_of(*key) for key in rows], dtype=np.int64)


def level_shares(outcomes: Floats) -> Floats:
    """The share of equally likely outcomes, on the first axis, that falls in each level, on the last.

    Outcomes that are NaN do not count.
    """
    known = ~np.isnan(outcomes[..., None])
    counts = (known & (level_number(outcomes)[..., None] == np.arange(len(LEVELS)))).sum(axis=0)
    return counts / np.maximum(known.sum(axis=0), 1)
