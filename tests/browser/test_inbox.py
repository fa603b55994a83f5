import re

from playwright.sync_api import expect

from approvals.models import Vote
from signoff.accounts.members import add_member
from tests.browser.pages import OUTAGE, InboxPage, refusal
from tests.rig.waiting import wait_for
from tests.scripted import call, calls, say

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


def refunds(*amounts):
    return calls(*(("refund", {"amount": amount}) for amount in amounts))


def test_the_inbox_by_keyboard_decides_only_what_was_seen(stage, server, cast):
    server.script(refunds(1, 2, 3, 4, 5), say("Done."))
    chat = stage.chat()
    chat.send()
    approvals = sorted(chat.pending(count=5), key=lambda each: each["arguments"]["amount"])
    inbox = InboxPage(stage.browser_of(cast.admin))
    page, keyboard = inbox.page, inbox.page.keyboard
    inbox.hold_disarmed()
    expect(page).to_have_title("(5) Inbox · Signoff")

    inbox.press("j")
    inbox.expect_amount(2)
    assert page.url.endswith(f"?open={approvals[1]['id']}")
    inbox.press("n")
    keyboard.type("jkxar?")
    inbox.press("Escape", "Escape", "ArrowUp")
    inbox.expect_amount(1)
    expect(inbox.rows.first).to_be_focused()

    # Neither a stray sentence, nor a doubled key, nor a held one reaches a decision.
    inbox.arm()
    keyboard.type("a ")
    inbox.press("Enter", "a", "a")
    expect(inbox.approve).to_be_focused()
    keyboard.down("Enter")
    inbox.expect_amount(2)
    expect(inbox.card).to_be_focused()
    expect(inbox.note).to_have_value("jkxar?")
    inbox.press("a")
    inbox.arm()
    keyboard.down("Enter")
    keyboard.up("Enter")

    # Nor does a press that was meant for the arguments from before an edit.
    edit = {"digest": approvals[1]["digest"], "arguments": {"amount": 20}}
    stage.post(f"approvals/{approvals[1]['id']}/edit", edit)
    inbox.expect_amount(20)
    expect(inbox.note).to_be_focused()
    inbox.press("Escape", "r", "Enter", "j")
    inbox.expect_amount(3)
    assert [vote.decision for vote in Vote.objects.all()] == ["approve"]

    # Someone else decides in the middle of a sentence, whose rest is then no shortcut.
    inbox.press("n")
    keyboard.type("Is this o")
    stage.decide(approvals[2], "reject")
    expect(inbox.card).to_contain_text("Rejected by owner")
    keyboard.type("kay?")
    expect(inbox.card.get_by_label("You had typed")).to_have_value("Is this okay?")
    expect(inbox.rows).to_have_count(4)
    inbox.press("Escape", "j", "x", "j", "x", "a")
    expect(inbox.review.locator(".arguments dd")).to_have_text(["4", "5"])
    expect(inbox.rows).to_have_count(3)
    inbox.arm()
    inbox.review.get_by_role("button", name="Reject these").press("Enter")
    expect(page.get_by_text("You rejected 2 calls.")).to_be_visible()
    expect(page).to_have_title("(1) Inbox · Signoff")

    inbox.press("?", "Tab", "Space", "Escape", "/")
    search = page.get_by_role("searchbox", name="Search", exact=True)
    expect(search).not_to_be_focused()
    page.reload()
    page.get_by_role("button", name="Keyboard shortcuts").press("Enter")
    expect(page.get_by_role("checkbox", name="Use letters")).not_to_be_checked()
    inbox.press("Tab", "Space", "Escape", "/")
    keyboard.type("refund\n")
    page.wait_for_url("/inbox?q=refund*")
    inbox.press("e")
    page.wait_for_url("**/edit?q=refund")
    inbox.press("Control+a", "2", "Tab", "Tab", "Tab", "Enter")
    page.wait_for_url(f"/inbox/{approvals[1]['id']}?q=refund")
    inbox.arm()
    inbox.press("a", "Enter")
    expect(inbox.card).to_contain_text("Approved by admin")
    wait_for(lambda: len(server.effects) == 2)
    assert [effect.arguments for effect in server.effects] == [{"amount": 1}, {"amount": 2}]


def test_a_phone_shows_list_then_card_and_tells_a_late_approver_who_came_first(stage, server, cast):
    stage.configure(
        rules=[{"name": "soon", "tool": "refund", "effect": "ask", "expires_after": "10m"}]
    )
    inbox = InboxPage(stage.browser_of(cast.admin, expected_errors=refusal(409), **PHONE))
    page = inbox.page
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()

    server.script(refunds(1, 2, 3), say("Done."))
    chat = stage.start()
    expect(inbox.rows).to_have_count(3)
    expect(inbox.card).to_be_hidden()
    expect(inbox.rows.first.locator("[data-urgent]")).to_have_text(re.compile(r"^\d+:\d\d left$"))
    inbox.rows.first.tap()
    expect(inbox.rows).to_have_count(0)
    assert inbox.approve.bounding_box()["y"] > 0.85 * PHONE["viewport"]["height"]
    assert page.evaluate("document.querySelector('main').scrollWidth") == 390

    # The approval leaves the admin's browser before the rejection, and arrives after it.
    held = []
    page.route("**/decision", lambda route: held.append(route), times=1)
    with page.expect_request("**/decision"):
        inbox.approve.tap()
    chat.cards.first.get_by_role("button", name="Reject").click()
    expect(inbox.card).to_contain_text("Rejected by owner")
    held[0].continue_()
    expect(inbox.card.get_by_role("alert")).to_contain_text("already settled: rejected by owner")
    assert server.effects == []

    page.go_back()
    expect(inbox.rows).to_have_count(2)
    inbox.rows.first.tap()
    inbox.expect_amount(2)
    inbox.note.fill("Checked.")
    page.reload()
    expect(inbox.note).to_have_value("Checked.")
    inbox.arm()
    inbox.approve.tap()
    inbox.expect_amount(3)
    expect(inbox.note).to_have_value("")
    assert not page.evaluate("JSON.stringify(localStorage).includes('Checked.')")
    page.get_by_role("link", name="Back to the list").tap()
    expect(inbox.rows).to_have_count(1)
    page.get_by_role("button", name="Select all").tap()
    page.get_by_role("button", name="Review").tap()
    inbox.review.get_by_role("button", name="Approve these").tap()
    expect(page.get_by_text("You approved 1 call.")).to_be_visible()
    expect(chat.answers).to_contain_text("Done.")
    assert [effect.arguments for effect in server.effects] == [{"amount": 2}, {"amount": 3}]


def test_an_unknown_outcome_is_acknowledged_by_keyboard_and_warns_of_a_repeat(stage, server, cast):
    server.tool("notify", drop=True)
    server.script(call("notify", {"order": "A1"}), call("notify", {"order": "A1"}))
    chat = stage.start()
    expect(chat.page.get_by_role("article", name="Run notify?")).to_contain_text("may have run")

    opened = InboxPage(stage.browser_of(cast.admin))
    opened.arm()
    inbox = opened.page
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
    fay.get_by_role("checkbox", name="Select").check()
    expect(fay.get_by_role("button", name="Review")).to_be_visible()

    auditor = stage.browser_of(cast.auditor, expected_errors=OUTAGE)
    auditor.goto("/inbox?scope=team")
    gus.goto("/inbox")
    # He saves while the page's modules, and so htmx, are still on their way.
    late = []
    gus.route("**/js/clock*.js", lambda route: late.append(route), times=1)
    gus.get_by_role("link", name="Edit arguments").click()
    amount = gus.get_by_role("textbox", name="amount")
    amount.fill("fifty")
    gus.get_by_role("button", name="Save").click()
    late[0].continue_()
    expect(gus.get_by_role("alert").last).to_contain_text("amount cannot be read")
    expect(amount).to_have_value("fifty")
    amount.fill("50")
    gus.get_by_role("button", name="Save").click()

    # Fay's page has changed under her, so neither her tick nor her next click counts.
    expect(card).to_contain_text("was 500 is now 50")
    expect(fay.get_by_role("button", name="Review")).to_be_hidden()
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

    gus.get_by_label("Note").fill("Agreed with Fay.")
    stage.site.kill()
    chat.expect_state("Reconnecting…")
    offline = gus.get_by_text("What you see may be out of date.")
    expect(offline).to_be_visible()
    stage.site.start()
    expect(offline).to_be_hidden()
    expect(gus.get_by_role("article")).to_contain_text("fay approved")
    assert server.effects == []
    gus.get_by_role("button", name="Approve").click()
    expect(card).to_contain_text("Approved by fay and gus")
    expect(card).to_contain_text("Agreed with Fay.")
    expect(chat.answers).to_contain_text("Refunded.")
    assert [effect.arguments for effect in server.effects] == [{"amount": 50, "letter": letter}]

    chat.cards.get_by_role("link", name="Receipt").click()
    chat.page.wait_for_url("/receipts/*")
    for name in ("owner", "fay", "gus"):
        expect(chat.page.get_by_role("main")).to_contain_text(name)
