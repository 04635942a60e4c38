"""Runs independent jobs as Prefect tasks: here, or on a Dask cluster where one is set."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.utilities.annotations import quote

from flows import FlowError
from flows.console import progress_bar
from flows.settings import load_settings

Job = TypeVar("Job")
Result = TypeVar("Result")

JOBS_IN_FLIGHT = 32  # jobs may carry reports' bytes, so they are made as they are needed

# Prefect would otherwise hash every task's arguments for a cache that sitcast does not use.
stage = task(cache_policy=NO_CACHE, persist_result=False)


def fan_out(work: Callable[[Job], Result], jobs: Iterable[Job], title: str, total: int) -> list[Result]:
    """`work` on each of `total` jobs, in order. It must return its result and write nothing, as it may run
    on another machine."""
    address = load_settings().dask_address
    as_task: Task[..., Any] = stage(_do).with_options(name=title)
    # `quote` spares Prefect a walk through every array of a job in search of futures.
    calls: Iterator[dict[str, Any]] = ({"work": work, "job": quote(job)} for job in jobs)
    results: list[Result] = []
    with progress_bar(title) as advance:
        advance(0, total)
        for result in (
            _on_dask(as_task, calls, address) if address and total else (as_task(**c) for c in calls)
        ):
            results.append(result.unquote())
            advance(len(results), total)
    return results


def _do(work: Callable[[Any], Any], job: Any) -> Any:
    return quote(work(job))


def _on_dask(as_task: Task, calls: Iterable[dict[str, Any]], address: str) -> Iterator[Any]:
    try:
        from prefect_dask import DaskTaskRunner
    except ImportError as error:
        raise FlowError(
            "SITCAST_DASK_ADDRESS is set, but sitcast's `dask` extra is not installed."
        ) from error
    with DaskTaskRunner(address=address, client_kwargs={"timeout": 15}) as runner:
        waiting: deque[Any] = deque()
        for call in calls:
            waiting.append(runner.submit(as_task, call))
            if len(waiting) == JOBS_IN_FLIGHT:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
