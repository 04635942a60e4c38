"""Flows and stages are Prefect's only where someone can watch them. Elsewhere they are plain calls."""

import inspect
import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from flows.runtime.home import Home
from flows.runtime.prefect_server import prefect_server

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def in_prefect() -> bool:
    """Whether a Prefect flow is running here. Asking does not load Prefect."""
    context = sys.modules.get("prefect.context")
    return bool(context and context.FlowRunContext.get())


def as_task(work: Callable[..., Any], name: str) -> Any:
    from prefect import task
    from prefect.cache_policies import NO_CACHE

    # Prefect would otherwise hash every argument for a cache that sitcast does not use.
    return task(name=name, cache_policy=NO_CACHE, persist_result=False)(work)


def stage(work: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @wraps(work)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return (as_task(work, work.__name__) if in_prefect() else work)(*args, **kwargs)

    return call


def offline_flow(name: str) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """A Prefect flow if the user has named a Prefect server or a Dask cluster. Its `home` is a folder."""

    def decorate(work: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        @wraps(work)
        def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            if not (os.environ.get("PREFECT_API_URL") or os.environ.get("SITCAST_DASK_ADDRESS")):
                return work(*args, **kwargs)
            with prefect_server(Home(inspect.signature(work).bind(*args, **kwargs).arguments.get("home"))):
                from prefect import flow

                # Without parameters, so that Prefect's server is sent none of a user's data.
                def run() -> Result:
                    return work(*args, **kwargs)

                return flow(name=name, persist_result=False)(run)()

        return call

    return decorate
