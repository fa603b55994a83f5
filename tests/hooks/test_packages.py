"""Python hooks, and the examples of docs/hooks.md."""

import asyncio
import sys
import threading
import tomllib

import pytest
import yaml
from django.db import connection

from approvals.hooks import threads
from approvals.hooks.doctor import check_hooks
from approvals.hooks.models import HookRun
from approvals.hooks.replies import HookFailed
from approvals.hooks.running import HookRunner
from signoff.hooks import Deny, hook
from tests.approvals.refunds import REFUND
from tests.hooks.conftest import ALLOW_REFUNDS, examples, serving
from tests.notifications.conftest import running
from tests.rig.waiting import wait_for
from tests.scripted import calls, say


def test_the_guide_s_hooks_work(world, service, install, capsys):
    package, program = examples("python")
    groups = tomllib.loads(examples("toml")[0])["project"]["entry-points"]
    install(package, **{name.removeprefix("signoff.hooks."): g for name, g in groups.items()})
    exec(program, fraud := {"__name__": "fraud"})
    [entry] = yaml.safe_load(examples("yaml")[0])["hooks"]
    refunds = calls(*(("refund", {"amount": amount}) for amount in (5, -5, 999, 250)))
    world.server.script(refunds, say("Done."))

    with serving(fraud["Fraud"]) as url, running(world.kernel, HookRunner):
        entry |= {"url": url, "secret_env": "HOOK_SECRET"}
        world.configure(hooks=[entry], rules=[ALLOW_REFUNDS])
        chat = world.chat()
        chat.send()
        [approval] = chat.pending()
        world.decide(approval)
        turn = chat.ended()
        wait_for(HookRun.objects.filter(status="sent").exists)

    assert chat.statuses() == ["succeeded", "denied", "denied", "succeeded"]
    assert world.server.requests[-1].results[2].endswith("a known fraud pattern.")
    assert approval["demands"][0]["reason"] == "This is more than support may refund alone."
    assert capsys.readouterr().out == f"acme {turn['id']} completed\n"
    assert [(finding.level, finding.subject) for finding in check_hooks()] == [
        ("ok", f"hook {name}") for name in ("refunds", "outcomes", "acme/fraud")
    ]


def test_it_runs_apart_and_cannot_change_the_arguments(world, install):
    places = []

    def plain(call):
        places.append((threading.current_thread().name, connection.in_atomic_block))
        call.arguments["amount"] = 1
        call.agent_path.clear()

    async def coroutine(call):
        plain(call)

    install(before_call={"plain": plain, "coroutine": coroutine})
    world.configure(rules=[ALLOW_REFUNDS])
    world.server.script(REFUND, say("Done."))
    world.chat().ask()

    assert sorted(places) == [("hook coroutine", False), ("hook plain", False)]
    assert [effect.arguments for effect in world.server.effects] == [{"amount": 250}]


def test_it_fails_closed_and_the_doctor_says_why(world, install, caplog):
    world.expects_errors = True
    released = threading.Event()

    def raises(call):
        raise KeyError("a secret")

    hooks = {
        "absent": ("no_such_module:check", "It could not be loaded."),
        "allows": (lambda call: True, "It must return Deny, Ask or None."),
        "exits": (lambda call: sys.exit(2), "It raised SystemExit."),
        "hangs": (hook(timeout_seconds=0.01)(lambda call: released.wait()), "No answer in 0.01 s."),
        "mute": (lambda call: Deny(" "), "It gave no reason for its verdict."),
        "raises": (raises, "It raised KeyError."),
    }
    guards = {name: function for name, (function, _) in hooks.items()}
    install(before_call=guards, turn_ended={"value": "sys:version"}, befor_call={"typo": raises})
    world.server.script(REFUND, say("No."))
    chat = world.chat()
    chat.ask()
    released.set()

    [call] = chat.list("calls")
    said = world.get(f"calls/{call['id']}/explanation")["hooks"]
    assert {each["hook"]: each["reason"] for each in said} == {n: h[1] for n, h in hooks.items()}
    assert (call["status"], "secret" in call["result"]) == ("denied", False)
    typo, absent, *others, value = check_hooks()
    assert [finding.level for finding in (typo, absent, value)] == ["BROKEN"] * 3
    assert "signoff.hooks.befor_call never run" in typo.text
    assert "ModuleNotFoundError" in absent.text
    assert "every call is denied" in absent.text
    assert [finding.level for finding in others] == ["note"] * 5


def test_a_hook_that_hangs_takes_only_its_own_threads_and_says_so(caplog):
    released, started = threading.Event(), []

    def hang(_):
        started.append(threading.current_thread())
        released.wait()

    async def sleep(_):
        await asyncio.Event().wait()

    async def story():
        own, other = threads.Threads(), threads.Threads()
        many = [own.run("slow", hang, None, 0.2) for _ in range(threads.THREADS + 5)]
        many.append(other.run("sleepy", sleep, None, 0.01))
        failures = await asyncio.gather(*many, return_exceptions=True)
        assert {str(failure) for failure in failures} == {
            f"No answer in {s} s." for s in (0.2, 0.01)
        }
        with pytest.raises(HookFailed, match="hangs on all 16"):
            await own.run("slow", hang, None, 10)
        assert await other.run("quick", len, "abc", 10) == 3
        assert len(started) == threads.THREADS
        released.set()
        for thread in started:
            await asyncio.to_thread(thread.join)
        assert await own.run("slow", len, "abc", 10) == 3

    asyncio.run(story())
    assert "The hook slow hangs on all its threads" in caplog.text
