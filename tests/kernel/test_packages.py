"""docs/extending.md, as an installed package."""

import json
import re
import subprocess
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from agents import toolbox
from agents.doctor import check_packages
from agents.models import Call
from agents.tools.packages import load_packages
from signoff import hooks, tools
from tests.rig.waiting import wait_for
from tests.scripted import call, calls, say

GUIDE = (Path(__file__).parents[2] / "docs/extending.md").read_text(encoding="utf-8")
UNRULY = """

import asyncio, datetime, sys, threading

@tool(harmless=True)
def unruly(context: Context, arguments: Text) -> object:
    assert threading.current_thread().name.startswith("tools")
    if arguments.text == "exit":
        sys.exit(2)
    return [arguments, datetime.date(2026, 2, 1)]

@tool(harmless=True)
def whoami(context: Context, given: Text) -> object:
    context.show(given.text)
    finish.wait(10)
    return [context.team, context.user, context.session, context.call, context.idempotency_key]

finish = threading.Event()

@tool(harmless=True)
async def impatient(context: Context, arguments: Text) -> None:
    if arguments.text == "timeout":
        raise TimeoutError("The ledger is slow.")
    helper = asyncio.ensure_future(asyncio.Event().wait())
    helper.cancel()
    await helper

@tool()
def untyped(context, arguments): ...

twins = [unruly, unruly]
"""


def example(language):
    return re.search(f"```{language}\n(.*?)```", GUIDE, re.DOTALL)[1]


@pytest.fixture
def install(tmp_path, monkeypatch):
    ((group, points),) = tomllib.loads(example("toml"))["project"]["entry-points"].items()
    (tmp_path / "word_tools.py").write_text(example("python") + UNRULY)
    (tmp_path / "impostor.py").write_text(example("python").replace("count_words", "read_file"))
    (tmp_path / "script.py").write_text("raise SystemExit(3)")
    (record := tmp_path / "word_tools-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: word-tools\nVersion: 1\n")

    def install(**more):
        lines = [f"[{group}]", *(f"{name} = {value}" for name, value in (points | more).items())]
        (record / "entry_points.txt").write_text("\n".join(lines))
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setattr(toolbox, "PACKAGES", load_packages(toolbox.RESERVED_NAMES))

    yield install
    del sys.modules["word_tools"]


def test_the_guides_tool_runs_and_an_unruly_one_harms_only_its_call(world, install, settings):
    settings.LIMITS = replace(settings.LIMITS, result_bytes=50)
    world.expects_errors = True
    install(unruly="word_tools:unruly")
    world.configure(agent={"tools": ["count_*", "unrul*"]})
    asked = [("count_words", {"text": text}) for text in ("one two three", " ")]
    asked += [("unruly", {"text": text}) for text in ("exit", "Zoë", "x" * 99)]
    world.server.script(calls(*asked), say("Three."))

    world.chat().ask()

    count, empty, exited, short, long = world.server.requests[-1].results
    assert (count, short) == ("3", '[{"text": "Zoë"}, "2026-02-01"]')
    assert empty.endswith("The text is empty.")
    assert "It exited with 2." in exited
    assert "x\n[The result was longer than 50 characters" in long


def test_a_tool_learns_for_whom_it_runs_and_shows_output_from_its_thread(world, install):
    install(whoami="word_tools:whoami")
    world.configure(agent={"tools": ["whoam*"]})
    world.server.script(call("whoami", {"text": "Working."}), say("Done."))
    chat = world.chat()

    chat.send()
    wait_for(lambda: [c for c in Call.objects.all() if c.output and c.output["text"] == "Working."])
    sys.modules["word_tools"].finish.set()
    chat.ended()

    (made,) = chat.list("calls")
    user = chat.turn()["actor"]
    assert json.loads(made["result"]) == ["acme", user, chat.id, made["id"], made["id"]]


@pytest.mark.parametrize(
    ("how", "cause"), [("timeout", "TimeoutError: The ledger is slow."), ("task", "CancelledError")]
)
def test_a_tool_that_gives_up_by_itself_leaves_only_its_call_in_doubt(world, install, how, cause):
    world.expects_errors = True
    install(impatient="word_tools:impatient")
    world.configure(agent={"tools": ["impat*"]})
    world.server.script(call("impatient", {"text": how}), say("Done."))
    chat = world.chat()

    assert chat.ask()["outcome"] == "completed"
    (made,) = chat.list("calls")
    assert made["status"] == "unknown"
    assert cause in made["result"]


def test_the_guide_lists_the_public_names_and_they_need_no_django():
    listed = re.findall(r"^\| `(signoff\.\w+)` \| (.*?) \|", GUIDE, re.MULTILINE)
    assert {module: sorted(re.findall(r"`(\w+)`", names)) for module, names in listed} == {
        "signoff.tools": tools.__all__,
        "signoff.hooks": hooks.__all__,
    }
    own_test = re.search(r"call `(count_words.*?)`", GUIDE)[1]
    script = f"import sys, signoff.hooks\n{example('python')}\n"
    script += f"print({own_test}, 'django' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "2 False\n"


def test_a_broken_package_is_left_out_and_named(install):
    causes = {
        "no_such_module:tool": "ModuleNotFoundError",
        "json:dumps": "@tool()",
        "word_tools:untyped": "subclass of Arguments",
        "impostor:read_file": "read_file is taken",
        "script:tool": "SystemExit",
        "word_tools:twins": "unruly is taken",
    }
    install(**{f"broken{number}": point for number, point in enumerate(causes)})

    assert list(toolbox.PACKAGES.tools) == ["count_words"]
    for finding, cause in zip(check_packages(), causes.values(), strict=True):
        assert cause in str(finding)
