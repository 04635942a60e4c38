"""Writes the SIMULATED example files beside it: `python examples/simulate.py`.

Four hidden conditions drift with one common pressure. Readings follow them, and a made-up rule scores those.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit

from transforms.assessment.groups import GROUPS

SCORED_DAYS, NEW_DAYS = 100, 120
# Each reading at its safest and at its most dangerous, and its decimals.
RANGES = {
    "mean_time_between_failures": (900, 40, 0), "traffic_change_rate": (0.02, 0.9, 2),
    "total_traffic": (200, 950, 1), "live_critical_devices": (24, 10, 0),
    "alarms": (5, 400, 0), "bandwidth_use": (0.15, 0.98, 2),
    "inbound_traffic": (60, 600, 1), "incident_frequency": (0, 6, 1),
    "vulnerabilities": (3, 90, 0), "vulnerability_level": (0.2, 1.2, 2),
    "open_ports": (12, 140, 0), "topology": (4, 0.5, 1),
    "bandwidth": (1000, 200, -1), "security_devices": (14, 3, 0),
    "operating_system": (80, 40, 0), "server_threads": (2000, 300, -1),
}  # fmt: skip


def simulate(days, seed=0):
    random = np.random.default_rng(seed)

    def drift(memory, size):
        return lfilter([size * np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=days))

    pressure = drift(0.85, 0.8) + 1.3 * np.sin(2 * np.pi * np.arange(days) / 14)
    rows = pd.DataFrame({"time": pd.date_range("2025-01-01", periods=days)})
    scores = {}
    for group in GROUPS:
        condition = pressure + drift(0.9, 0.35)
        danger = np.array([expit(condition + drift(0.3, 0.45)) for _ in group.readings])
        for name, share in zip(group.readings, danger, strict=True):
            safest, worst, decimals = RANGES[name]
            reading = (safest + (worst - safest) * share).round(decimals)
            rows[name] = reading if decimals > 0 else reading.astype(int)
        overall = 0.75 * ([0.4, 0.3, 0.2, 0.1] @ danger) + 0.25 * danger.max(axis=0) ** 2
        scores[group.name] = (1 - overall if group.higher_is_safer else overall).round(2)
    return rows.assign(**scores, simulated=True)


if __name__ == "__main__":
    folder, rows = Path(__file__).parent, simulate(SCORED_DAYS + NEW_DAYS)
    rows[:SCORED_DAYS].to_csv(folder / "simulated-scores.csv", index=False)
    unscored = rows[SCORED_DAYS:].drop(columns=[group.name for group in GROUPS])
    unscored.to_csv(folder / "simulated-readings.csv", index=False)
