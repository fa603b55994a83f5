import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from agents.kernel import live
from agents.mcp import keeper, readiness
from agents.mcp.models import Link
from agents.models import Call
from tests.mcp.conftest import HERE
from tests.rig.waiting import wait_for
from tests.scripted import say

BOTH_ERAS = pytest.mark.parametrize("handshake", [False, True])


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
    except OSError:
        return True


@BOTH_ERAS
def test_the_first_message_is_offered_the_tools_and_every_kind_of_result_arrives(
    world, official, handshake, monkeypatch
):
    monkeypatch.setenv("TRACKER_KEY", "a-team-secret")
    world.connect(url=official.url, handshake=handshake, token_env="TRACKER_KEY", untrusted=True)

    added, mixed, token, mark, page = world.use(
        ("add", {"a": 2, "b": 3}),
        "mixed",
        ("header", {"name": "authorization"}),
        ("header", {"name": "signoff-agent"}),
        "sign_in",
    )

    assert "tracker__add" in world.server.requests[0].tools
    assert Link.objects.get().protocol == ("2025-11-25" if handshake else "2026-07-28")
    assert (added, token[1], mark[1]) == (("succeeded", "5"), "Bearer [redacted]", "1")
    for part in ("Grüße", "[Image 1 is", "[An image was left", "A note.", "note://2", '"open":3'):
        assert part in mixed[1]
    assert len(Call.objects.get(tool="tracker__mixed").attachments) == 1
    assert [notice.split(" from ")[0] for notice in world.notices()[-2:]] == ["An image", "Audio"]
    assert page[0] == "failed"
    assert "open a web page" in page[1]
    assert "tracker__add" in world.get(world.chats[0].path)["untrusted"]


def test_a_command_gets_only_the_environment_that_it_is_given(world, monkeypatch):
    monkeypatch.setattr(readiness, "FIRST_WAIT_SECONDS", 60)
    monkeypatch.setenv("NOTES_KEY", "passed-secret")
    monkeypatch.setenv("OTHER_KEY", "withheld")
    command = [sys.executable, str(HERE / "official.py")]
    world.connect(command=command, env={"MODE": "quiet"}, pass_env="NOTES_KEY")

    [(_, environment)] = world.use("environment")

    assert "MODE=quiet" in environment
    assert "NOTES_KEY=[redacted]" in environment
    assert "OTHER_KEY" not in environment
    assert Link.objects.get().protocol == "2026-07-28"


@BOTH_ERAS
def test_progress_shows_and_a_cancel_reaches_the_server(world, official, handshake, monkeypatch):
    monkeypatch.setattr(live, "PUSH_SECONDS", 0.01)
    official.stopped.clear()
    world.connect(url=official.url, handshake=handshake)
    chat = world.begin("work")
    assert wait_for(lambda: Call.objects.exclude(output=None).first()).output["text"] == (
        "1/4 Reading\n"
    )

    chat.cancel()

    assert official.stopped.wait(20)


@pytest.mark.parametrize("transport", ["url", "command"])
def test_a_server_that_dies_is_never_sent_the_call_again_and_one_that_restarts_is_found(
    world, plain, transport
):
    world.connect(**{transport: plain.start() if transport == "url" else plain.command()})
    assert world.use("ping", "fail") == [("succeeded", "Did ping."), ("failed", "Did fail.")]
    assert len(set(plain.got("pid"))) == 1

    if transport == "url":
        plain.start("2025-06-18")
    else:
        os.kill(plain.got("pid")[0], signal.SIGKILL)
    ping, die = world.use("ping", "die")

    assert (ping[0], die[0]) == ("succeeded", "unknown")
    assert "did not finish the call" in world.notices()[0]
    if transport == "url":
        [(status, result)] = world.use("ping")
        assert (status, result[:17]) == ("failed", "Nothing was sent.")
        plain.start()
    assert world.use("ping")[0][0] == "succeeded"
    assert plain.got("call") == ["ping", "fail", "ping", "die", "ping"]


def test_a_call_ends_at_its_deadline_or_at_the_limit_of_its_size(world, plain, settings):
    settings.LIMITS = replace(settings.LIMITS, result_bytes=100_000)
    world.connect(url=plain.start(), timeout=1)
    hang, flood = world.use("hang", "flood")
    assert (hang[0], flood[0]) == ("unknown", "unknown")
    assert "within 1 s" in hang[1]
    assert "longer than 100,000 bytes" in flood[1]
    wait_for(lambda: "notifications/cancelled" in plain.got("method"))

    world.connect(command=plain.command())
    assert [status for status, _ in world.use("flood", "ping")] == ["unknown", "succeeded"]


def test_a_server_that_is_down_holds_up_no_turn_and_is_used_once_it_is_up(
    world, plain, monkeypatch
):
    world.connect(url=plain.start())
    plain.kill()
    world.server.respond_with(lambda request: say("Hello."))
    chat = world.chat()

    assert chat.ask()["outcome"] == "completed"
    told = "The MCP server tracker is not available. It could not be reached."
    assert world.notices() == [told]
    assert told in world.server.requests[-1].last_user_text

    plain.start()
    chat.ask()
    assert "tracker__ping" in world.server.requests[-1].tools
    assert world.notices() == [told]

    monkeypatch.setattr(readiness, "FIRST_WAIT_SECONDS", 0.05)
    world.connect(url=f"{plain.origin}/silent", connect_timeout="1h")
    assert chat.ask()["outcome"] == "completed"
    assert "not answered yet" in world.notices()[-1]
    assert "tracker__ping" not in world.server.requests[-1].tools


def test_a_stuck_command_and_its_children_end_with_their_worker(plain):
    worker_code = (
        "import os, subprocess, sys\n"
        "command = [sys.executable, sys.argv[1], str(os.getpid()), '999', *sys.argv[2:]]\n"
        "subprocess.run(command, start_new_session=True)"
    )
    command = [sys.executable, "-S", "-c", worker_code, keeper.__file__, *plain.command()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
        worker.stdin.write(b'{"id": 1, "method": "tools/call", "params": {"name": "hang"}}\n')
        worker.stdin.flush()
        pids = wait_for(lambda: plain.got("child")) + plain.got("pid")
        assert not any(map(is_gone, pids))
        worker.kill()
        wait_for(lambda: all(map(is_gone, pids)))
