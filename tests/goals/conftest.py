from collections import deque
from functools import partial

import pytest

from agents.goals.texts import CHECKER
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, say

OBJECTIVE = "Write report.md, with the totals."


def claim(status="done", summary="It is all there.", **options):
    return call("report_goal", {"status": status, "summary": summary}, **options)


def verdict(*gaps, met=None, **options):
    """A gap is its words, or a pair of them and its number in the previous verdict."""
    pairs = [(gap, 0) if isinstance(gap, str) else gap for gap in gaps]
    answer = {
        "findings": "I read the report.",
        "gaps": [{"missing": missing, "earlier": earlier} for missing, earlier in pairs],
        "met": not gaps if met is None else met,
    }
    return call("final_answer", answer, **options)


def step(number, **options):
    """A turn that does some work and completes."""
    return [call("lookup", {"order": str(number)}), say(f"Step {number}.", **options)]


class Pursuit:
    """A session with a script for each of its agents. One that has run out thinks for ever."""

    def __init__(self, world, agent=(), *, checker=(), helper=(), **session):
        self.world, self.chat = world, world.chat(**session)
        self.path = f"{self.chat.path}/goal"
        self.scripts = {"You help.": deque(agent), CHECKER: deque(checker)}
        self.scripts["You assist."] = deque(helper)
        world.server.respond_with(self._respond)

    def _respond(self, request):
        if (script := self.scripts.get(request.instructions)) is None:
            return say("A summary.")
        return script.popleft() if script else say("Thinking.", hold=Hold())

    def then(self, *replies):
        self.scripts["You help."].extend(replies)

    def requests(self, instructions="You help."):
        return [each for each in self.world.server.requests if each.instructions == instructions]

    def asked(self, count):
        """Wait for the agent's model to have been asked so often, and return the last request."""
        return wait_for(lambda: self.requests()[count - 1 : count], what=f"request {count}")[0]

    def set(self, member=None, status=201, **fields):
        return self.world.post(self.path, {"objective": OBJECTIVE} | fields, member, status)

    def act(self, verb, member=None, status=200, **fields):
        return self.world.post(f"{self.path}/{verb}", fields, member, status)

    def clear(self, member=None):
        return self.world.request("DELETE", self.path, member=member).status_code

    @property
    def goal(self):
        return self.world.get(self.path)

    def at_rest(self):
        """Wait until no turn is open, and return the goal."""
        wait_for(lambda: not self.world.get(self.chat.path)["active_turn"], what="no open turn")
        return self.goal

    def paused(self):
        return self.at_rest()["pause"]["code"]

    def turns(self, *fields):
        return [tuple(turn[name] for name in fields) for turn in self.chat.list("turns")]

    def open_turn(self):
        return self.world.get(self.chat.path)["active_turn"]


@pytest.fixture
def pursue(world):
    return partial(Pursuit, world)
