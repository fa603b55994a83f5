import dataclasses

import pytest

from agents.workspaces.places import workspace_of
from tests.rig.commands import Sleepers, require_sandbox
from tests.scripted import call, say

ALLOWED = {"name": "commands", "tool": "shell", "effect": "allow"}


class Terminal:
    """Has the agent ``support`` run commands."""

    def __init__(self, world, settings):
        self.world, self._settings = world, settings
        self.home = workspace_of(world.cast.owner.team_id, world.cast.owner.user_id).home
        world.server.respond_with(lambda _: say("Noted."))
        self.configure(ALLOWED)

    def configure(self, *rules, agent=None, **sections):
        agent = {"tools": ["shell", "write_file"], **(agent or {})}
        self.world.configure(agent=agent, rules=rules, **sections)

    def limit(self, **limits):
        self._settings.LIMITS = dataclasses.replace(self._settings.LIMITS, **limits)

    def start(self, command, chat=None, **arguments):
        self.world.server.script(call("shell", {"command": command, **arguments}))
        chat = chat or self.world.chat()
        chat.send()
        return chat

    def run(self, command, **arguments):
        chat = self.start(command, **arguments)
        chat.ended()
        return chat.list("calls")[0]["result"]


@pytest.fixture
def terminal(world, settings):
    require_sandbox()
    return Terminal(world, settings)


@pytest.fixture
def sleepers():
    return Sleepers()
