"""Wires the other packages together: Prefect flows, settings and the command line."""

import os

# Set before any library loads, whichever way in: the command, or a Prefect worker that imports a flow.
os.environ.update(DO_NOT_TRACK="1", PREFECT_SERVER_ANALYTICS_ENABLED="false")
os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")
# A flow ends by waiting out this interval, which is otherwise two seconds.
os.environ.setdefault("PREFECT_LOGGING_TO_API_BATCH_INTERVAL", "0.2")


class FlowError(Exception):
    """A command cannot go on. The message names the cause and is shown as it is."""
