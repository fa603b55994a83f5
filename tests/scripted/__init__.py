"""A scripted outside world over real HTTP: a model in three wire formats, and HTTP tools.

with ScriptedServer() as server:
    server.script(call("refund", {"amount": 5}), say("Refunded."))
    ...  # Point a model at server.url and a tool at server.tool_url("refund").
    assert server.requests[-1].results == ["ok"]
    assert [effect.tool for effect in server.effects] == ["refund"]
"""

from tests.scripted.replies import HangUp, Hold, call, calls, fail, raw, refuse, say, sse
from tests.scripted.requests import Effect, ModelRequest
from tests.scripted.searches import Search
from tests.scripted.server import ScriptedServer
from tests.scripted.strictness import violations

__all__ = [
    "Effect",
    "HangUp",
    "Hold",
    "ModelRequest",
    "ScriptedServer",
    "Search",
    "call",
    "calls",
    "fail",
    "raw",
    "refuse",
    "say",
    "sse",
    "violations",
]
