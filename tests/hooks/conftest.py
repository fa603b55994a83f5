import json
import re
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import ModuleType

import pytest
from standardwebhooks import Webhook

from approvals.hooks import packages
from tests.rig.waiting import wait_for
from tests.webhooks.conftest import SECRET

GUIDE = (Path(__file__).parents[2] / "docs/hooks.md").read_text(encoding="utf-8")
PASS = {"verdict": "pass"}
ALLOW_REFUNDS = {"name": "refunds", "tool": "refund", "effect": "allow"}


def examples(language):
    return re.findall(f"```{language}\n(.*?)```", GUIDE, re.DOTALL)


@contextmanager
def serving(handler):
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    server.handle_error = lambda *_: None  # Signoff has hung up.
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}/hook"
    finally:
        server.shutdown()
        server.server_close()


class Service:
    """``answer`` is given each verified payload, and returns JSON, bytes or a status."""

    def __init__(self):
        self.told, self.answer = [], lambda told: PASS
        self.answering = threading.Event()
        self.answering.set()

    def entry(self, **fields):
        usual = {"name": "guard", "url": self.url, "moments": "before_call"}
        return usual | {"secret_env": "HOOK_SECRET"} | fields

    def wait(self, count):
        wait_for(lambda: len(self.told) >= count, what=f"{count} requests")
        return self.told


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    service = Service()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            service.told.append(told := Webhook(SECRET).verify(body, dict(self.headers)))
            service.answering.wait()
            answer = service.answer(told)
            self.send_response(answer if isinstance(answer, int) else 200)
            self.end_headers()
            self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

        def log_message(self, *arguments):
            pass

    with serving(Handler) as service.url:
        yield service
        service.answering.set()


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a package, given by moment and name each function or what an entry point says."""
    (record := tmp_path / "acme_hooks-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: acme-hooks\nVersion: 1\n")
    monkeypatch.setitem(sys.modules, "acme_hooks", module := ModuleType("acme_hooks"))

    def install(source="", **moments):
        exec(source, vars(module))
        lines = []
        for moment, hooks in moments.items():
            lines.append(f"[signoff.hooks.{moment}]")
            for name, hook in hooks.items():
                if callable(hook):
                    setattr(module, name, hook)
                lines.append(f"{name} = {f'acme_hooks:{name}' if callable(hook) else hook}")
        (record / "entry_points.txt").write_text("\n".join(lines))
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setattr(packages, "INSTALLED", packages.load_packages())

    return install
