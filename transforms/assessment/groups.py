"""The sixteen readings, their four groups, and each group's grades."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

GRADES = ("low", "medium", "high")


class Group(NamedTuple):
    name: str
    readings: tuple[str, ...]
    splits: tuple[float, float]  # the lowest medium score and the lowest high one
    higher_is_safer: bool

    def grade_numbers(self, scores: ArrayLike) -> NDArray[np.int64]:
        """Each score's position in GRADES."""
        return np.digitize(np.asarray(scores, dtype=float), self.splits)


GROUPS = (
    Group(
        "stability",
        ("mean_time_between_failures", "traffic_change_rate", "total_traffic", "live_critical_devices"),
        (0.3, 0.7),
        True,
    ),
    Group("threat", ("alarms", "bandwidth_use", "inbound_traffic", "incident_frequency"), (0.4, 0.7), False),
    Group(
        "vulnerability",
        ("vulnerabilities", "vulnerability_level", "open_ports", "topology"),
        (0.3, 0.6),
        False,
    ),
    Group(
        "disaster_tolerance",
        ("bandwidth", "security_devices", "operating_system", "server_threads"),
        (0.4, 0.8),
        True,
    ),
)
SCORES = [group.name for group in GROUPS]
READINGS = [reading for group in GROUPS for reading in group.readings]
