from playwright.sync_api import expect

from tests.browser.pages import ChatPage, refusal
from tests.scripted import call, say


def test_two_people_share_a_session_until_one_is_removed(stage, server):
    server.script(call("refund", {"amount": 5}), say("Refunded."), say("Hello, teammate."))
    mine = stage.start("Refund it.")
    dialog = mine.page.get_by_role("dialog", name="Share this session")
    opener = mine.page.locator("#open-sharing")
    opener.click()
    expect(dialog).to_contain_text("sees the whole session")
    dialog.get_by_label("Share with").select_option("teammate")
    dialog.get_by_role("button", name="Share", exact=True).click()
    access = dialog.get_by_label("What teammate can do")
    expect(access).to_have_value("read")

    theirs = ChatPage(stage.browser_of(stage.cast.teammate, expected_errors=refusal(404)))
    theirs.page.goto(mine.page.url)
    expect(theirs.cards).to_contain_text("refund")
    expect(theirs.page.get_by_role("button", name="Approve")).to_have_count(0)
    expect(theirs.box).to_have_count(0)

    with theirs.page.expect_event("load"):
        access.select_option("take_part")
    mine.page.keyboard.press("Escape")
    theirs.send("Me too.")
    expect(mine.queued).to_contain_text(["teammate"])
    expect(theirs.stop).to_have_count(0)
    mine.cards.get_by_role("button", name="Approve").click()
    for chat in (mine, theirs):
        expect(chat.answers.last).to_contain_text("Hello, teammate.")
        expect(chat.transcript.locator(".author")).to_contain_text(["owner", "teammate"])

    opener.click()
    dialog.get_by_role("button", name="Remove teammate").click()
    expect(theirs.page.get_by_text("This session is no longer shared with you.")).to_be_visible()
    expect(theirs.transcript).to_have_count(0)
    expect(dialog).to_contain_text("Nobody else can open it")
