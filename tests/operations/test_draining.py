"""SIGTERM, to real processes that are at work."""

import http.client
import json
import re
import signal
import socket
import sqlite3
from contextlib import closing

import pytest
from websockets.exceptions import ConnectionClosed

from tests.rig.databases import SQLITE_FILE
from tests.rig.remote import RemoteWorld, read_until
from tests.rig.scripts import by_prompt
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, say


def begin(remote, method, path, body=None):
    """Send a request, and return its connection without reading the answer."""
    connection = http.client.HTTPConnection("127.0.0.1", remote.site.port, timeout=20)
    headers = {
        "Authorization": f"Bearer {remote.accounts['owner'].token}",
        "Content-Type": "application/json",
    }
    connection.request(method, path, body and json.dumps(body), headers)
    return connection


def test_a_rolling_restart_leaves_no_outcome_unknown(new_site, server):
    site = new_site("cluster", workers=2, environment={"SIGNOFF_LEASE_SECONDS": "600"})
    for worker in site.workers:
        worker.command += ["--concurrency", "4"]  # So that both get some of the six.
    remote = RemoteWorld(site, server)
    site.start()
    remote.configure()
    by_prompt(remote, go=[call("notify"), call("notify"), call("notify"), say("Done.")])
    holds = [Hold(), Hold(), None]
    server.tool("notify", hold=holds[0])
    chats = [remote.chat() for _ in range(6)]
    for chat in chats:
        chat.send("go")

    for step, worker in enumerate(site.workers):
        wait_for(lambda step=step: len(server.effects) == 6 * (step + 1))
        worker.send(signal.SIGTERM)
        worker.wait_for_line("Stopping")
        assert re.search(r"Stopping, with [2-4] ", worker.log)
        server.tool("notify", hold=holds[step + 1])
        holds[step].release()
        assert worker.wait() == 0
        site.start()

    # No lease runs out within this test, so each was handed back.
    assert [chat.ended()["outcome"] for chat in chats] == ["completed"] * 6
    assert [chat.statuses() for chat in chats] == [["succeeded"] * 3] * 6
    assert len(server.effects) == 18


@pytest.mark.thorough
def test_a_worker_takes_no_more_work_while_redis_is_silent(new_remote):
    remote = new_remote("cluster", environment={"SIGNOFF_LEASE_SECONDS": "600"})
    site, [worker], hold = remote.site, remote.site.workers, Hold()
    remote.configure()
    remote.server.tool("notify", hold=hold)
    remote.server.script(call("notify"))
    first, second = remote.chat(), remote.chat()
    first.send()
    assert hold.reached.wait(20)

    site.redis.process.send(signal.SIGSTOP)
    worker.send(signal.SIGTERM)
    worker.wait_for_line("Stopping")
    second.send()
    hold.release()

    assert worker.wait() == 0
    assert (first.statuses(), len(remote.server.requests)) == (["succeeded"], 1)
    assert "Traceback" not in worker.log


def test_a_server_sends_followers_away_and_finishes_other_requests(new_remote):
    remote = new_remote("embedded", environment={"SIGNOFF_DRAIN_SECONDS": "0.1"})
    site, never = remote.site, Hold()
    remote.configure()
    remote.server.tool("notify", hold=never)
    remote.server.script(call("notify"))
    chat = remote.chat()
    chat.send()
    assert never.reached.wait(20)

    with (
        remote.socket(f"{chat.path}?after=0") as follower,
        closing(begin(remote, "GET", f"/api/v1/{chat.path}/events/stream")) as stream,
        closing(begin(remote, "GET", f"/api/v1/turns/{chat.last_turn}?wait=300")) as waiter,
        closing(sqlite3.connect(site.data_dir / SQLITE_FILE, isolation_level=None)) as database,
        site.api() as balancer,
    ):
        read_until(follower, "call.started")
        events = stream.getresponse()
        database.execute("BEGIN IMMEDIATE")  # Holds up the next request.
        slow = begin(remote, "POST", "/api/v1/sessions", {"agent": "support"})
        assert balancer.get("/healthz").ok

        site.web.send(signal.SIGTERM)

        with pytest.raises(ConnectionClosed) as closed:
            follower.recv(20)
        assert closed.value.rcvd.code == 1012
        assert events.read().startswith(b": connected")
        refusal = waiter.getresponse()
        assert (refusal.status, json.load(refusal)["code"]) == (503, "stopping")
        assert refusal.headers["Retry-After"]
        readiness = balancer.get("/readyz")
        assert (readiness.status_code, readiness.json()["status"]) == (503, "stopping")
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", site.port))
        database.execute("ROLLBACK")
        with closing(slow):
            answer = slow.getresponse()
            assert (answer.status, answer.headers["Connection"]) == (201, "close")

        # The tool outlasts its grace.
        assert site.web.wait(20) == 0
        assert database.execute("SELECT status FROM agents_call").fetchall() == [("unknown",)]
    assert "Traceback" not in site.web.log
