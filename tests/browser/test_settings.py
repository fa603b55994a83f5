"""The team's and the personal settings, in a browser."""

import re

from playwright.sync_api import expect

from agents.models import LanguageModel
from approvals.models import Rule
from tests.scripted import call, say


def test_an_admin_mends_a_model_without_retyping_its_key_and_tries_a_rule(stage):
    page = stage.browser_of(stage.cast.admin)
    page.goto("/settings/models/new")
    page.get_by_label("Name", exact=True).fill("paid")
    page.get_by_label("API", exact=True).select_option("Anthropic Messages")
    page.get_by_label("API key").fill("hunter2")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert").filter(has_text="Nothing was saved")).to_be_focused()
    page.get_by_label("Model", exact=True).fill("m")
    page.get_by_label("Model", exact=True).press("Enter")
    expect(page.get_by_text('Saved the model "paid".')).to_be_visible()
    assert LanguageModel.objects.get(name="paid").api_key == "hunter2"

    page.get_by_role("link", name="Rules").click()
    page.get_by_role("link", name="Add rule").click()
    page.get_by_label("Tool", exact=True).fill("refund")
    expect(page.get_by_label("Approvals needed")).to_be_hidden()
    page.get_by_label("Effect").select_option("ask")
    page.get_by_label("Approvals needed").fill("2")
    page.get_by_role("button", name="Replay on past calls").click()
    expect(page.get_by_text("There are no past calls")).to_be_visible()
    page.get_by_label("Name", exact=True).fill("two-people")
    expect(page.get_by_text("There are no past calls")).to_be_hidden()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("needs 2 approvals").first).to_be_visible()
    assert Rule.objects.get(name="two-people").approver_count == 2


def test_an_admin_sets_a_budget_and_follows_a_turn_through_usage_and_its_receipt(stage):
    stage.server.tool("refund")
    stage.server.script(call("refund", {"amount": 5}), say("Refunded."))
    page = stage.browser_of(stage.cast.admin)
    page.goto("/settings/budgets/new")
    page.get_by_label("Name", exact=True).fill("daily")
    page.get_by_label("Period").select_option("day")
    page.get_by_label("Tokens").fill("1k")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text('Saved the budget "daily".')).to_be_visible()
    chat = stage.chat()
    chat.send()
    stage.decide(chat.pending()[0], allow_again={"lasting": "1d"})
    chat.event("turn.ended")

    page.reload()
    expect(page.get_by_role("main")).to_contain_text("240 of 1,000")
    page.get_by_role("link", name="Usage").click()
    page.get_by_role("link", name="User", exact=True).click()
    expect(page.get_by_role("heading", name=re.compile("by day and user"))).to_be_visible()
    page.get_by_role("link", name="Audit trail").click()
    page.get_by_label("By", exact=True).fill("owner")
    page.get_by_role("button", name="Filter").click()
    page.get_by_role("link", name="Receipt").first.click()
    expect(page.get_by_role("main")).to_contain_text("owner voted to approve")

    own = stage.browser_of(stage.cast.owner)
    own.goto(f"/{chat.path}")
    own.get_by_role("link", name="Timeline").click()
    expect(own.get_by_role("main").get_by_text("refund", exact=True).first).to_be_visible()
    own.goto("/grants")
    own.get_by_role("button", name="Revoke").click()
    expect(own.get_by_text("No grants are in force")).to_be_visible()


def test_a_member_keeps_a_note_a_skill_and_their_notifications(stage):
    page = stage.browser_of(stage.cast.owner)
    page.goto("/memory")
    page.get_by_role("link", name="Add note").click()
    page.get_by_label("Note", exact=True).fill("Reports go out on <b>Mondays</b>.")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Reports go out on <b>Mondays</b>.")).to_be_visible()

    page.get_by_role("link", name="Notifications").click()
    page.get_by_label("Your email address").fill("owner@example.com")
    page.get_by_label("Include arguments").check()
    with page.expect_navigation():
        page.get_by_role("button", name="Save").click()
    expect(page.get_by_label("Include arguments")).to_be_checked()

    page.goto("/skills/new")
    page.get_by_label("SKILL.md").fill("---\nname: weekly\ndescription: Reports.\n---\n1. Add up.")
    page.get_by_role("button", name="Add skill").click()
    expect(page.get_by_role("listitem").filter(has_text="Add up.")).to_be_visible()
