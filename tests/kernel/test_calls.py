"""What a model may get wrong in a call, and what a tool may do in return."""

import json
from dataclasses import replace

import pytest

from agents.workspaces.places import Workspace
from tests.rig.processes import free_port
from tests.scripted import Hold, call, calls, say

pytestmark = pytest.mark.both_databases


def result_of(world, reply):
    world.server.script(reply, say("Done."))
    chat = world.chat()
    assert chat.ask()["outcome"] == "completed"
    return chat.statuses()[0], world.server.requests[-1].results[0]


def test_bad_calls_get_errors_that_the_model_can_act_on(world):
    bad = {
        ("refnud", "{}"): "The tools are: lookup, notify, refund",
        ("no such/tool!", "{}"): "There is no tool named",
        ("refund", '{"amount": "ten"}'): 'amount: "ten" is not of type "number"',
        ("refund", "{}"): '"amount" is a required property',
        ("refund", '{"amount": 1'): 'They began: {"amount": 1',
        ("refund", "[1]"): "not a JSON object",
        ("refund", '{"amount": NaN}'): "not a finite number",
        ("refund", '{"amount": 1e999}'): "not a finite number",
        ("refund", '{"a":' * 70 + "1" + "}" * 70): "64 levels",
        ("read_file", '{"file": "a"}'): '"path" is a required property',
    }
    world.server.script(calls(*bad), say("Sorry."))
    chat = world.chat()

    assert chat.ask()["outcome"] == "completed"

    assert set(chat.statuses()) == {"failed"}
    for result, expected in zip(world.server.requests[-1].results, bad.values(), strict=True):
        assert expected in result
    assert world.server.effects == world.all("approvals") == []


def test_arguments_cut_off_by_the_limit_are_not_repaired(world):
    status, result = result_of(world, call("notify", '{"order": "12', stop="length"))

    assert (status, world.server.effects) == ("failed", [])
    assert "cut off" in result


def test_a_response_may_hold_only_so_many_calls(world, settings):
    settings.LIMITS = replace(settings.LIMITS, calls_per_round=2)
    world.server.script(calls(*[("lookup", {})] * 3), say("Done."))
    chat = world.chat()
    chat.ask()

    assert chat.statuses() == ["succeeded", "succeeded", "failed"]


@pytest.mark.parametrize("wire", ["openai-chat", "openai-responses", "anthropic"])
def test_reused_and_odd_call_ids_pair_correctly(world, wire):
    world.configure(model={"api": wire})
    world.server.tool("lookup", lambda arguments: arguments["order"])
    ids = ["call_0", "call_0", "functions.lookup:0", "x" * 300]
    world.server.script(*(call("lookup", {"order": str(n)}, id=id) for n, id in enumerate(ids)))
    world.server.script(say("Done."))

    assert world.chat().ask()["outcome"] == "completed"
    assert world.server.requests[-1].results == ["0", "1", "2", "3"]


def test_nul_and_lone_surrogates_are_replaced_and_emoji_survive(world):
    world.server.tool("lookup", b"out\x00put \xf0\x9f\x99\x82")
    arguments = r'{"k\u0000": "a\ud800", "order": "\ud83d\ude42"}'
    world.server.script(call("lookup", arguments, text="te\x00xt"), say("end\ud800 🙂"))
    chat = world.chat()

    assert chat.ask("in\x00put \udc00")["output"] == "end\ufffd 🙂"

    assert world.server.effects[0].arguments == {"k\ufffd": "a\ufffd", "order": "🙂"}
    assert world.server.requests[-1].messages == [
        ("user", "in\ufffdput \ufffd"),
        ("assistant", "te\ufffdxt"),
        ("tool", "out\ufffdput 🙂"),
    ]


def test_key_order_and_large_numbers_survive_storage(world):
    arguments = '{"zeta":12345678901234567890123,"amount":1.5,"b":{"y":1,"a":2}}'
    world.server.script(call("refund", arguments), say("Done."))
    chat = world.chat()
    chat.send()
    chat.waiting()
    world.kernel.restart()
    world.decide(chat.pending()[0])
    chat.ended()

    sent = world.server.requests[-1].body["messages"][2]["tool_calls"][0]["function"]
    assert sent["arguments"] == arguments
    assert world.server.effects[0].arguments == json.loads(arguments)


def test_parallel_calls_overlap_and_others_wait_their_turn(world):
    hold = Hold()
    world.server.tool("lookup", hold=hold)
    world.server.script(calls(("lookup", {}), ("lookup", {}), ("notify", {})), say("Done."))
    chat = world.chat()
    chat.send()
    assert hold.reached.wait(10)

    assert chat.statuses() == ["running", "running", "pending"]
    hold.release()
    assert chat.ended()["outcome"] == "completed"


@pytest.mark.parametrize(
    ("tool", "behaviour", "status", "words"),
    [
        ("notify", {"result": "No stock.", "status": 409}, "failed", "HTTP 409. No stock."),
        ("notify", {"status": 302, "headers": {"Location": "/tools/refund"}}, "failed", "HTTP 302"),
        ("notify", {"status": 504}, "unknown", "may or may not"),
        ("notify", {"drop": True}, "unknown", "connection was lost"),
        ("lookup", {"drop": True}, "failed", "connection was lost"),
        ("notify", {"result": ""}, "succeeded", "returned nothing"),
        ("notify", {"result": "Größe".encode("cp1252")}, "succeeded", "Größe"),
    ],
)
def test_an_http_tools_answer_decides_the_status(world, tool, behaviour, status, words):
    world.server.tool(tool, **behaviour)

    got, result = result_of(world, call(tool))

    assert (got, len(world.server.effects)) == (status, 1)
    assert words in result


def test_a_tool_that_does_not_answer_in_time_is_unknown(world):
    world.configure(tools={"notify": {"timeout": "1s"}})
    world.server.tool("notify", hold=Hold())

    assert result_of(world, call("notify"))[0] == "unknown"


def test_a_tool_that_cannot_be_reached_has_not_run(world):
    world.configure(tools={"notify": {"url": f"http://127.0.0.1:{free_port()}/?key=hush"}})

    status, result = result_of(world, call("notify"))

    assert status == "failed"
    assert "hush" not in result


def test_a_tools_token_is_sent_and_never_comes_back(world, monkeypatch):
    monkeypatch.setenv("NOTIFY_TOKEN", "s3cret-token")
    world.configure(tools={"notify": {"bearer_token_env": "NOTIFY_TOKEN"}})
    world.server.tool("notify", "You sent s3cret-token.")

    assert result_of(world, call("notify")) == ("succeeded", "You sent [redacted].")
    assert world.server.effects[0].headers["Authorization"] == "Bearer s3cret-token"


def test_a_huge_response_is_read_only_up_to_the_limit(world, settings):
    settings.LIMITS = replace(settings.LIMITS, result_bytes=5001)
    world.server.tool("notify", "é" * 100_000)

    _, result = result_of(world, call("notify"))

    assert result.startswith("é" * 2500 + "\n[The response was longer")


def test_a_tools_exception_becomes_an_error_result(world, monkeypatch):
    world.expects_errors = True
    monkeypatch.setattr(Workspace, "open", lambda *_: {}["boom"])

    status, result = result_of(world, call("read_file", {"path": "a"}))

    assert (status, result) == ("failed", "The tool failed with KeyError: 'boom'")
