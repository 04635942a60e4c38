"""Runs independent jobs: here, or on a Dask cluster where one is set."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from multiprocessing.pool import ThreadPool
from types import SimpleNamespace
from typing import Any, TypeVar

from flows import FlowError
from flows.runtime.progress import progress_bar
from flows.runtime.settings import load_settings
from flows.runtime.tasks import as_task

Job = TypeVar("Job")
Result = TypeVar("Result")

JOBS_IN_FLIGHT = 32  # jobs may carry reports' bytes, so they are made as they are needed
FORECASTING_THREADS = 2  # a job of 250 series can take 700 MB
DASK_CONNECT_SECONDS = 15


def fan_out(
    work: Callable[[Job], Result], jobs: Iterable[Job], title: str, total: int, threads: int = 1
) -> list[Result]:
    """`work` on each of `total` jobs, in order. It must return its result and write nothing, as it may run
    on another machine. Without a cluster it runs here, on that many `threads`."""
    address = load_settings().dask_address
    calls = (partial(work, job) for job in jobs)
    results: list[Result] = []
    with progress_bar(title) as advance, ExitStack() as stack:
        if address and total:
            finished = _on_dask(as_task(_call, title), calls, address)
        elif min(threads, total) > 1:
            finished = stack.enter_context(ThreadPool(threads)).imap(_call, calls)
        else:
            finished = map(_call, calls)
        advance(0, total)
        for done in finished:
            results.append(done.result)
            advance(len(results), total)
    return results


def fanning_out(title: str) -> Callable[[Callable[[Any], Any], list[Any]], list[Any]]:
    """`fan_out` for the forecasters' jobs, which share no state and mostly leave the interpreter free."""
    return lambda work, jobs: fan_out(work, jobs, title, len(jobs), FORECASTING_THREADS)


def _call(call: Callable[[], Any]) -> SimpleNamespace:
    """Job and result travel in objects that Prefect and Dask do not search, item by item, for futures."""
    return SimpleNamespace(result=call())


def _on_dask(task: Any, calls: Iterable[Callable[[], Any]], address: str) -> Iterator[Any]:
    try:
        from prefect_dask import DaskTaskRunner
    except ImportError as error:
        raise FlowError(
            "SITCAST_DASK_ADDRESS is set, but sitcast's `dask` extra is not installed."
        ) from error
    with ExitStack() as stack:
        runner = DaskTaskRunner(address=address, client_kwargs={"timeout": DASK_CONNECT_SECONDS})
        try:
            workers = stack.enter_context(runner).client.nthreads()
        except (OSError, ValueError) as error:
            raise FlowError(f"The Dask scheduler at {address} cannot be reached: {error}") from error
        if not workers:
            raise FlowError(f"The Dask scheduler at {address} has no workers.")
        waiting: deque[Any] = deque()
        for call in calls:
            waiting.append(runner.submit(task, {"call": call}))
            if len(waiting) == JOBS_IN_FLIGHT:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
