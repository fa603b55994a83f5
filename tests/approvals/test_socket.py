"""The inbox's socket, when the push about a change never reaches it."""

from channels.testing import WebsocketCommunicator

from signoff import push
from signoff.accounts.tokens import create_token
from signoff.asgi import application
from tests.scripted import call


def test_an_edit_is_told_though_its_push_is_lost_and_the_count_stays(world, cast, monkeypatch):
    monkeypatch.setattr(push, "CHECK_SECONDS", 0.05)
    world.server.script(call("refund", {"amount": 2}))
    chat = world.chat()
    chat.send()
    [approval] = chat.pending()
    chat.waiting()
    headers = [(b"authorization", f"Bearer {create_token(cast.admin)}".encode())]
    edit = {"digest": approval["digest"], "arguments": {"amount": 20}}
    monkeypatch.setattr(push.Feed, "publish", lambda *_: None)

    async def connect():
        socket = WebsocketCommunicator(application, "/ws/inbox?scope=team", headers)
        await socket.connect(20)
        return socket

    run = world.kernel.call
    socket = run(connect())
    first = run(socket.receive_json_from(20))
    world.post(f"approvals/{approval['id']}/edit", edit)

    second = run(socket.receive_json_from(20))
    assert (second["type"], second["data"]) == ("inbox.count", first["data"])
    run(socket.disconnect(timeout=20))
