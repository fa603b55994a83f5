import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.rig.processes import free_port
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, fail, say

CHAT = ("chat", "--agent", "support")


def pending(team, kind="approvals"):
    return wait_for(lambda: team.all(f"{kind}?status=pending"))[0]


def test_a_prompt_prints_the_answer_alone_and_the_status_tells_the_outcome(run, server):
    server.tool("lookup")
    server.script(
        call("lookup", {"order": "7"}, text="Let me see."),
        say("It has\u2028shipped.\x1b[2J"),
        say("It was", stop="length"),
        fail(404, "No such model."),
    )

    done = run(*CHAT, "Where is", "-", input="order 7?")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == "It has\u2028shipped.⟨U+001B⟩[2J\n"
    assert server.requests[0].last_user_text.startswith("Where is order 7?")

    cut = run(*CHAT, input="Go on.")
    assert (cut.returncode, cut.stdout) == (4, "It was\n")
    assert "ended as truncated" in cut.stderr

    failed = run(*CHAT, "Again.")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "No such model" in failed.stderr

    asked = run(*CHAT, "/model")
    assert (asked.returncode, asked.stdout.split("\n")[0]) == (0, "This session uses main.")
    server.script(say("It is only text."))
    assert run(*CHAT, input="/model").stdout == "It is only text.\n"


@pytest.mark.thorough
def test_a_mistake_is_named_in_one_line(run, server):
    for arguments, changes, cause in [
        (["chat", "Hi."], {}, "--agent: Use one of support, helper."),
        ([*CHAT], {}, "The prompt is empty."),
        (["chat", "--session", "7", "Hi."], {}, "There is no such session."),
        (["inbox"], {"SIGNOFF_TOKEN": ""}, "Set SIGNOFF_TOKEN"),
        (["inbox"], {"SIGNOFF_TOKEN": "stale"}, "token"),
        (["inbox", "--url", "example"], {}, "must look like https://"),
        (["inbox", "--url", server.origin], {}, "did not answer as Signoff does"),
        (["inbox", "--url", f"http://127.0.0.1:{free_port()}"], {}, "Cannot reach"),
    ]:
        done = run(*arguments, **changes)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
        assert cause in done.stderr


@pytest.mark.thorough
def test_a_script_leaves_a_waiting_turn_and_can_collect_or_await_it(run, team, server):
    server.tool("refund")
    server.script(*[call("refund", {"amount": 5}), say("Refunded.")] * 2)

    left = run(*CHAT, "Refund it.", "-", input="approve\nyes\n")
    approval = pending(team)
    assert (left.returncode, left.stdout, server.effects) == (3, "", [])
    assert f"{team.site.url}/inbox/{approval['id']}" in left.stderr
    again = re.search("signoff (chat .*)", left.stderr)[1].split()
    assert run(*again).returncode == 3

    team.decide(approval)
    collected = run(*again)
    assert (collected.returncode, collected.stdout) == (0, "Refunded.\n")

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(run, *again, "--wait", "Once more.")
        team.decide(pending(team))
    assert (waiting.result().returncode, waiting.result().stdout) == (0, "Refunded.\n")


def test_a_conversation_streams_asks_and_outlasts_a_restart(terminal, team, server):
    first, stopped = Hold(), Hold()
    server.tool("refund")
    server.script(
        call("refund", {"amount": 5, "to": "a\u202eb"}, text="One moment, please.", hold=first),
        call("ask_user", {"title": "Tell?", "question": "How?", "suggestions": ["Mail", "Phone"]}),
        call("refund", {"amount": 7}),
        call("refund", {"amount": 8}),
        say("All done."),
        say("Never finished.", hold=stopped),
    )
    screen = terminal(*CHAT)
    screen.sees("> ")
    screen.type("Refund it.\n")
    screen.sees("One")
    screen.type("a\n")  # Too early to be consent.
    first.release()
    screen.sees('to: "a\\u202eb"')
    screen.sees("API: “signoff chat”")
    screen.sees("Run refund? [a]pprove, [r]eject")

    approval = pending(team)
    edit = {"arguments": {"amount": 6}, "digest": approval["digest"]}
    team.post(f"approvals/{approval['id']}/edit", edit, "admin")
    screen.type("a\n")  # For arguments that are gone.
    screen.sees("amount: 6")
    screen.sees("[a]pprove")
    assert server.effects == []
    screen.type("Approve\n")
    screen.sees("Approved by owner.")

    screen.sees("Your answer")
    team.site.restart()
    screen.type("#2\n")
    screen.sees("amount: 7")
    screen.sees("[a]pprove")
    team.decide(pending(team), "reject", "admin")
    screen.sees("Rejected by admin.")
    screen.sees("Press Enter")
    screen.type("a\n")  # Meant for the card that has gone.
    screen.sees("amount: 8")
    screen.sees("[a]pprove")
    screen.type("r\n")
    screen.sees("Why?")
    screen.type("\n")
    screen.sees("All done.")
    assert [effect.arguments for effect in server.effects] == [{"amount": 6}]
    assert team.all("questions")[0]["answer"] == "Phone"
    assert screen.shown.count(b"All done.") == 1

    screen.sees("> ")
    screen.type("More.\n")
    screen.sees("Never")
    screen.interrupt()
    screen.sees("Stopped.")
    screen.sees("> ")
    screen.type("\x04")
    assert screen.process.wait(20) == 0
    assert team.all(f"sessions/{approval['session']}/turns")[-1]["outcome"] == "cancelled"
