import json
import os
import threading
from datetime import datetime, time
from http.server import BaseHTTPRequestHandler, HTTPServer

import duckdb
import pytest

from flows.runtime import clock


@pytest.fixture(autouse=True)
def naive_alone(monkeypatch):
    """Most of these tests are about the pipeline. Those about the models name them."""
    monkeypatch.setenv("SITCAST_MODELS", "naive")


@pytest.fixture
def set_today(monkeypatch):
    def set_(day):
        monkeypatch.setattr(clock, "now", lambda: datetime.combine(day, time(10)) + (datetime.now() - began))

    began = datetime.now()
    return set_


@pytest.fixture(scope="session")
def query():
    """Asks the published file, as an analyst would."""

    def ask(home, sql, *parameters):
        with duckdb.connect(home.store.published, read_only=True) as connection:
            return connection.execute(sql, parameters).fetchall()

    return ask


@pytest.fixture(scope="session")
def tables(query):
    """Every stored row, by table."""

    def read(home):
        names = [name for (name,) in query(home, "SELECT table_name FROM duckdb_tables()")]
        return {name: query(home, f"FROM {name} ORDER BY ALL") for name in {*names, "forecast_versions"}}

    return read


@pytest.fixture
def webhook(monkeypatch):
    """A receiver on loopback. `.received` has the alerts that it took; set `.status` to refuse them."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if server.status == 200:
                server.received.append(alert)
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.received, server.secret = 200, [], "s3cr3t-hook-token"
        monkeypatch.setenv("SITCAST_WEBHOOK", f"http://127.0.0.1:{server.server_port}/{server.secret}")
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def fresh_environment():
    """For a command in a process of its own, with no Prefect server set."""
    return {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
