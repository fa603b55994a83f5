"""docs/extending.md, as an installed package."""

import re
import sys
import tomllib
from pathlib import Path

import pytest

from agents import toolbox
from agents.doctor import check_packages
from agents.tools.packages import load_packages
from tests.scripted import calls, say

GUIDE = (Path(__file__).parents[2] / "docs/extending.md").read_text(encoding="utf-8")


def example(language):
    return re.search(f"```{language}\n(.*?)```", GUIDE, re.DOTALL)[1]


@pytest.fixture
def install(tmp_path, monkeypatch):
    ((group, points),) = tomllib.loads(example("toml"))["project"]["entry-points"].items()
    (tmp_path / "word_tools.py").write_text(example("python"))
    (record := tmp_path / "word_tools-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: word-tools\nVersion: 1\n")

    def install(**more):
        lines = [f"[{group}]", *(f"{name} = {value}" for name, value in (points | more).items())]
        (record / "entry_points.txt").write_text("\n".join(lines))
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setattr(toolbox, "PACKAGES", load_packages(toolbox.RESERVED_NAMES))

    yield install
    del sys.modules["word_tools"]


def test_the_guides_tool_runs(world, install):
    install()
    world.configure(agent={"tools": ["count_*"]})
    asked = [("count_words", {"text": text}) for text in ("one two three", " ")]
    world.server.script(calls(*asked), say("Three."))

    world.chat().ask()

    assert world.server.requests[-1].results[0] == "3"
    assert world.server.requests[-1].results[1].endswith("The text is empty.")


def test_a_broken_package_is_left_out_and_named(install):
    install(gone="no_such_module:tool", plain="json:dumps", shadow="agents.tools.files:read_file")

    assert list(toolbox.PACKAGES.tools) == ["count_words"]
    causes = ["ModuleNotFoundError", "@tool()", "read_file is taken"]
    for finding, cause in zip(check_packages(), causes, strict=True):
        assert cause in str(finding)
