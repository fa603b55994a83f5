"""docs/extending.md, as an installed package."""

import re
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from agents import toolbox
from agents.doctor import check_packages
from agents.tools.packages import load_packages
from tests.scripted import calls, say

GUIDE = (Path(__file__).parents[2] / "docs/extending.md").read_text(encoding="utf-8")
UNRULY = """

import datetime, sys, threading

@tool(harmless=True)
def unruly(context: ToolContext, arguments: Text) -> object:
    assert threading.current_thread().name.startswith("tools")
    if arguments.text == "exit":
        sys.exit(2)
    return [arguments, datetime.date(2026, 2, 1)]

twins = [unruly, unruly]
"""


def example(language):
    return re.search(f"```{language}\n(.*?)```", GUIDE, re.DOTALL)[1]


@pytest.fixture
def install(tmp_path, monkeypatch):
    ((group, points),) = tomllib.loads(example("toml"))["project"]["entry-points"].items()
    (tmp_path / "word_tools.py").write_text(example("python") + UNRULY)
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


def test_a_broken_package_is_left_out_and_named(install):
    causes = {
        "no_such_module:tool": "ModuleNotFoundError",
        "json:dumps": "@tool()",
        "agents.tools.files:read_file": "read_file is taken",
        "script:tool": "SystemExit",
        "word_tools:twins": "unruly is taken",
    }
    install(**{f"broken{number}": point for number, point in enumerate(causes)})

    assert list(toolbox.PACKAGES.tools) == ["count_words"]
    for finding, cause in zip(check_packages(), causes.values(), strict=True):
        assert cause in str(finding)
