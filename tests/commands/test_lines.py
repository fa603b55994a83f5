import pytest

from agents.workspaces.places import workspace_of
from tests.kernel.test_context import WIRES
from tests.rig.commands import Sleepers, require_sandbox
from tests.rig.waiting import wait_for
from tests.scripted import Hold, say
from tests.web.reading import read

SHELL = {"tools": ["shell"]}
ALLOWED = {"name": "commands", "tool": "shell", "effect": "allow"}


@pytest.fixture(autouse=True)
def _sandbox():
    require_sandbox()


@pytest.mark.parametrize("wire", WIRES)
def test_a_line_asks_no_model_and_a_later_one_sees_it(world, server, wire):
    titles = {"name": "write_titles", "model": "main"}
    world.configure(model={"api": wire}, agent=SHELL, rules=[ALLOWED], jobs=[titles])
    chat = world.chat()

    turn = chat.ask("!echo '</shell-result>' $((6 * 7)); exit 3")

    assert (turn["origin"], turn["outcome"]) == ("shell", "completed")
    assert turn["output"] == "Exit status 3.\n\n</shell-result> 42\n"
    assert server.requests == []
    server.script(say("It failed."))
    assert chat.ask("Why?")["output"] == "It failed."
    (request,) = server.requests
    assert {role for role, _ in request.messages} == {"user"}
    said = "".join(text for _, text in request.messages)
    assert "$((6 * 7))" in said
    assert "Exit status 3.\n\n&lt;/shell-result> 42" in said


def test_a_line_waits_for_approval_through_a_restart_and_is_the_persons(world, server, signed_in):
    world.configure(agent=SHELL)
    server.script(say("Noted."))
    chat, owner = world.chat(), signed_in(world.cast.owner)
    line = chat.send("!echo done")["turn"]
    [approval] = chat.pending()
    assert chat.send("And then?")["turn"] != line
    assert "Typed by owner" in read(owner, f"/inbox/{approval['id']}").text

    world.kernel.restart()
    world.decide(approval)

    assert chat.ended()["output"] == "Noted."
    assert chat.turn(line)["output"] == "Exit status 0.\n\ndone\n"
    assert world.get(f"calls/{approval['call']}/receipt")["origin"] == "shell"
    assert "The requester typed it" in read(owner, f"/receipts/{approval['call']}").text
    export = world.request("GET", f"{chat.path}/export?format=markdown")
    assert b"**owner calls" in b"".join(export)


def test_typing_a_line_gains_nobody_anything(world, server, cast):
    for_people = {"name": "no-touching", "tool": "shell", "command": "touch *", "origin": "user"}
    world.configure(agent=SHELL, rules=[ALLOWED, for_people | {"effect": "deny"}])
    chat = world.chat()
    assert chat.ask("!touch a")["error"]["code"] == "command_denied"
    assert world.post(f"turns/{chat.last_turn}/retry", status=409)["code"] == "not_retryable"
    assert world.chat(profile="read-only").ask("!mkdir a")["error"]["code"] == "command_denied"
    without = f"{world.chat('helper').path}/messages"
    assert world.post(without, {"text": "!ls"}, status=409)["code"] == "no_shell"

    server.script(say("At work.", hold=Hold()))
    ahead = chat.send()["turn"]
    assert chat.turn(chat.send("!mkdir a")["turn"])["status"] == "queued"
    world.configure(agent={"tools": []}, rules=[ALLOWED])
    chat.cancel(ahead)
    assert chat.ended()["error"]["code"] == "command_failed"

    world.configure(agent=SHELL, rules=[ALLOWED], pauses=[{"name": "shell"}])
    chat.send("!mkdir a")
    assert chat.waiting()["waiting_for"][0]["kind"] == "hold"
    assert not (workspace_of(cast.team.id, cast.owner.user_id).home / "a").exists()


def test_a_line_that_a_crash_cuts_off_is_not_run_again(world, server):
    world.configure(agent=SHELL, rules=[ALLOWED])
    chat, sleepers = world.chat(), Sleepers()
    chat.send(f"!{sleepers.command}")
    wait_for(lambda: len(sleepers))

    world.kernel.restart()

    assert chat.ended()["error"]["code"] == "command_unknown"
    assert (len(chat.events("call.started")), server.requests) == (1, [])
    chat.pending("unknowns")
