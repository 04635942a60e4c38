"""Gives the flows a Prefect server: the user's, or one of the home's own."""

import os
import secrets
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from flows import FlowError
from flows.runtime.home import Home

LOOPBACK, USUAL_PORT = "127.0.0.1", 4200
# Prefect's logs still reach its server. The terminal gets sitcast's own words.
QUIET = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL", "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL"}
# Relative, as a home's name may hold characters that mean something in an address.
OWN_DATABASE = {"PREFECT_SERVER_DATABASE_CONNECTION_URL": "sqlite+aiosqlite:///prefect.db"}


@contextmanager
def prefect_server(
    home: Home, *, scheduling: bool = False, host: str = LOOPBACK, port: int | None = 0
) -> Iterator[None]:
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
    with _listen(host, port) as listener, log_path.open("ab") as log:
        os.environ.update(_settings_for(home, *listener.getsockname()))
        mode = ["scheduling"] if scheduling else []
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", "flows.runtime.server_process", str(listener.fileno()), *mode],
            # Prefect takes settings from files in the working folder, and would migrate the database there.
            cwd=home.prefect,
            env={name: value for name, value in os.environ.items() if not _names_a_database(name)}
            | OWN_DATABASE,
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


def _names_a_database(variable: str) -> bool:
    return variable.upper().startswith(("PREFECT_SERVER_DATABASE_", "PREFECT_API_DATABASE_"))


def _listen(host: str, port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((host, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(host, 0)
        raise FlowError(
            f"Prefect's server cannot use {host}, port {port}: {error.strerror}. Change --host or --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _login(home: Home) -> str:
    """The home's own `user:password`, which only its owner can read."""
    from boltons.fileutils import atomic_save
    from filelock import FileLock

    with FileLock(home.prefect / "login.lock"):
        if not home.prefect_login.exists():
            with atomic_save(home.prefect_login, file_perms=0o600, overwrite_part=True) as file:
                file.write(f"sitcast:{secrets.token_urlsafe()}".encode())
    return home.prefect_login.read_text().strip()


def _settings_for(home: Home, host: str, port: int) -> dict[str, str]:
    host = LOOPBACK if host == "0.0.0.0" else host
    address, login = f"http://{host}:{port}", _login(home)
    return {
        "PREFECT_HOME": str(home.prefect),
        "PREFECT_API_URL": f"{address}/api",
        "PREFECT_API_AUTH_STRING": login,
        "PREFECT_SERVER_API_AUTH_STRING": login,
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_API_REQUEST_TIMEOUT": "300",
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        # By default any web page could call this server, and have it run a flow.
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": address,
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home.prefect / "ui"),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "no_proxy": ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), host])),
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
