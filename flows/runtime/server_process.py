"""A Prefect server for one home: `python -m flows.runtime.server_process SOCKET_FD [scheduling]`.

It lives for as long as its standard input is open, so it never outlives the command that started it.
"""

import fcntl
import gc
import os
import socket
import sys
import threading
import time
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

SHUTDOWN_SECONDS = 5
MOST_HISTORY_BYTES = 20 << 20  # about a hundred runs


def serve(listener: socket.socket, *, scheduling: bool) -> None:
    folder = Path(os.environ["PREFECT_HOME"])
    stopping = threading.Event()
    threading.Thread(target=_stop_with_parent, args=(stopping,), daemon=True).start()
    with FileLock(folder / "start.lock"):
        is_alone = _join_users_of(folder)
        marker = folder / "migrated-by"
        database = folder / "prefect.db"
        is_whole = marker.exists() and database.exists()
        # What a kill during the first start leaves cannot be migrated. Only `serve` trims its history.
        if not is_whole or (is_alone and not scheduling and database.stat().st_size > MOST_HISTORY_BYTES):
            for leftover in (marker, *folder.glob("prefect.db*")):
                leftover.unlink(missing_ok=True)
        elif marker.read_text() == version("prefect"):
            os.environ["PREFECT_SERVER_DATABASE_MIGRATE_ON_START"] = "false"

        gc.disable()  # loading makes millions of objects and no garbage
        import uvicorn
        from prefect.server.api.server import create_app

        app = create_app(ephemeral=not scheduling, final=True)
        server = uvicorn.Server(uvicorn.Config(app, log_level="error"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while not server.started:
            if not thread.is_alive():
                sys.exit(1)
            time.sleep(0.01)
        marker.write_text(version("prefect"))
    gc.freeze()
    gc.enable()
    stopping.wait()
    server.should_exit = True
    thread.join()
    os._exit(0)


def _join_users_of(folder: Path) -> bool:
    """Whether no other server is using the folder. This one then does, until its process ends."""
    descriptor = os.open(folder / "in-use.lock", os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    finally:
        fcntl.flock(descriptor, fcntl.LOCK_SH)
    return True


def _stop_with_parent(stopping: threading.Event) -> None:
    os.read(sys.stdin.fileno(), 1)
    stopping.set()
    time.sleep(SHUTDOWN_SECONDS)
    os._exit(0)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), scheduling="scheduling" in sys.argv)
