"""Sockets and streams end with access, and do not wait for a slow client for ever."""

import json
import select
import socket as sockets
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed

from tests.rig.remote import read_until
from tests.scripted import Hold, say
from tests.sharing.company import share, unshare


def reason_for_closing(socket):
    reason = read_until(socket, "access.ended")[-1]["data"]["code"]
    with pytest.raises(ConnectionClosed, match="4403"):
        socket.recv(20)
    return reason


def test_connections_end_with_their_access(remote):
    remote.configure()
    hold = Hold()
    remote.server.script(say("A secret.", hold=hold))
    chat, api = remote.chat(), remote.site.api(remote.accounts["teammate"])
    shared, turn = share(chat, None, "read"), chat.send()["turn"]
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        poll = pool.submit(remote.request, "GET", f"turns/{turn}?wait=30", member="teammate")
        theirs, own, inbox = (
            stack.enter_context(remote.socket(*address))
            for address in [(chat.path, "teammate"), (chat.path, "owner"), ("inbox", "teammate")]
        )
        stream = stack.enter_context(api.get(f"/api/v1/{chat.path}/events/stream", stream=True))
        read_until(theirs, "text.delta")

        unshare(chat, shared)
        assert reason_for_closing(theirs) == "unshared"
        assert '"code":"unshared"' in stream.text.rpartition("event: access.ended")[2]
        hold.release()
        read_until(own, "turn.ended")
        assert poll.result().status_code == 404

        with remote.socket("inbox?member=another", "teammate") as of_another_page:
            assert reason_for_closing(of_another_page) == "team_changed"

        remote.request("DELETE", "members/teammate", member="admin")
        assert reason_for_closing(inbox) == "invalid_token"


def test_a_client_that_takes_nothing_is_dropped_and_catches_up(new_remote):
    remote = new_remote("embedded", environment={"SIGNOFF_LIMIT_SLOW_CLIENT_SECONDS": "1"})
    remote.configure()
    remote.server.script(say("Busy.", hold=Hold()))
    chat = remote.chat()
    chat.send()
    for _ in range(8):  # More than the system's buffers hold.
        chat.send("x" * 1_000_000)

    def stall(path, *headers):
        client = sockets.create_connection(("127.0.0.1", remote.site.port))
        bearer = f"Authorization: Bearer {remote.accounts['owner'].token}"
        lines = [f"GET {path} HTTP/1.1", "Host: 127.0.0.1", bearer, *headers, "", ""]
        client.sendall("\r\n".join(lines).encode())
        return client

    upgrade = ["Upgrade: websocket", "Connection: Upgrade", "Sec-WebSocket-Version: 13"]
    with (
        stall(f"/ws/{chat.path}", *upgrade, f"Sec-WebSocket-Key: {'A' * 22}==") as socket,
        stall(f"/api/v1/{chat.path}/events/stream") as stream,
    ):
        for client, status in [(socket, b"101"), (stream, b"200")]:
            assert client.recv(12).endswith(status)
            hang_up = select.poll()
            hang_up.register(client, select.POLLHUP)
            assert hang_up.poll(15_000)

    with remote.socket(f"{chat.path}?after=2", max_size=None) as socket:
        assert [json.loads(socket.recv(20))["seq"] for _ in range(8)] == list(range(3, 11))
    assert "Traceback" not in remote.site.web.log
