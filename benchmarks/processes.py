"""Runs the installed command, and measures it."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Finished:
    output: str
    seconds: float
    peak_mb: float  # of its largest process


def sitcast(*arguments: object, check: bool = True) -> Finished:
    command = [str(part) for part in (Path(sys.executable).with_name("sitcast"), *arguments)]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if check and status:
        raise SystemExit(f"{' '.join(command[1:])} failed:\n{output}")
    return Finished(output, time.perf_counter() - started, usage.ru_maxrss / 1024)
