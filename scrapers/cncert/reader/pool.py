"""Reading in child processes, which are kept for the next reports.

There, a file that hangs the PDF library, crashes it or inflates without end costs that one report.
"""

import atexit
import faulthandler
import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType

from pebble import ProcessExpired, ProcessPool

from scrapers import ScrapeError, UnreadableReport
from scrapers.cncert.facts import Reading, Refusal
from scrapers.limits import MAX_MEMORY_BYTES, MAX_REPORT_BYTES, MAX_SECONDS, too_large

MOST_READERS = 4
FILES_PER_READER = 8  # fewer are read before another process has started

_pools: dict[int, ProcessPool] = {}  # by size
_choosing = threading.Lock()


def read_report(data: bytes, *, max_seconds: float = MAX_SECONDS) -> Reading:
    """What a weekly report in PDF, HTML or text prints. Raises UnreadableReport for anything else."""
    [outcome] = read_reports([data], max_seconds=max_seconds)
    if isinstance(outcome, Refusal):
        bug = RuntimeError(f"In the reader's process:\n{outcome.traceback}") if outcome.traceback else None
        raise UnreadableReport(outcome.code, outcome.detail) from bug
    return outcome


def read_reports(
    files: Sequence[bytes], *, max_seconds: float = MAX_SECONDS, most_readers: int = MOST_READERS
) -> list[Reading | Refusal]:
    readers = min(most_readers, os.cpu_count() or 1) if len(files) > FILES_PER_READER else 1
    for _ in range(2):  # a pool breaks if an idle reader is killed
        with _choosing:
            if readers not in _pools or not _pools[readers].active:
                _pools[readers] = ProcessPool(readers, initializer=_prepare, context=_Context())
            futures = [
                _pools[readers].schedule(_read, [data, max_seconds], timeout=max_seconds) for data in files
            ]
        with suppress(BrokenExecutor):
            return [_outcome(future, max_seconds) for future in futures]
    raise ScrapeError("The report reader could not start; check that pypdfium2 is installed")


@atexit.register
def stop_readers() -> None:
    while _pools:
        pool = _pools.popitem()[1]
        pool.stop()
        pool.join()


def _outcome(future: Future[Reading | Refusal], max_seconds: float) -> Reading | Refusal:
    try:
        return future.result()
    except TimeoutError:
        return Refusal("too_slow", f"Reading the file took over {max_seconds:g} s")
    except (ProcessExpired, MemoryError):
        return Refusal("crashed", "The file crashed the PDF library, or used all the reader's memory")


def _prepare() -> None:
    import scrapers.cncert.reader.report  # noqa: F401  (here, so that it does not count against a time-out)

    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Pebble's handler cannot run while C code does
    logging.disable()  # pdfminer warns of every odd font
    gc.freeze()
    gc.set_threshold(50_000)  # a page makes many objects, and few cycles
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # a lower limit is already set
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))


def _read(data: bytes, max_seconds: float) -> Reading | Refusal:
    from scrapers.cncert.reader.report import interpret

    faulthandler.dump_traceback_later(max_seconds + MAX_SECONDS, exit=True)  # in case the parent was killed
    try:
        if len(data) > MAX_REPORT_BYTES:
            raise too_large(f"{MAX_REPORT_BYTES >> 20} MB")
        return interpret(data)
    except UnreadableReport as refusal:
        return Refusal(refusal.code, str(refusal))
    except MemoryError:
        raise
    except Exception as error:
        detail = f"A bug in sitcast's reader, not a fault of the file: {error!r}. SITCAST_DEBUG=1 shows where"
        return Refusal("reader_bug", detail, traceback.format_exc())
    finally:
        faulthandler.cancel_dump_traceback_later()


class _Process(SpawnProcess):
    """Starts from any process, a Dask worker's daemon too, and without running the user's script again."""

    _starting = threading.Lock()

    def start(self) -> None:
        self.daemon = True  # or a parent that skips atexit, as a Dask worker does, would wait for it
        with self._starting:
            parent, main = vars(multiprocessing.current_process())["_config"], sys.modules["__main__"]
            is_daemon, sys.modules["__main__"] = parent.pop("daemon", False), ModuleType("__main__")
            try:
                super().start()
            finally:
                parent["daemon"], sys.modules["__main__"] = is_daemon, main


class _Context(SpawnContext):
    Process = _Process


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_pools.clear)  # two processes must not share one pipe
