"""What a run leaves in Prefect's interface. Outside a Prefect flow, nothing."""

import logging

from flows.runtime import clock
from flows.runtime.progress import note
from flows.runtime.tasks import in_prefect


def flow_run_id() -> str | None:
    if not in_prefect():
        return None
    from prefect.runtime import flow_run

    return str(flow_run.id)


def log(words: str, *, is_failure: bool) -> None:
    """Under the task or flow that is running."""
    from prefect import get_run_logger

    get_run_logger().log(logging.ERROR if is_failure else logging.INFO, "%s", words)


def leave_summary(command: str, outcome: str, lines: list[str]) -> None:
    if not in_prefect():
        return
    from prefect.artifacts import create_markdown_artifact
    from prefect.runtime import deployment

    if deployment.id:  # no command is there to print it
        note(f"{clock.now():%Y-%m-%d %H:%M} UTC, {command}: {outcome}. {' '.join(lines)}")
    # An indented block, so that words from a report stay text.
    body = "\n".join(f"    {line}" for line in lines)
    create_markdown_artifact(f"## sitcast {command}: {outcome}\n\n{body}", key=f"sitcast-{command}")
