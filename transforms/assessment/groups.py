"""The sixteen readings, their four groups, and each group's grades."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

GRADES = ("low", "medium", "high")
# One scale for all groups: danger from 0 to 3, on which each grade is one wide.
CAUTION, DANGER, WORST = 1, 2, 3


class Group(NamedTuple):
    name: str
    readings: tuple[str, ...]
    splits: tuple[float, float]  # the lowest medium score and the lowest high one
    higher_is_safer: bool

    def grade_numbers(self, scores: ArrayLike) -> NDArray[np.int64]:
        """Each score's position in GRADES."""
        return np.digitize(np.asarray(scores, dtype=float), self.splits)

    def danger_grades(self, scores: ArrayLike) -> NDArray[np.int64]:
        """0 for the group's safest grade, then CAUTION and DANGER."""
        numbers = self.grade_numbers(scores)
        return DANGER - numbers if self.higher_is_safer else numbers

    def danger_of(self, scores: ArrayLike) -> NDArray[np.float64]:
        positions = np.interp(np.asarray(scores, dtype=float), (0, *self.splits, 1), range(WORST + 1))
        return WORST - positions if self.higher_is_safer else positions

    def score_of(self, danger: ArrayLike) -> NDArray[np.float64]:
        """The inverse of `danger_of`."""
        scores = (0, *self.splits, 1)
        return np.interp(
            np.asarray(danger, dtype=float),
            range(WORST + 1),
            scores[::-1] if self.higher_is_safer else scores,
        )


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

RISES, FALLS = 1, -1
# The ways in which each reading turns dangerous. Traffic may be flooded or cut off.
DANGER_SIDES: dict[str, tuple[int, ...]] = (
    dict.fromkeys(READINGS, (RISES,))
    | dict.fromkeys(("mean_time_between_failures", "live_critical_devices", "topology"), (FALLS,))
    | dict.fromkeys(GROUPS[3].readings, (FALLS,))
    | {"total_traffic": (RISES, FALLS)}
)
SIGNED = ("traffic_change_rate",)  # judged by its size
