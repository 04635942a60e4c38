"""Gives the flows a Prefect server: the user's, or one of the home's own."""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from flows import FlowError
from flows.runtime.home import Home

USUAL_PORT = 4200
# Prefect's logs still reach its server. The terminal gets sitcast's own words.
QUIET = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL", "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL"}


@contextmanager
def prefect_server(home: Home, *, scheduling: bool = False, port: int | None = 0) -> Iterator[None]:
    """Import flows inside this block: Prefect reads its settings once, as it loads.

    Our server's socket listens at once, so it starts while the caller loads its libraries, and the first
    request simply waits for it. Only with `scheduling` does it run schedules and the web interface.
    """
    home.create()
    os.environ.update(QUIET | dict(os.environ))
    if os.environ.get("PREFECT_API_URL"):
        _check_users_server()
        yield
        return
    home.prefect.mkdir(mode=0o700, exist_ok=True)
    log_path = home.prefect / "server.log"
    with _listen(port) as listener, log_path.open("ab") as log:
        os.environ.update(_settings_for(home, f"http://127.0.0.1:{listener.getsockname()[1]}"))
        mode = ["scheduling"] if scheduling else []
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", "flows.runtime.server_process", str(listener.fileno()), *mode],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=[listener.fileno()],
            start_new_session=True,  # Ctrl-C must leave it up, to hear that the flow was interrupted
        )
    try:
        yield
    except Exception as error:
        from httpx import HTTPError  # only Prefect's client speaks through httpx

        if server.poll() is not None or isinstance(error, HTTPError):
            raise FlowError(
                f"Prefect's server failed; {log_path} says why. The warehouse is whole. Check that the disk "
                f"has room; deleting {home.prefect} loses only Prefect's history of runs."
            ) from error
        raise
    finally:
        _flush_prefect()
        server.communicate()


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise FlowError(
            f"Port {port} is not free for Prefect's server. Choose another with --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _settings_for(home: Home, address: str) -> dict[str, str]:
    return {
        "PREFECT_HOME": str(home.prefect),
        "PREFECT_API_URL": f"{address}/api",
        "PREFECT_API_REQUEST_TIMEOUT": "300",
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        # By default any web page could call this server, and have it run a flow.
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": address,
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home.prefect / "ui"),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "no_proxy": ",".join(
            filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"])
        ),
    }


def _check_users_server() -> None:
    from prefect import get_client

    with get_client(sync_client=True) as client:
        if client.api_healthcheck():
            raise FlowError(
                "The Prefect server at PREFECT_API_URL does not answer. Nothing was changed. "
                "Start it, or unset the variable and sitcast starts its own."
            )


def _flush_prefect() -> None:
    """Sends the last events and logs while the server is still there."""
    if "prefect.events.worker" in sys.modules:
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker

        EventsWorker.drain_all(timeout=5)
        APILogWorker.drain_all(timeout=5)
