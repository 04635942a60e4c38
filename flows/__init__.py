"""Wires the other packages together: Prefect flows, settings and the command line."""

import os

# Set before any library loads, whichever way in: the command, or a Prefect worker that imports a flow.
os.environ.update(DO_NOT_TRACK="1", PREFECT_SERVER_ANALYTICS_ENABLED="false")
os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")


class FlowError(Exception):
    """A command cannot go on. The message names the cause and is shown as it is."""
