from playwright.sync_api import expect

from tests.browser.pages import refusal
from tests.scripted import call, calls, say

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


def test_the_inbox_is_live_and_tells_a_late_approver_who_came_first(stage, server, cast):
    inbox = stage.browser_of(cast.admin, expected_errors=refusal(409), **PHONE)
    inbox.get_by_role("button", name="Menu").click()
    inbox.get_by_role("navigation").get_by_role("link", name="Inbox").click()
    inbox.wait_for_url("/inbox")
    expect(inbox.get_by_text("Nothing waits for you")).to_be_visible()

    server.script(calls(("refund", {"amount": 1}), ("refund", {"amount": 2})), say("Done."))
    chat = stage.start()
    cards = inbox.get_by_role("article")
    expect(cards).to_have_count(2)
    expect(inbox.get_by_role("link", name="Pending 2")).to_be_visible()
    cards.last.get_by_label("Note").fill("Half a thought")

    # The approval leaves the admin's browser before the rejection, and arrives after it.
    held = []
    inbox.route("**/decision", lambda route: held.append(route))
    with inbox.expect_request("**/decision"):
        cards.first.get_by_role("button", name="Approve").click()
    chat.cards.first.get_by_role("button", name="Reject").click()
    expect(cards.first).to_contain_text("Rejected by owner")
    held[0].continue_()
    expect(cards.first.get_by_role("alert")).to_contain_text("already settled: rejected by owner")
    expect(cards.last.get_by_label("Note")).to_have_value("Half a thought")
    expect(inbox.get_by_role("link", name="Pending 1")).to_be_visible()
    assert inbox.evaluate("document.querySelector('main').scrollWidth") == 390
    assert server.effects == []


def test_an_unknown_outcome_is_acknowledged_by_keyboard_and_warns_of_a_repeat(stage, server, cast):
    server.tool("notify", drop=True)
    server.script(call("notify", {"order": "A1"}), call("notify", {"order": "A1"}))
    chat = stage.start()
    expect(chat.page.get_by_role("article", name="Run notify?")).to_contain_text("may have run")

    inbox = stage.browser_of(cast.admin)
    inbox.goto("/inbox")
    inbox.get_by_role("article", name="Did notify run?").get_by_label("Note").fill("It did not.")
    inbox.keyboard.press("Tab")
    inbox.keyboard.press("Enter")
    expect(chat.cards.first).to_contain_text("Acknowledged by admin")
    inbox.get_by_role("link", name="Settled").click()
    expect(inbox.get_by_role("article")).to_contain_text("It did not.")

    inbox.context.new_page().goto("/accounts/logout")
    inbox.context.pages[-1].get_by_role("button", name="Sign out").click()
    inbox.context.pages[-1].wait_for_url("**/accounts/login")
    inbox.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(inbox.get_by_role("heading", name="Sign in")).to_be_visible()
