from playwright.sync_api import expect

from signoff.accounts.members import add_member
from tests.browser.pages import OUTAGE, refusal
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
    expect(inbox.get_by_role("link", name="Mine 2")).to_be_visible()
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
    expect(inbox.get_by_role("link", name="Mine 1")).to_be_visible()
    assert inbox.evaluate("document.querySelector('main').scrollWidth") == 390
    assert server.effects == []

    inbox.get_by_role("button", name="Select all").click()
    expect(inbox.get_by_role("form", name="Selected approvals")).to_contain_text("1 selected")
    inbox.get_by_role("button", name="Approve these").click()
    expect(inbox.get_by_text("You approved 1 call.")).to_be_visible()
    expect(chat.answers).to_contain_text("Done.")
    assert [effect.arguments for effect in server.effects] == [{"amount": 2}]


def test_an_unknown_outcome_is_acknowledged_by_keyboard_and_warns_of_a_repeat(stage, server, cast):
    server.tool("notify", drop=True)
    server.script(call("notify", {"order": "A1"}), call("notify", {"order": "A1"}))
    chat = stage.start()
    expect(chat.page.get_by_role("article", name="Run notify?")).to_contain_text("may have run")

    inbox = stage.browser_of(cast.admin)
    inbox.goto("/inbox")
    inbox.get_by_role("radio", name="It took effect").press("ArrowDown")
    inbox.keyboard.press("Tab")
    inbox.keyboard.type("It did not.")
    inbox.keyboard.press("Tab")
    inbox.keyboard.press("Enter")
    expect(chat.cards.first).to_contain_text("It had no effect, as recorded by admin")
    expect(chat.cards.last).to_contain_text("admin recorded: It had no effect. It did not.")
    inbox.get_by_role("link", name="Decided").click()
    expect(inbox.get_by_role("article")).to_contain_text("It did not.")

    inbox.context.new_page().goto("/accounts/logout")
    inbox.context.pages[-1].get_by_role("button", name="Sign out").click()
    inbox.context.pages[-1].wait_for_url("**/accounts/login")
    inbox.wait_for_function("document.dispatchEvent(new Event('visibilitychange'))")
    expect(inbox.get_by_role("heading", name="Sign in")).to_be_visible()


def test_two_people_approve_a_thirds_refund_across_a_restart(stage, server, cast):
    approvers = {"group": "finance", "count": 2, "exclude_requester": True}
    members = [add_member(name, "acme", groups=["finance"]) for name in ("fay", "gus")]
    stage.configure(
        rules=[{"name": "two", "tool": "refund", "effect": "ask", "approvers": approvers}]
    )
    letter = "\nDear Bo,\r\nsorry.\r"
    server.script(call("refund", {"amount": 500, "letter": letter}), say("Refunded."))
    chat = stage.start("Refund Bo.", expected_errors=OUTAGE)
    chat.expect_state("Waiting for 2 approvals from finance other than the requester")
    fay, gus = (stage.browser_of(m, expected_errors=OUTAGE + refusal(400)) for m in members)
    fay.goto("/inbox?q=refund")
    card = fay.get_by_role("article")
    approve = card.get_by_role("button", name="Approve")
    card.get_by_role("checkbox", name="Select").check()
    fay.keyboard.press("Enter")
    expect(fay.get_by_text("Choose approve or reject.")).to_be_visible()

    auditor = stage.browser_of(cast.auditor, expected_errors=OUTAGE)
    auditor.goto("/inbox?scope=team")
    gus.goto("/inbox")
    gus.get_by_role("link", name="Edit arguments").click()
    amount = gus.get_by_role("textbox", name="amount")
    amount.fill("fifty")
    gus.get_by_role("button", name="Save").click()
    expect(gus.get_by_role("alert").last).to_contain_text("amount cannot be read")
    expect(amount).to_have_value("fifty")
    amount.fill("50")
    gus.get_by_role("button", name="Save").click()

    # Fay's page has changed under her, so neither her tick nor her next click counts.
    expect(card).to_contain_text("was 500 is now 50")
    expect(fay.get_by_role("button", name="Approve these")).to_be_hidden()
    approve.click()
    seen = card.get_by_role("checkbox", name="I have read the arguments as gus left them")
    expect(seen).to_be_focused()
    seen.check()
    seen.press("Enter")
    expect(card.get_by_role("alert")).to_have_text("Choose approve or reject.")
    approve.click()
    expect(chat.cards).to_contain_text("1 of 2")
    expect(auditor.get_by_role("article")).to_contain_text("1 of 2")
    auditor.close()

    stage.site.kill()
    chat.expect_state("Reconnecting…")
    stage.site.start()
    expect(gus.get_by_role("article")).to_contain_text("fay approved")
    assert server.effects == []
    gus.get_by_role("button", name="Approve").click()
    expect(card).to_contain_text("Approved by gus")
    expect(chat.answers).to_contain_text("Refunded.")
    assert [effect.arguments for effect in server.effects] == [{"amount": 50, "letter": letter}]

    chat.cards.get_by_role("link", name="Receipt").click()
    chat.page.wait_for_url("/receipts/*")
    for name in ("owner", "fay", "gus"):
        expect(chat.page.get_by_role("main")).to_contain_text(name)
