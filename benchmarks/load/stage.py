"""A running site with a team, and a client for it."""

import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import aiohttp

from benchmarks.machine import model_server
from tests.rig.servers import Postgres, Redis
from tests.rig.site import Site

PEOPLE = ["ada", "bob", "admin"]
SECONDS_PER_REQUEST = 600


@asynccontextmanager
async def stage(shape):
    """One web process and, in a cluster, one worker. Settings are the defaults, with fsync on."""
    with ExitStack() as stack:
        url = stack.enter_context(model_server())
        environment = {
            "SIGNOFF_LEASE_SECONDS": "15",
            "SIGNOFF_LIMIT_REQUESTS_PER_MINUTE": "9999999",
        }
        cluster = {}
        if shape == "cluster":
            postgres, redis = (
                stack.enter_context(Postgres(fsync=True)),
                stack.enter_context(Redis()),
            )
            database_url = postgres.url(postgres.create_database())
            cluster = {"database_url": database_url, "redis_url": redis.url, "workers": 1}
        directory = stack.enter_context(tempfile.TemporaryDirectory())
        site = Site(directory, environment=environment, **cluster)
        stack.callback(site.kill)
        site.apply(json.dumps(_team(url)))
        site.start()
        connector = aiohttp.TCPConnector(limit=0)
        timeout = aiohttp.ClientTimeout(total=None, sock_read=SECONDS_PER_REQUEST)
        async with aiohttp.ClientSession(site.url, connector=connector, timeout=timeout) as http:
            yield Stage(site, http)
        for name, log in site.logs.items():
            if trouble := re.findall(r".* (?:WARNING|ERROR) .*", log):
                print(
                    f"{name} logged {len(trouble)} warnings:",
                    *trouble[:5],
                    sep="\n",
                    file=sys.stderr,
                )


class Stage:
    def __init__(self, site, http):
        self.site, self.http = site, http
        self.people = self.seed("people", PEOPLE)

    def seed(self, job, *arguments):
        command = [sys.executable, "-m", "benchmarks.load.seed", job, json.dumps(arguments)]
        environment = self.site.environment | {"DJANGO_SETTINGS_MODULE": "signoff.settings"}
        return json.loads(subprocess.check_output(command, env=environment))

    async def api(self, path, body=None, user="ada"):
        method = "GET" if body is None else "POST"
        url, headers = f"/api/v1/{path}", self._bearer(user)
        async with self.http.request(method, url, json=body, headers=headers) as response:
            response.raise_for_status()
            return await response.json()

    async def post(self, session, script, user="ada"):
        return (await self.api(f"sessions/{session}/messages", {"text": script}, user))["turn"]

    async def rest(self, turn, user="ada"):
        return await self.api(f"turns/{turn}?wait=300", user=user)

    async def seconds_to_model(self, session, user="ada"):
        """From posting a message until the model server has the request."""
        posted = time.time()
        turn = await self.post(session, "stamp=1 chunks=1", user)
        return float((await self.rest(turn, user))["output"]) - posted

    async def seconds_to_open(self, path, user="ada"):
        headers = {"Cookie": f"sessionid={self.people[user]['cookie']}"}
        began = time.perf_counter()
        async with self.http.get(path, headers=headers, allow_redirects=False) as response:
            await response.read()
            assert response.status == 200, (path, response.status)
        return time.perf_counter() - began

    async def socket(self, path, user="ada"):
        return await self.http.ws_connect(f"/ws/{path}", headers=self._bearer(user))

    def _bearer(self, user):
        return {"Authorization": f"Bearer {self.people[user]['token']}"}


async def each(function, items, at_once=8):
    """``function`` of every item, so many at a time."""
    places = asyncio.Semaphore(at_once)

    async def one(item):
        async with places:
            return await function(item)

    return await asyncio.gather(*map(one, items))


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1000


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


async def cpu_percent(processes, seconds):
    """Of one core, for all of them together."""
    before = sum(map(cpu_seconds, processes))
    await asyncio.sleep(seconds)
    return 100 * (sum(map(cpu_seconds, processes)) - before) / seconds


def _team(url):
    model = {"name": "m", "api": "openai-chat", "base_url": url, "model": "m"}
    return {
        "team": "bench",
        "models": [model | {"prices": {"input": 1, "output": 1}}],
        "tools": [{"name": "noop", "description": "-", "url": url.replace("/v1", "/stamp")}],
        "agents": [{"name": "bench", "model": "m", "tools": ["noop"]}],
    }
