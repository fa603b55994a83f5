"""The chat page, in the words of someone who uses it."""

import re

from playwright.sync_api import expect

# What Chromium logs while a server is away, and what it and htmx log for a refusal.
OUTAGE = [r"WebSocket connection to .* failed", r"net::ERR_"]


def refusal(status):
    return [rf"status of {status}", rf"Error Code {status}"]


class ChatPage:
    def __init__(self, page):
        self.page = page
        self.transcript = page.get_by_role("log")
        self.state = page.get_by_role("status", name="State")
        self.box = page.get_by_role("textbox", name="Message")
        self.queued = page.get_by_role("list", name="Queued messages").get_by_role("listitem")
        self.stop = page.get_by_role("button", name="Stop", exact=True)
        self.panel = page.get_by_role("complementary", name="Session details")
        self.cards = page.get_by_role("article")
        self.draft = page.locator(".draft [data-part=text]")
        self.answers = page.locator(".answer")

    @classmethod
    def start(cls, page, agent, text):
        chat = cls(page)
        page.get_by_role("radio", name=agent).check()
        chat.box.fill(text)
        chat.box.press("Enter")
        page.wait_for_url(re.compile("/sessions/"))
        return chat

    def send(self, text):
        self.box.fill(text)
        self.box.press("Enter")
        expect(self.box).to_have_value("")

    def expect_state(self, text):
        expect(self.state).to_have_text(text, use_inner_text=True)

    def expect_at_rest(self):
        expect(self.stop).to_be_hidden()
        self.expect_state("")
        expect(self.draft).to_have_count(0)

    def expect_same_after_reload(self):
        live = self._outline()
        self.page.reload()
        assert self._outline() == live

    def _outline(self):
        """The text of the outermost items, without times or what is folded away."""
        return self.transcript.evaluate("""log => [...log.children].map(item => {
            const copy = item.cloneNode(true);
            for (const part of copy.querySelectorAll("time, .items")) part.remove();
            return [item.id, copy.textContent.replace(/\\s+/g, " ")];
        })""")


class InboxPage:
    def __init__(self, page, path="/inbox"):
        self.page = page
        self.rows = page.get_by_role("list", name="Requests").get_by_role("link")
        self.card = page.get_by_role("region", name="Open request").get_by_role("article")
        self.note = self.card.get_by_role("textbox")
        self.approve = self.card.get_by_role("button", name="Approve", exact=True)
        self.review = page.get_by_role("dialog", name="Selected approvals")
        page.goto(path)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def expect_amount(self, amount):
        expect(self.card.locator(".arguments dd").first).to_have_text(str(amount))

    def hold_disarmed(self):
        """Make the moment in which new buttons take no press last until ``arm``."""
        devtools = self.page.context.new_cdp_session(self.page)
        devtools.send("Animation.setPlaybackRate", {"playbackRate": 0})

    def arm(self):
        self.page.evaluate("""() => document.getAnimations()
            .filter(each => each.animationName === "not-yet").forEach(each => each.finish())""")
