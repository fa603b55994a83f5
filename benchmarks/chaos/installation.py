"""The site under test, with its servers and its team."""

import json
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import redis

from benchmarks.chaos.outside import AGENT, ASKING, REPEATABLE, TOOLS
from tests.rig.servers import Postgres, Redis
from tests.rig.site import Account, Site
from tests.scripted import ScriptedServer

LEASE_SECONDS = 2
# So small that most sessions are compacted.
WINDOW_TOKENS = 3000
ENVIRONMENT = {
    "SIGNOFF_LEASE_SECONDS": str(LEASE_SECONDS),
    "SIGNOFF_LIMIT_REQUESTS_PER_MINUTE": "1000000",
    "SIGNOFF_LOG_FORMAT": "json",
    "SIGNOFF_LOG_LEVEL": "WARNING",
}


class Installation(Site):
    account: Account
    # Only in a cluster.
    postgres: Postgres
    redis: Redis

    def versions(self) -> dict[str, str]:
        if not self.workers:
            return {"SQLite": sqlite3.sqlite_version}
        with redis.Redis.from_url(self.redis.url) as client:
            return {
                "PostgreSQL": self.postgres.execute("SHOW server_version")[0][0].split()[0],
                "Redis": client.info()["redis_version"],
            }


@contextmanager
def install(
    directory: Path, shape: str, server: ScriptedServer, *, fenced: bool
) -> Iterator[Installation]:
    with ExitStack() as cleanup:
        if shape == "cluster":
            site = _cluster(directory, cleanup)
        else:
            site = Installation(directory, environment=ENVIRONMENT)
        cleanup.callback(site.kill)
        if not fenced:
            for worker in site.workers:
                worker.command[:1] = [sys.executable, "-m", "benchmarks.chaos.unfenced"]
        for process in site.processes:  # They get ready while the team is made.
            process.start()
        site.account = site.add_user("ada")
        site.apply(json.dumps(_team_file(server)))
        yield site.start()


def _cluster(directory: Path, cleanup: ExitStack) -> Installation:
    # Only processes fail here, never the machine, so a commit is safe without fsync.
    postgres = cleanup.enter_context(Postgres(fsync=False))
    broker = cleanup.enter_context(Redis())
    urls = {"database_url": postgres.url(postgres.create_database()), "redis_url": broker.url}
    site = Installation(directory, **urls, workers=2, environment=ENVIRONMENT)
    site.postgres, site.redis = postgres, broker
    return site


def _team_file(server: ScriptedServer) -> dict[str, Any]:
    model = {"api": "openai-chat", "base_url": server.url, "model": "scripted"}
    tools = [
        {
            "name": name,
            "url": server.tool_url(name),
            "parameters": {"type": "object", "properties": {"ref": {"type": "string"}}},
            "repeatable": name in REPEATABLE,
            "parallel": True,
        }
        for name in TOOLS
    ]
    return {
        "team": "acme",
        "models": [{"name": "main", "context_window": WINDOW_TOKENS, **model}],
        "tools": tools,
        "agents": [
            {"name": AGENT, "model": "main", "tools": [*TOOLS, "ask_user"], "subagents": [AGENT]}
        ],
        "rules": [
            {"name": name, "tool": name, "effect": "ask" if name in ASKING else "allow"}
            for name in TOOLS
        ],
    }
