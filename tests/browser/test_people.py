"""From an invitation to a person's own settings, and the operator's view of them."""

import pytest
from playwright.sync_api import expect

from signoff.accounts.members import add_member
from signoff.accounts.models import Group, Role, User
from tests.browser.pages import ChatPage, refusal
from tests.scripted import say

NAME = "Grace O'Hara <b>"


def test_a_newcomer_joins_settles_in_and_is_deactivated_by_the_operator(stage, new_page):
    admin = stage.browser_of(add_member("admin", "acme", operator=True))
    admin.goto("/settings/members")
    admin.get_by_role("link", name="Invite").click()
    admin.get_by_role("button", name="Create link").click()
    admin.context.grant_permissions(["clipboard-read"])
    admin.get_by_role("button", name="Copy link").click()
    expect(admin.get_by_text("Copied")).to_be_attached()
    link = admin.evaluate("navigator.clipboard.readText()")

    grace = new_page(stage.site, timezone_id="Asia/Tokyo")
    grace.goto(link)
    grace.get_by_label("Username").fill("grace")
    grace.get_by_label("Name", exact=True).fill(NAME)
    grace.get_by_label("Password").fill("a long enough passphrase")
    grace.get_by_role("button", name="Create account and join").click()
    expect(grace.get_by_text("Welcome to acme.")).to_be_visible()

    grace.get_by_role("button", name=NAME).click()
    grace.get_by_role("link", name="Personal settings").click()
    zone, offer = grace.get_by_label("Time zone"), grace.get_by_role("button", name="Asia/Tokyo")
    expect(zone).to_have_value("Asia/Tokyo")
    grace.wait_for_load_state()
    zone.select_option("UTC")
    offer.click()
    expect(zone).to_have_value("Asia/Tokyo")
    expect(offer).to_be_hidden()
    grace.get_by_label("Dark").check()
    grace.get_by_role("button", name="Save").click()
    expect(grace.locator("html")).to_have_css("color-scheme", "dark")

    asked = []
    admin.on("request", lambda request: asked.append(request.url))
    admin.goto("/admin/agents/turn/")
    admin.get_by_role("link", name="Users").click()
    admin.get_by_role("link", name="grace", exact=True).click()
    expect(admin.get_by_label("Name", exact=True)).to_have_value(NAME)
    admin.get_by_label("Active").uncheck()
    admin.get_by_role("button", name="Save", exact=True).click()
    expect(admin.get_by_text("was changed successfully")).to_be_visible()
    assert not User.objects.get(username="grace").is_active
    assert {url.startswith(stage.site.url) for url in asked} == {True}


@pytest.mark.thorough
def test_a_tab_does_nothing_in_a_team_that_another_tab_switched_to(stage, server, cast):
    add_member("admin", "initech", role=Role.ADMIN)
    server.script(say("Hello."))
    home = stage.browser_of(cast.admin, expected_errors=refusal(409))
    chat, settings, other = ChatPage(home), home.context.new_page(), home.context.new_page()
    chat.box.fill("For acme only.")
    settings.goto("/settings/groups/new")
    settings.get_by_label("Name", exact=True).fill("legal")

    def switch_to(team):
        other.goto("/inbox")
        other.locator("button.account").click()
        other.get_by_role("button", name=f"Switch to {team}").click()
        other.wait_for_url(lambda url: "/inbox" not in url)

    def come_back():
        home.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    switch_to("initech")
    switched, warning = "this browser has switched to admin in initech", home.locator("#page-error")
    expect(warning).to_be_visible()
    come_back()
    expect(warning).to_contain_text(switched)
    chat.box.press("Enter")
    expect(home.get_by_role("main").get_by_text(switched)).to_be_visible()
    settings.get_by_role("button", name="Save").click()
    expect(settings.get_by_role("main")).to_contain_text(switched)
    assert not Group.objects.filter(name="legal").exists()

    switch_to("acme")
    with home.expect_websocket():
        come_back()
    expect(warning).to_be_hidden()
    chat.box.press("Enter")
    expect(chat.transcript).to_contain_text("For acme only.")
    expect(chat.answers).to_have_text("Hello.")
