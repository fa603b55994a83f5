from playwright.sync_api import expect

from tests.browser.pages import ChatPage
from tests.browser.test_accessibility import faults_of
from tests.rewinding.going_back import WRITES, files_of, home, writing
from tests.scripted import call, say


def test_a_person_regenerates_edits_and_rewinds_while_another_tab_follows(stage, server):
    stage.configure(rules=WRITES)
    server.script(say("First try."), say("Second try."))
    chat = stage.start("Hello.")
    page, other = chat.page, ChatPage(chat.page.context.new_page())
    other.page.goto(page.url)
    page.bring_to_front()
    dialog = page.get_by_role("dialog")

    page.get_by_role("button", name="Regenerate").click()
    expect(chat.answers).to_have_text(["Second try."])

    server.script(writing("plan.md", "A plan."), call("notify"), say("Planned."))
    page.get_by_role("button", name="Edit and resend").click()
    dialog.get_by_role("textbox").fill("Make a plan.")
    page.keyboard.press("Control+Enter")
    expect(chat.answers).to_have_text(["Planned."])
    expect(chat.box).to_be_focused()
    chat.expect_at_rest()

    expect(page.locator(".panel-files")).to_contain_text("plan.md")
    (home(stage) / "plan.md").write_text("My plan.")
    chat.send("/rewind")
    expect(dialog).to_contain_text("Cannot be undone")
    assert faults_of(page) == []
    dialog.get_by_role("checkbox", name="Delete it anyway").check()
    dialog.get_by_role("button", name="Rewind").click()
    for tab in (chat, other):
        expect(tab.transcript.locator(".rewound")).to_have_count(3)
        expect(tab.answers).to_have_count(0)
        expect(tab.page.locator(".panel-files")).to_have_count(0)
    assert files_of(stage) == {"plan (before rewind).md": "My plan."}
    other.expect_same_after_reload()

    page.get_by_text("1 turn rewound").first.click()
    expect(chat.answers).to_have_text(["First try."])
    expect(page.get_by_role("button", name="Regenerate")).to_have_count(0)
