"""Timing rivals in turn, so that a noisy machine slows them alike."""

import statistics
import time
from collections.abc import Callable, Mapping


def median_seconds(rivals: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    seconds: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, work in rivals.items():
            started = time.perf_counter()
            work()
            seconds[name].append(time.perf_counter() - started)
    return {name: statistics.median(times) for name, times in seconds.items()}


def print_ratio(work: str, ours: float, peer_name: str, peer: float, peak_mb: float | None = None) -> None:
    verdict = f"{peer / ours:.1f}x faster" if ours <= peer else f"{ours / peer:.1f}x its time"
    memory = f", peak {peak_mb:,.0f} MB" if peak_mb else ""
    print(f"{work}: {ours:.3f} s{memory}; {peer_name}: {peer:.3f} s; {verdict}", flush=True)
