import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from scrapers import client
from scrapers.archive import Archive


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        """A route is a body, a status, a function of this handler, or a list of those to give in turn."""
        self.server.requests.append(self.path)
        self.server.headers.append(self.headers)
        route = self.server.routes.get(self.path.partition("?")[0], 404)
        if isinstance(route, list):
            route = route.pop(0) if len(route) > 1 else route[0]
        with suppress(ConnectionError):
            if callable(route):
                route(self)
            elif isinstance(route, int):
                self.answer(route)
            else:
                self.answer(200, route.encode() if isinstance(route, str) else route)

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def start_server():
    """Starts scripted servers on loopback."""
    servers = []

    def start(tls=None):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.routes, server.requests, server.headers = {}, [], []
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def archive(tmp_path):
    return Archive(tmp_path / "archive")


@pytest.fixture
def waits(monkeypatch):
    """The client's sleeps, noted and not slept."""
    asked = []
    monkeypatch.setattr(client, "time", SimpleNamespace(sleep=asked.append, monotonic=time.monotonic))
    return asked
