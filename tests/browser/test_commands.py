import re

from playwright.sync_api import expect

from agents.workspaces.places import workspace_of
from tests.browser.pages import refusal
from tests.browser.test_accessibility import faults_of
from tests.rig.commands import require_sandbox

COMPOSING_ENTER = {"key": "Enter", "isComposing": True}


def test_the_composer_completes_and_runs_lines_and_commands(stage, server):
    require_sandbox()
    small = {"name": "small", "api": "openai-chat", "model": "tiny", "base_url": server.url}
    rule = {"name": "commands", "tool": "shell", "effect": "allow"}
    stage.configure(agent={"tools": ["shell"]}, rules=[rule], models=[small])
    owner = stage.cast.owner
    workspace_of(owner.team_id, owner.user_id).write("my notes/<b>.txt", [b"Text."])
    chat = stage.start("!ls", has_touch=True, expected_errors=refusal(400))
    page, box, keys = chat.page, chat.box, chat.page.keyboard
    options = page.get_by_role("listbox").get_by_role("option")
    chosen = page.get_by_role("listbox").get_by_role("option", selected=True)
    expect(page.get_by_role("group", name="Output")).to_contain_text("my notes")

    box.press_sequentially("/mod")
    expect(options).to_have_text([re.compile("/model")])
    expect(box).to_have_attribute("aria-activedescendant", chosen.get_attribute("id"))
    assert faults_of(page) == []
    box.dispatch_event("keydown", COMPOSING_ENTER)
    expect(box).to_have_value("/mod")
    keys.press("Enter")
    expect(options).to_have_text([re.compile("main"), re.compile("small")])
    keys.press("ArrowUp")
    keys.press("Tab")
    expect(box).to_have_value("/model small")
    keys.press("Enter")
    expect(page.get_by_text("This session now uses small.")).to_be_visible()
    expect(box).to_have_value("")

    box.fill("/model huge")
    keys.press("Enter")
    expect(page.get_by_role("alert").filter(has_text="no model named 'huge'")).to_be_visible()
    expect(box).to_have_value("/model huge")

    box.fill("Read @my")
    options.filter(has_text="my notes/").tap()
    expect(options).to_have_text([re.compile("<b>.txt")])
    keys.press("Escape")
    expect(options).to_have_count(0)
    keys.type("<")
    chosen.tap()
    expect(box).to_have_value('Read @"my notes/<b>.txt" ')
    expect(box).to_be_focused()
    assert server.requests == []
