"""A site of this test's own. Every name resolves to it, so no packet goes anywhere else."""

import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import aiohttp
import pytest


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        status, headers, body = self.server.pages.get(self.path, (404, {}, b""))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body() if callable(body) else body)

    def log_message(self, *arguments):
        pass


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.requests = {}, []
        self.origin = f"http://good.example:{self.server_port}"

    def page(self, path, body=b"", status=200, **headers):
        self.pages[path] = (status, headers, body)
        return self.origin + path

    @property
    def paths(self):
        return [path for path, _ in self.requests]


@pytest.fixture
def web(monkeypatch, settings):
    async def resolve(self, host, port=0, family=socket.AF_INET):
        found = {"host": "127.0.0.1", "port": site.server_port, "family": socket.AF_INET}
        return [{"hostname": host, "proto": 0, "flags": 0, **found}]

    monkeypatch.setattr(aiohttp.ThreadedResolver, "resolve", resolve)
    monkeypatch.setattr(aiohttp.connector, "DefaultResolver", aiohttp.ThreadedResolver)
    with Site() as site:
        settings.FETCH_PRIVATE_HOSTS = {("good.example", site.server_port)}
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield site
        site.shutdown()
