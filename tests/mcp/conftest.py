import json
import subprocess
import sys
from pathlib import Path

import pytest

from agents.mcp.pool import close_pool
from tests.scripted import calls, say

HERE = Path(__file__).parent
ALLOW = {"name": "tracking", "tool": "tracker__*", "effect": "allow"}


def listed(name, **fields):
    return {"name": name, "inputSchema": {"type": "object"}, **fields}


class Plain:
    """plain.py, as a command or as a process that listens."""

    def __init__(self, folder):
        self._folder, self._process, self._port = folder, None, 0
        self.offer(*map(listed, ("ping", "die", "hang", "flood", "fail")))
        (folder / "log").touch()

    def command(self, revision="2024-11-05"):
        return [sys.executable, "-S", str(HERE / "plain.py"), str(self._folder), revision]

    def start(self, revision="2025-03-26"):
        self.kill()
        command = [*self.command(revision), str(self._port)]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self._port = int(self._process.stdout.readline())
        self.origin = f"http://127.0.0.1:{self._port}"
        self.url = f"{self.origin}/mcp"
        return self.url

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process.stdout.close()

    def offer(self, *tools):
        (self._folder / "tools.json").write_text(json.dumps(tools))

    def got(self, fact):
        lines = map(json.loads, (self._folder / "log").read_text().splitlines())
        return [line[fact] for line in lines if fact in line]


@pytest.fixture
def plain(tmp_path):
    server = Plain(tmp_path)
    yield server
    server.kill()


@pytest.fixture(scope="package")
def official():
    from tests.mcp.official import serving

    with serving() as server:
        yield server


@pytest.fixture
def world(world):
    """``connect`` gives the agent the server ``tracker``, and ``use`` has it call tools."""

    def connect(rules=(ALLOW,), **entry):
        servers = [{"name": "tracker", **entry}]
        world.configure(mcp_servers=servers, agent={"tools": ["tracker__*"]}, rules=rules)

    def begin(*wanted):
        pairs = (each if isinstance(each, tuple) else (each, {}) for each in wanted)
        world.server.script(calls(*((f"tracker__{name}", given) for name, given in pairs)))
        world.server.respond_with(lambda request: say("Done."))
        chat = world.chat()
        chat.send()
        return chat

    def use(*wanted):
        chat = begin(*wanted)
        assert chat.ended()["outcome"] == "completed"
        return [(call["status"], call["result"]) for call in chat.list("calls")]

    def notices():
        return [event["data"]["message"] for event in world.chats[-1].events("notice")]

    world.connect, world.begin, world.use, world.notices = connect, begin, use, notices
    yield world
    world.kernel.call(close_pool())
