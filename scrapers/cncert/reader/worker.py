"""Reading in a child process, which is kept for the next report.

PDFium is not thread-safe and cannot be interrupted. In a child, a file that hangs it, crashes it or
inflates without end costs that one report and nothing else.
"""

import atexit
import faulthandler
import os
import pickle
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from scrapers import ScrapeError, UnreadableReport
from scrapers.cncert.facts import Reading
from scrapers.limits import MAX_MEMORY_BYTES, MAX_REPORT_BYTES, MAX_SECONDS, too_large

_idle: list["_Worker"] = []


def read_report(data: bytes, *, max_seconds: float = MAX_SECONDS) -> Reading:
    """What a weekly report in PDF, HTML or text prints. Raises UnreadableReport for anything else."""
    if len(data) > MAX_REPORT_BYTES:
        raise too_large(f"{MAX_REPORT_BYTES >> 20} MB")
    worker = _idle_worker() or _Worker()
    try:
        outcome = worker.read(data, max_seconds)
    except BaseException:
        worker.stop()
        raise
    _idle.append(worker)
    if isinstance(outcome, UnreadableReport):
        raise outcome
    return outcome


def _idle_worker() -> "_Worker | None":
    with suppress(IndexError):
        while (worker := _idle.pop()).process.poll() is not None:
            worker.stop()
        return worker
    return None


class _Worker:
    def __init__(self) -> None:
        root = str(Path(__file__).parents[3])
        start = f"import sys; sys.path.append({root!r}); from {__name__} import serve; serve()"
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", start],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for the parent, and must not look like a bad report
        )
        assert self.process.stdin and self.process.stdout
        self.requests, self.replies = self.process.stdin, self.process.stdout
        if self.replies.read(1) != b"+":
            self.stop()
            raise ScrapeError("The report reader could not start; check that pypdfium2 is installed")

    def read(self, data: bytes, max_seconds: float) -> Reading | UnreadableReport:
        started = time.monotonic()
        try:
            pickle.dump((data, max_seconds), self.requests)
            self.requests.flush()
            return pickle.load(self.replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            if time.monotonic() - started >= max_seconds:
                raise UnreadableReport("too_slow", f"Reading the file took over {max_seconds:g} s") from None
            raise UnreadableReport("crashed", "The file crashed the reader, or used all its memory") from None

    def stop(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()


def serve() -> None:
    """The child: answer requests until the parent closes the pipe or dies."""
    from scrapers.cncert.reader.report import interpret

    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # a lower limit is already set
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    replies.write(b"+")
    while True:
        replies.flush()
        data, max_seconds = pickle.load(requests)
        faulthandler.dump_traceback_later(max_seconds, exit=True)  # fires even while C code runs
        try:
            pickle.dump(interpret(data), replies)
        except UnreadableReport as refusal:
            pickle.dump(refusal, replies)
        faulthandler.cancel_dump_traceback_later()


@atexit.register
def stop_workers() -> None:
    while _idle:
        _idle.pop().stop()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)  # two processes must not share one pipe
