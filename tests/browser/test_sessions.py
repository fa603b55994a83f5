import json

from playwright.sync_api import expect

from tests.browser.pages import OUTAGE, ChatPage, refusal
from tests.scripted import Hold, say
from tests.sessions.test_switching import other
from tests.sessions.test_titles import JOB, is_title


def test_a_session_from_its_title_to_its_deletion_by_keyboard(stage, server):
    naming = Hold()
    stage.configure(**JOB, models=[other(stage)])
    server.respond_with(
        lambda r: say("Kim's refund", hold=naming) if is_title(r) else say(f"By {r.body['model']}.")
    )
    older = stage.chat(title="Older")
    chat = stage.start("Pay back Müller", expected_errors=[*refusal(404), *OUTAGE])
    page, keys = chat.page, chat.page.keyboard
    sidebar = page.get_by_role("navigation", name="Main")
    tab = page.context.new_page()
    tab.goto(f"/{older.path}")

    def choose(button, item, steps):
        button.press("Enter")
        expect(page.locator(".menu:popover-open :focus")).to_be_visible()
        for _ in range(steps):
            keys.press("ArrowDown")
        expect(page.locator(":focus")).to_contain_text(item)
        keys.press("Enter")

    naming.release()
    expect(page).to_have_title("Kim's refund · Signoff")
    expect(tab.get_by_role("link", name="Kim's refund")).to_be_visible()

    choose(page.get_by_role("button", name="Model: main"), "other", 1)
    expect(chat.transcript).to_contain_text("owner switched the model to other.")
    chat.send("Again")
    expect(chat.answers.last).to_contain_text("By other.")

    options = page.get_by_role("button", name="Session options")
    choose(options, "Rename", 1)
    keys.type("Paid\n")
    expect(page.get_by_role("heading", name="Paid")).to_be_visible()
    expect(options).to_be_focused()
    choose(sidebar.get_by_role("button", name="Options for Older"), "Pin", 0)
    expect(tab.get_by_role("list", name="Pinned")).to_have_text("Older")
    with page.expect_download() as download:
        choose(options, "JSON", 5)
    assert json.loads(download.value.path().read_text())["session"]["title"] == "Paid"

    choose(options, "Archive", 3)
    expect(sidebar.get_by_role("link", name="Paid")).to_have_count(0)
    tab.keyboard.press("Control+k")
    tab.keyboard.type("muller")
    expect(tab.locator("mark")).to_have_text("Müller")
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    expect(ChatPage(tab).transcript).to_contain_text("Pay back Müller")

    choose(options, "Delete", 6)
    page.get_by_role("alertdialog").get_by_role("button", name="Delete").press("Enter")
    page.wait_for_url("/")
    expect(tab.get_by_text("There is no such session.")).to_be_visible()
    assert [session["title"] for session in stage.all("sessions")] == ["Older"]
