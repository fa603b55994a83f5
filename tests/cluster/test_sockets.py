"""Sockets, server-sent events and long polls, on real servers."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.rig.remote import read_until
from tests.scripted import Hold, call, say


def streamed(events, kind="text"):
    return "".join(event["data"]["text"] for event in events if event["type"] == f"{kind}.delta")


def stored(events):
    return [event for event in events if event["seq"]]


def test_a_client_follows_a_turn_and_can_catch_up_from_anywhere(remote):
    remote.configure()
    hold = Hold()
    remote.server.script(
        call("refund", {"amount": 10**30}, text="First 🙂 half, second half.", hold=hold),
        say("Refunded.", reasoning="It went through."),
    )
    chat = remote.chat()
    with (
        remote.socket(chat.path) as early,
        remote.socket("inbox", "admin") as inbox,
        remote.socket("inbox", "teammate") as uninvolved,
        ThreadPoolExecutor() as pool,
    ):
        assert read_until(inbox, "inbox.count")[0]["data"] == {"pending": 0}
        turn = chat.send()["turn"]
        seen_early = read_until(early, "text.delta")
        poll = pool.submit(remote.get, f"turns/{turn}?wait=30")
        assert remote.get(f"turns/{turn}?wait=0.05")["status"] == "running"
        with remote.socket(f"{chat.path}?after=1") as late:
            seen_late = read_until(late, "text.delta")
            assert streamed(seen_late) == "First 🙂 half,"
            hold.release()
            assert poll.result()["status"] == "waiting"
            asked, count = read_until(inbox, "inbox.count")
            assert (asked["type"], count["data"]) == ("approval.requested", {"pending": 1})
            remote.decide(asked["data"], member="admin")
            assert remote.get(f"turns/{turn}?wait=30")["status"] == "ended"
            seen_late += read_until(late, "turn.ended")
        seen_early += read_until(early, "turn.ended")
        assert read_until(inbox, "approval.resolved")[-1]["data"]["status"] == "approved"
        read_until(uninvolved, "inbox.count")
        with pytest.raises(TimeoutError):
            uninvolved.recv(0)

    assert (stored(seen_early), stored(seen_late)) == (chat.events(), chat.events()[1:])
    assert streamed(seen_early) == streamed(seen_late) == "First 🙂 half, second half.Refunded."
    assert streamed(seen_early, "reasoning") == "It went through."

    url = f"/api/v1/{chat.path}/events/stream"
    api = remote.site.api(remote.accounts["owner"])
    with api.get(url, headers={"Last-Event-ID": "3"}, stream=True) as response:
        lines = (line for line in response.iter_lines(None) if line.startswith(b"data: "))
        assert [json.loads(next(lines)[6:]) for _ in chat.events()[3:]] == chat.events()[3:]


def test_a_socket_admits_only_those_who_may_read(new_remote):
    remote = new_remote("embedded", environment={"SIGNOFF_LIMIT_SOCKET_MESSAGE_BYTES": "1000"})
    remote.configure()
    path = remote.chat().path
    account = remote.site.add_user("browser")
    browser = remote.site.api()
    browser.get("/accounts/login")
    form = {"login": account.name, "password": account.password}
    browser.post("/accounts/login", form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
    cookie = {"additional_headers": {"Cookie": f"sessionid={browser.cookies['sessionid']}"}}

    def admits(path, member, **options):
        try:
            with remote.socket(path, member, **options):
                return True
        except InvalidStatus as refusal:
            return refusal.response.status_code

    members = ["owner", "teammate", "admin", "outsider", None]
    assert [admits(path, member) for member in members] == [True, 403, 403, 403, 403]
    assert [admits("inbox", member) for member in members] == [True, True, True, True, 403]
    assert admits(f"{path}?after=soon", "owner") == admits("sessions/none", "owner") == 403
    origins = [remote.site.url, "http://127.0.0.1:1", "http://elsewhere.example", None]
    assert [admits("inbox", None, origin=o, **cookie) for o in origins] == [True, *[403] * 3]
    with remote.socket(path) as socket:
        socket.send("x" * 1001)
        with pytest.raises(ConnectionClosed, match="1009"):
            socket.recv(10)
