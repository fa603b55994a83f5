"""The main job: a turn that waits for approval outlives its servers, and its tool runs once."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.pages import OUTAGE, ChatPage
from tests.scripted import Hold, call, say

REQUEST = "Use get_weather with Paris"
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


def ask_for_the_weather(site, new_page, server, model):
    member, admin = site.add_user("mia"), site.add_user("ada", role="admin")
    tool = {"name": "get_weather", "description": "Get the weather in a city.", "parameters": CITY}
    agent = {"name": "forecaster", "instructions": "You are a helpful assistant."}
    team = {
        "team": "acme",
        "models": [{"name": "main", "api": "openai-chat", **model}],
        "tools": [tool | {"url": server.tool_url("get_weather")}],
        "agents": [agent | {"model": "main", "tools": ["get_weather"]}],
    }
    site.apply(json.dumps(team))
    server.tool("get_weather", "It is sunny in Paris.")
    page = new_page(site, member, expected_errors=OUTAGE)
    return ChatPage.start(page, "forecaster", REQUEST), admin


def kill_and_approve(site, new_page, server, chat, admin):
    expect(chat.cards).to_contain_text("Paris", timeout=60_000)
    chat.expect_state("Waiting for your approval")
    chat.page.evaluate("window.neverReloaded = true")

    site.kill()
    chat.expect_state("Reconnecting…")
    site.start()
    chat.expect_state("Waiting for your approval")

    inbox = new_page(site, admin)
    inbox.get_by_role("link", name="Inbox 1").click()
    inbox.wait_for_url("/inbox")
    card = inbox.get_by_role("article", name="Run get_weather?")
    expect(card).to_contain_text("for mia")
    assert server.effects == []
    card.get_by_role("button", name="Approve").click()
    expect(card).to_contain_text("Approved by ada")
    expect(inbox.get_by_role("link", name="Inbox", exact=True)).to_be_visible()

    expect(chat.cards).to_contain_text("Approved by ada")
    expect(chat.transcript).to_contain_text("tokens in", timeout=60_000)
    chat.expect_at_rest()
    expect(chat.page.get_by_role("img", name="Waiting")).to_be_hidden()
    assert chat.page.evaluate("window.neverReloaded")
    assert [(e.tool, e.arguments) for e in server.effects] == [("get_weather", {"city": "Paris"})]
    chat.expect_same_after_reload()


def test_a_turn_that_waits_for_approval_survives_a_kill(any_site, new_page, server):
    hold = Hold()
    server.script(
        call("get_weather", {"city": "Paris"}, text="Let me look. Just a second.", hold=hold),
        say("It is **sunny**."),
    )
    model = {"base_url": server.url, "model": "scripted"}
    chat, admin = ask_for_the_weather(any_site, new_page, server, model)

    expect(chat.draft).to_have_text("Let me look.")
    chat.page.reload()
    expect(chat.draft).to_have_text("Let me look.")
    chat.expect_state("Writing…")
    hold.release()

    kill_and_approve(any_site, new_page, server, chat, admin)
    expect(chat.answers.locator("p")).to_have_text(["Let me look. Just a second.", "It is sunny."])
    assert len(server.requests) == 2


@pytest.mark.live
@pytest.mark.timeout(300)
def test_the_same_on_a_real_model(any_site, new_page, server, live_model_url):
    model = {"base_url": live_model_url, "model": "smol", "context_window": 4096}
    model |= {"temperature": 0, "max_output_tokens": 200}
    chat, admin = ask_for_the_weather(any_site, new_page, server, model)

    kill_and_approve(any_site, new_page, server, chat, admin)
    expect(chat.answers.last).to_contain_text("sunny")
