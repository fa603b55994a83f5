"""A whole installation in real processes, driven as its operator would. It needs no pytest."""

import os
import secrets
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin

import requests

from tests.rig.processes import Process, free_port

SIGNOFF = Path(sys.executable).with_name("signoff")
LEASE_SECONDS = 3


@dataclass(frozen=True)
class Account:
    name: str
    password: str
    token: str


class Api(requests.Session):
    """``api.post("/api/v1/sessions", json={...})``, with a token and a timeout."""

    def __init__(self, url, token=None):
        super().__init__()
        self.url = url
        self.trust_env = False
        if token:
            self.headers["Authorization"] = f"Bearer {token}"

    def request(self, method, url, **options):
        return super().request(method, urljoin(self.url, url), **{"timeout": 60, **options})


class Site:
    """Embedded by default. With both URLs and some workers, a cluster.

    ``web`` and each of ``workers`` is a ``Process``. A change to ``environment`` holds from the
    next start. ``starter`` has the ``Popen`` and ``run`` that start them.
    """

    def __init__(
        self,
        directory,
        *,
        database_url="",
        redis_url="",
        workers=0,
        environment=None,
        starter=subprocess,
    ):
        self._starter = starter
        self.directory = Path(directory)
        self.data_dir = self.directory / "data"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {
            **inherited_environment(),
            "SIGNOFF_DATA_DIR": str(self.data_dir),
            "SIGNOFF_LEASE_SECONDS": str(LEASE_SECONDS),
            "DATABASE_URL": database_url,
            "REDIS_URL": redis_url,
            **(environment or {}),
        }
        self.web = self._process("web", "serve", "--port", self.port)
        self.workers = [self._process(f"worker-{n + 1}", "worker") for n in range(workers)]

    @property
    def processes(self):
        return [self.web, *self.workers]

    @property
    def logs(self):
        return {process.log_path.stem: process.log for process in self.processes}

    def start(self):
        """Start whichever processes are not running, and wait until all are ready."""
        for process in self.processes:
            if not process.running:
                process.start()
        for process in self.processes:
            process.wait_for_line("is ready")
        return self

    def kill(self):
        """SIGKILL every process."""
        for process in self.processes:
            process.kill()

    def stop(self):
        """SIGTERM every process, and return their exit statuses."""
        return [process.stop() for process in self.processes]

    def restart(self):
        """Kill what still runs, and start again on the same port."""
        self.kill()
        self.start()

    def run(self, *arguments, input="", check=True):
        """Run ``signoff`` with these arguments, and return the completed process."""
        done = self._starter.run(
            [SIGNOFF, *map(str, arguments)],
            env=self.environment,
            cwd=self.directory,
            input=input,
            capture_output=True,
            text=True,
            timeout=100,
        )
        assert not (check and done.returncode), f"signoff {arguments} failed:\n{done.stderr}"
        return done

    def add_user(self, name, team="acme", role="member", groups=()):
        password = secrets.token_urlsafe()
        options = ["--team", team, "--role", role, *(f"--group={group}" for group in groups)]
        self.run("user", "add", name, *options, "--password-stdin", input=password)
        token = self.run("token", "create", name, "--team", team).stdout.strip()
        return Account(name, password, token)

    def apply(self, yaml_text, *options, check=True):
        path = self.directory / "team.yaml"
        path.write_text(yaml_text, encoding="utf-8")
        return self.run("apply", path, *options, check=check)

    def api(self, account=None):
        return Api(self.url, account and account.token)

    def _process(self, name, *arguments):
        log_path = self.directory / f"{name}.log"
        options = {"env": self.environment, "cwd": self.directory, "starter": self._starter}
        return Process([SIGNOFF, *arguments], log_path, **options)


def inherited_environment():
    """Without what would configure the site, or offer it a real model's key."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("SIGNOFF_", "DJANGO_", "OPENAI_", "ANTHROPIC_", "OTEL_"))
        # Compiling every module again would add seconds to each start.
        and name != "PYTHONDONTWRITEBYTECODE"
    }
