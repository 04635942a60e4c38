"""The weekly flow's schedule, and the process that keeps it."""

import asyncio
import os
import zlib
from datetime import UTC
from typing import cast
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.schedules import Cron, Schedule
from prefect.types.entrypoint import EntrypointType

from flows import FlowError
from flows.runtime import clock
from flows.runtime.home import Home
from flows.views.terminal import say
from flows.weekly import weekly

TIME_ZONE = "Asia/Shanghai"
# Most issues are out by Friday evening. The other days ask only the sources that are due.
WEEKLY_CRON = "0 18 * * 5"
RETRY_CRON = "0 18 * * 0-4,6"
ONLY_WHEN_DUE = {"only_when_due": True}


def schedules(cron: str | None = None) -> list[Schedule]:
    try:
        if cron:
            return [Cron(cron, timezone=TIME_ZONE, slug="own")]
    except ValueError as error:
        raise FlowError(
            f"--cron {cron!r} is no cron expression. Fridays at 18:00 is '{WEEKLY_CRON}'."
        ) from error
    return [
        Cron(WEEKLY_CRON, timezone=TIME_ZONE, slug="weekly"),
        Cron(RETRY_CRON, timezone=TIME_ZONE, slug="while-due", parameters=ONLY_WHEN_DUE),
    ]


def serve_weekly(home: Home, site: str | None, cron: str | None) -> None:
    # Runs start in the working folder, where a package of the user's might be named `flows` too.
    os.chdir(home.prefect if home.prefect.is_dir() else home.folder)
    runner = Runner(name="sitcast", limit=1, pause_on_shutdown=False, query_seconds=5)
    # Several homes may share a server, and each needs a deployment of its own.
    deployment = weekly.to_deployment(
        name=f"weekly-{zlib.crc32(bytes(home.folder)):08x}",
        schedules=schedules(cron),
        parameters={"home": str(home.folder), "site": site},
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    deployment_id = cast(UUID, runner.add_deployment(cast(RunnerDeployment, deployment)))
    with get_client(sync_client=True) as client:
        # One run catches up after downtime, so those missed are dropped: they would bring back an old --site.
        for missed in client.read_flow_runs(flow_run_filter=_missed_runs_of(deployment_id)):
            client.delete_flow_run(missed.id)
        client.create_flow_run_from_deployment(deployment_id, parameters=ONLY_WHEN_DUE)
    when = f"on '{cron}'" if cron else "on Fridays at 18:00, and daily for each source that is due"
    say(f"Serving the weekly flow for {home.folder}: now if a source is due, then {when} ({TIME_ZONE}).")
    say(f"Prefect's server is at {os.environ['PREFECT_API_URL'].removesuffix('/api')}. Ctrl-C stops this.")
    if os.environ.get("PREFECT_HOME") == str(home.prefect):
        say(f"Its login is in {home.prefect_login}.")
    asyncio.run(runner.start())


def _missed_runs_of(deployment_id: UUID) -> FlowRunFilter:
    return FlowRunFilter.model_validate(
        {
            "deployment_id": {"any_": [deployment_id]},
            "state": {"type": {"any_": ["SCHEDULED"]}},
            "expected_start_time": {"before_": clock.now().replace(tzinfo=UTC)},
        }
    )
