import json
from dataclasses import replace

import pytest

from agents.kernel.builtins import searching
from agents.models import Agent
from agents.toolbox import tools_of
from tests.rig.world import team_file
from tests.scripted import call, say
from tests.teamfile.files import apply

THINGS = ["invoice", "customer", "ticket", "shipment", "product", "coupon", "review", "page"]
VERBS = {"create": "Make a new", "get": "Fetch one", "list": "Show all", "delete": "Remove a"}


@pytest.fixture
def many(world, settings):
    settings.LIMITS = replace(settings.LIMITS, tools_offered=10)
    file = team_file(
        world.server,
        agent={"tools": ["shop_*", "ask_user"]},
        rules=[{"name": "shop", "tool": "shop_*", "effect": "allow"}],
    )
    file["tools"] += [
        {"name": name, "description": f"{words} {thing}.", "url": world.server.tool_url(name)}
        for thing in THINGS
        for verb, words in VERBS.items()
        for name in [f"shop_{verb}{thing.title()}"]
    ]
    apply(json.dumps(file))
    return world


def offered(request):
    return [tool["function"]["name"] for tool in request.body["tools"]]


def search(query):
    return call("search_tools", {"query": query})


def test_definitions_are_loaded_as_they_are_found_and_stay_across_a_restart(many):
    many.server.script(
        search("remove old tickets"), say("Found."), call("shop_deleteTicket"), say("Ok")
    )
    chat = many.chat()
    chat.ask()
    many.kernel.restart()
    chat.ask()

    first, found, later, _ = map(offered, many.server.requests)
    assert first == ["ask_user", "search_tools"]
    assert (found[:3], later) == ([*first, "shop_deleteTicket"], found)
    assert [effect.tool for effect in many.server.effects] == ["shop_deleteTicket"]


def test_a_required_tool_needs_no_search(many):
    agent = Agent.objects.get(name="support")
    agent.required_tool = "shop_getPage"
    assert [tool.name for tool in searching.offered(tools_of(agent, {}), [])] == [
        "shop_getPage",
        "ask_user",
        "search_tools",
    ]


def test_the_longest_loaded_give_way(many):
    queries = ["shop_getPage, shop_listPage", "create", "zebra", "shop_getPage shop_getReview"]
    many.server.script(*map(search, queries), say("Ok"))

    many.chat().ask()

    last = offered(many.server.requests[-1])
    assert (len(last), last[-2:]) == (12, ["shop_getPage", "shop_getReview"])
    assert "shop_listPage" not in last
    assert many.server.requests[-1].results[2].startswith("No tool matches.")
