import asyncio
from dataclasses import replace

import pytest

from agents.toolbox import _OWN
from agents.tools import files
from agents.tools.base import Clearance, ToolContext, ToolError
from agents.workspaces.places import Mount, Workspace
from agents.workspaces.volumes import Volume


@pytest.fixture
def space(tmp_path):
    """A workspace that needs no database."""
    own = Volume(path=tmp_path / "home", title="The workspace", limit_bytes=10**9)
    mounts = [
        Mount(
            name=name,
            description="",
            path=tmp_path / name,
            title=f"shared/{name}",
            limit_bytes=10**6,
            writable=name == "drafts",
        )
        for name in ("drafts", "handbook")
    ]
    for volume in (own, *mounts):
        volume.path.mkdir()
    return Workspace(own, tuple(mounts))


@pytest.fixture
def use(space, monkeypatch):
    """Run a tool in ``space``. A failure comes back as "Failed: ..."."""

    async def read(*_):
        return space

    monkeypatch.setattr(files.threads, "read", read)
    monkeypatch.setattr(files.threads.WRITERS, "run", read)  # No checkpoint is stored.
    context = ToolContext(None, None, None, "", "", None, None, clearance=lambda _: Clearance.CLEAR)

    def run(name, **arguments):
        tool = next(tool for tool in _OWN if tool.name == name)
        assert not tool.schema.faults(arguments)
        try:
            result = asyncio.run(tool.run(context, arguments))
        except ToolError as error:
            return f"Failed: {error}"
        return result if getattr(result, "attachments", ()) else getattr(result, "text", result)

    return run


@pytest.fixture
def limit(settings):
    return lambda **limits: setattr(settings, "LIMITS", replace(settings.LIMITS, **limits))
