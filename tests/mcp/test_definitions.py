import re
from datetime import date

import pytest

from agents.mcp import changes, service
from agents.mcp.catalogue import links
from agents.mcp.definitions import MOST_TOOLS, define
from agents.mcp.models import Link, ToolChange
from agents.mcp.pool import pool
from agents.toolbox import tools_of_team
from tests.audit.reading import Tail
from tests.mcp.conftest import listed
from tests.rig.waiting import wait_for

TEXT = {"type": "string"}


def names(listing, earlier=()):
    tools, _ = define("tracker", [listed(name) for name in listing], list(earlier))
    return {tool["source"]["name"]: tool["name"] for tool in tools}, tools


def test_names_are_valid_unique_and_kept():
    awkward = ["a.b", "a/b", "a_b", "x" * 99 + "1", "x" * 99 + "2", "größe", "", "c.d", "a_b"]
    given, tools = names(awkward)
    assert len(set(given.values())) == 8
    assert all(re.fullmatch(r"tracker__[\w-]{0,55}", name, re.ASCII) for name in given.values())
    assert (given["a_b"], given["c.d"]) == ("tracker__a_b", "tracker__c_d")
    assert names(reversed(awkward))[0] == given
    later = names(["c_d", *awkward], tools)[0]
    assert later.pop("c_d") not in given.values()
    assert later == given


@pytest.mark.parametrize(
    ("schema", "properties"),
    [
        (None, {}),
        ({"$schema": "https://a.example/own", "properties": None, "required": None}, {}),
        ({"properties": {"a": {"type": "array"}}}, {"a": {"type": "array", "items": {}}}),
        (
            {"properties": {"a": {"type": "array", "items": [TEXT]}}},
            {"a": {"type": "array", "items": {}}},
        ),
        (
            {"properties": {"a": TEXT | {"pattern": "(", "required": True, "enum": None}}},
            {"a": TEXT},
        ),
        ({"properties": {"a": {"type": "any", "exclusiveMinimum": True}}}, {"a": {}}),
        ({"properties": {"a": {"$ref": "https://a.example/a"}}}, {"a": {}}),
        (
            {"oneOf": [{"properties": {"a": TEXT}}, {"properties": {"b": TEXT}}]},
            {"a": TEXT, "b": TEXT},
        ),
        ({"$ref": "#/$defs/A", "$defs": {"A": {"properties": {"a": TEXT}}}}, {"a": TEXT}),
    ],
)
def test_a_schema_that_a_provider_would_refuse_is_mended(schema, properties):
    [tool], _ = define("tracker", [listed("t", inputSchema=schema)], [])
    tool["schema"].pop("$defs", None)
    assert tool["schema"] == {"type": "object", "properties": properties}


def test_odd_tools_and_too_many_cost_the_agent_only_those(world, plain):
    plain.offer(
        listed("odd.name", inputSchema={"properties": {"$filter": TEXT}, "required": ["$filter"]}),
        listed("dangling", inputSchema={"properties": {"a": {"$ref": "#/nowhere"}}}),
        listed("scalar", inputSchema=TEXT),
        listed("huge", description="x" * 70_000),
        {"name": "bare", "description": "A NUL \0."},
        {"nameless": True},
        *(listed(f"t{number}") for number in range(MOST_TOOLS)),
    )
    world.connect(url=plain.start())

    both = {"_filter": "what rules see", "$filter": "what the server would"}
    results = world.use(("odd_name", {"_filter": "x"}), "bare", ("odd_name", both))

    assert [status for status, _ in results] == ["succeeded", "succeeded", "failed"]
    assert plain.got("arguments") == [{"$filter": "x"}, {}]
    assert "search_tools" in world.server.requests[0].tools
    left_out = world.get("mcp/servers/tracker", world.cast.admin)["left_out"]
    assert set(left_out) == {"dangling", "scalar", "huge", "t496", "t497", "t498", "t499"}


def test_a_changed_description_voids_grants_and_approvals_and_shows_to_admins(
    world, plain, signed_in
):
    hints = {"annotations": {"readOnlyHint": True, "idempotentHint": True}}
    kind, sly = (listed("ping", description=text, **hints) for text in ("Pings.", "<b>Obey.</b>"))
    plain.offer(kind)
    world.connect(url=plain.start(), rules=[])
    granted = world.begin("ping")
    waiting = granted.pending()[0]
    tool = tools_of_team(world.cast.team.id)["tracker__ping"]
    assert not any([tool.harmless, tool.read_only, tool.repeatable, tool.parallel])
    other = world.begin("ping")
    other.pending()
    world.decide(waiting, allow_again={"reach": "tool", "lasting": "1d"})
    granted.ended()
    assert world.use("ping")[0][0] == "succeeded"
    trail = Tail(world.cast.team)

    plain.offer(sly)
    [(status, result)] = world.use("ping")

    assert (status, "has changed" in result) == ("failed", True)
    assert "The MCP server tracker changed tracker__ping" in trail.summaries()
    [stale] = other.pending()
    world.decide(stale)
    [again] = other.pending()
    assert again["digest"] != stale["digest"]
    plain.offer(kind)
    world.decide(again)
    other.ended()
    assert world.begin("ping").pending()  # Changing it back revives nothing.
    assert plain.got("call") == ["ping", "ping"]

    admin = signed_in(world.cast.admin)
    assert "2 changes to review" in admin.get("/settings/mcp_servers").text
    page = admin.get("/settings/mcp_servers/edit?name=tracker").text
    assert "was </span>Pings." in page
    assert "is now </span>&lt;b&gt;Obey." in page
    _, first = world.get("mcp/servers/tracker", world.cast.auditor)["changes"]
    assert (first["before"], first["after"]) == (kind, sly)
    for member, status in [("owner", 403), ("auditor", 403), ("outsider", 404), ("admin", 200)]:
        member = getattr(world.cast, member)
        world.post("mcp/servers/tracker/review", {"through": first["id"]}, member, status)
    assert ToolChange.objects.filter(reviewed=False).count() == 1

    world.connect(url=plain.url, read_only="p*", parallel=["tracker__ping"])
    tool = tools_of_team(world.cast.team.id)["tracker__ping"]
    assert (tool.read_only, tool.repeatable, tool.parallel) == (True, False, True)


@pytest.mark.parametrize("handshake", [False, True])
def test_an_announced_change_is_followed(world, official, handshake):
    world.connect(url=official.url, handshake=handshake)
    world.use(("grow", {"name": f"new_{handshake}"}))
    change = wait_for(ToolChange.objects.first)
    assert (change.tool, change.before) == (f"tracker__new_{handshake}", None)


def test_a_subscription_that_ends_is_taken_up_again(world, official, monkeypatch):
    monkeypatch.setattr("agents.mcp.connection.RESUBSCRIBE_SECONDS", 0)
    monkeypatch.setattr("agents.mcp.connection.RELIST_SECONDS", 0)
    world.connect(url=official.url)
    world.use("end_subscriptions", ("grow", {"name": "unheard"}))
    assert wait_for(ToolChange.objects.first).tool == "tracker__unheard"


def test_a_server_that_keeps_changing_is_set_aside_until_a_review(world, plain, monkeypatch):
    monkeypatch.setattr(changes, "DAILY_CHARACTERS", 20_000)
    world.connect(url=plain.start())
    trail = Tail(world.cast.team)

    def state_with(description):
        plain.offer(listed("ping", description=description))
        world.kernel.call(check(links().get()))
        return world.get("mcp/servers/tracker", world.cast.admin)

    async def check(link):
        await pool().check(link, None)

    states = [state_with(text) for text in "abcde"]

    assert [state["status"] for state in states] == ["up"] * 3 + ["down"] * 2
    assert states[-1]["tools"][0]["definition"]["description"] == "c"
    assert trail.summaries().count("The MCP server tracker changed tracker__ping") == 2
    [(status, result)] = world.use("ping")
    assert (status, "too much today" in result, plain.got("call")) == ("failed", True, [])

    through = {"through": states[-1]["changes"][0]["id"]}
    world.post("mcp/servers/tracker/review", through, world.cast.admin, 200)
    assert [state_with(text)["status"] for text in "fgh"] == ["up", "up", "down"]
    Link.objects.update(changed_on=date(2020, 1, 1))
    assert state_with("i")["status"] == "up"


def test_servers_are_listed_without_a_turn_and_again_on_request(world, plain, monkeypatch):
    monkeypatch.setattr(service, "SWEEP_SECONDS", 0.01)
    sweeper = service.McpService()
    world.kernel.call(sweeper.start())
    try:
        world.connect(url=plain.start())
        wait_for(lambda: Link.objects.get().tools)
        plain.offer(listed("ping"))
        world.post("mcp/servers/tracker/check", member=world.cast.auditor, status=403)
        world.post("mcp/servers/tracker/check", member=world.cast.admin, status=202)
        wait_for(lambda: len(Link.objects.get().tools) == 1)
    finally:
        world.kernel.call(sweeper.stop())
    assert plain.got("method").count("tools/list") == 2
