import re

from playwright.sync_api import expect

from tests.browser.pages import OUTAGE, ChatPage, refusal
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, calls, fail, say

# The browser moves up as a card loses its buttons, while more arrives below it. This returns the
# distance from the end.
SHRINK_THEN_GROW = """async () => {
  const frame = () => new Promise(requestAnimationFrame);
  const block = scroller.firstElementChild.appendChild(document.createElement("div"));
  await frame(), await frame();
  await new Promise((done) => setTimeout(done));
  block.style.minHeight = "900px";
  scroller.scrollTop -= 100;
  await frame(), await frame(), await frame();
  const gap = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
  block.remove();
  await frame(), await frame();
  return gap;
}"""
AS_ON_PLAIN_HTTP = """() => {
  window.realClipboard = navigator.clipboard;
  Object.defineProperty(navigator, "clipboard", { value: undefined, configurable: true });
}"""


def test_a_rejection_and_an_answer_reach_the_model_as_typed(stage, server):
    lookup = Hold()
    server.tool("lookup", hold=lookup)
    question = {"title": "Refund", "question": "How much?", "suggestions": ["Half", "Nothing"]}
    server.script(
        calls(("lookup", {"order": "A1"}), ("refund", {"amount": 90})),
        call("ask_user", question),
        call("ask_user", question | {"title": "Again"}),
        say("Understood."),
    )
    chat = stage.start()
    other_tab = ChatPage(chat.page.context.new_page())
    other_tab.page.goto(chat.page.url)

    expect(chat.state).to_contain_text("Running lookup…")
    running = chat.page.locator(".call").first
    running.get_by_text("lookup", exact=True).click()
    note = chat.cards.get_by_label("Note")
    note.fill("Too much.\nAsk")
    lookup.release()
    expect(running.get_by_text("ok", exact=True)).to_be_visible()
    chat.page.keyboard.type(" first.")
    chat.cards.get_by_role("button", name="Reject").click()
    expect(other_tab.cards.first).to_contain_text("Rejected by owner")
    expect(other_tab.cards.first.get_by_role("button")).to_have_count(0)

    chat.expect_state("Waiting for your answer")
    other_tab.page.get_by_role("button", name="Half").click()
    again = chat.page.get_by_role("article", name="Again")
    again.get_by_label("Your answer").fill("Forty")
    again.get_by_role("button", name="Answer").click()
    expect(chat.answers).to_contain_text("Understood.")
    expect(again).to_be_focused()
    chat.expect_at_rest()

    _, rejection, *answers = server.requests[-1].results
    assert rejection.endswith("Too much.\nAsk first.")
    assert answers == ["Half", "Forty"]
    assert [effect.tool for effect in server.effects] == ["lookup"]
    chat.expect_same_after_reload()


def test_a_turn_that_is_stopped_or_fails_says_so_after_a_reload(stage, server):
    hold = Hold()
    server.script(say("Half of this, and no more.", hold=hold, reasoning="Let me think."))
    chat = stage.start()
    expect(chat.draft).to_have_text("Half of this,")
    chat.stop.click()
    expect(chat.transcript.get_by_text("Stopped", exact=True)).to_be_visible()
    chat.expect_at_rest()
    assert hold.dropped.wait(20)

    server.script(fail(429, "Slow down.", {"Retry-After": "55"}))
    chat.send("Again.")
    chat.page.reload()
    chat.expect_state(re.compile(r"Retrying in \d+ seconds\. .*Slow down"))
    chat.stop.click()
    chat.expect_at_rest()

    server.script(fail(400, "No such <b>model</b>."))
    chat.send("Once more.")
    expect(chat.transcript).to_contain_text("No such <b>model</b>")
    chat.expect_at_rest()
    server.script(say("It works now."))
    retry = chat.page.get_by_role("button", name="Retry")
    retry.press("Enter")
    expect(chat.answers.last).to_have_text("It works now.")
    expect(retry).to_have_count(0)
    chat.expect_at_rest()

    banner = chat.page.get_by_text("All agents are paused. An incident.")
    stage.configure(pauses=[{"name": "*", "reason": "An incident."}])
    expect(banner).to_be_visible()
    stage.configure(pauses=[{"name": "*", "paused": False}])
    expect(banner).to_be_hidden()
    chat.expect_same_after_reload()


def test_text_from_before_a_crash_gives_way_to_the_new_attempt(stage, server):
    first, second = Hold(), Hold()
    server.script(
        say("The first attempt is lost.", hold=first, reasoning="Old thought."),
        say("Second try, done now.", hold=second),
    )
    chat = stage.start(expected_errors=OUTAGE)
    expect(chat.draft).to_have_text("The first att")
    stage.site.restart()
    expect(chat.draft).to_have_text(["Second try"])
    expect(chat.page.get_by_text("Old thought.")).to_have_count(0)
    second.release()
    expect(chat.answers.locator("p")).to_have_text(["Second try, done now."])
    chat.expect_at_rest()


def test_messages_during_a_turn_steer_it_wait_behind_it_or_are_withdrawn(stage, server):
    hold = Hold()
    server.tool("lookup", hold=hold)
    server.script(call("lookup"), say("Steered."), say("Next job done."))
    chat = stage.start()
    chat.expect_state("Running lookup…")

    chat.send("Use euros.")
    chat.send("Never mind this.")
    chat.box.fill("Then the next job.")
    chat.page.get_by_role("button", name="Queue").click()
    expect(chat.queued).to_contain_text(["next step", "next step", "a turn of its own"])
    chat.queued.filter(has_text="Never mind").get_by_role("button", name="Withdraw").click()
    expect(chat.queued).to_have_count(2)

    hold.release()
    expect(chat.answers).to_contain_text(["Steered.", "Next job done."])
    expect(chat.queued).to_have_count(0)
    chat.expect_at_rest()
    said = [request.last_user_text for request in server.requests]
    assert said == ["Go.", "Use euros.", "Then the next job."]
    assert b"Never mind" not in server.requests[-1].raw
    chat.expect_same_after_reload()


def test_the_composer_keeps_text_that_was_not_sent(stage, server):
    server.script(say("Hello."), say("Noted."), say("Once."), say("Again."))
    chat = stage.start(expected_errors=[*refusal(413), *OUTAGE, "htmx:"])
    error = chat.page.get_by_role("alert")

    # The first is refused by the action, and the second before it reaches Django.
    for length, message in ((2001, "at most 2,000 bytes"), (100_000, "up to 2,000 bytes")):
        chat.box.fill("x" * length)
        chat.box.press("Enter")
        expect(error).to_contain_text(message)
        expect(chat.box).to_have_value("x" * length)

    chat.box.fill("日本")
    chat.box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    chat.box.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    chat.box.press("Shift+Enter")
    chat.page.keyboard.insert_text("語")
    chat.page.reload()
    expect(chat.box).to_have_value("日本\n語")
    chat.page.context.set_offline(True)
    chat.box.press("Enter")
    expect(error).to_contain_text("The server did not answer")
    chat.page.context.set_offline(False)
    chat.box.press("Enter")
    expect(chat.answers.last).to_contain_text("Noted.")
    expect(error).to_be_hidden()

    # It arrives and its answer is lost. The page finds that out, or else it is sent again.
    chat.page.route("**/messages", lambda route: (route.fetch(), route.abort()), times=2)
    chat.send("Pay it.")
    expect(chat.answers.last).to_have_text("Once.")
    expect(error).to_be_hidden()
    chat.page.route("**/changes?*", lambda route: route.abort())
    chat.box.fill("Pay it.")
    chat.box.press("Enter")
    expect(error).to_contain_text("The server did not answer")
    chat.page.reload()
    expect(chat.box).to_have_value("Pay it.")
    chat.box.press("Enter")
    expect(chat.box).to_have_value("")
    chat.page.unroute("**/changes?*")
    chat.page.reload()
    expect(chat.answers.last).to_have_text("Again.")
    expect(chat.box).to_have_value("")
    expect(chat.page.locator(".bubble p")).to_have_text(["Go.", "日本\n語", "Pay it.", "Pay it."])

    chat.box.fill("A secret.")
    kept = "JSON.stringify(localStorage).includes('A secret.')"
    assert chat.page.evaluate(kept)
    chat.page.get_by_role("button", name="Sign out", include_hidden=True).dispatch_event("click")
    chat.page.wait_for_url(re.compile("/login"))
    assert not chat.page.evaluate(kept)


def test_a_long_session_opens_at_its_end_and_loads_the_rest_in_place(stage, server):
    server.script(*(calls(*(("lookup", {"order": f"{r}-{n}"}) for n in range(75))) for r in "AB"))
    server.script(say("All looked up."))
    chat = stage.start("The first message.")
    expect(chat.answers).to_be_in_viewport()
    expect(chat.page.locator(".call .badge")).to_have_text(["Done"] * 150)

    chat.page.reload()
    expect(chat.answers).to_be_in_viewport()
    assert chat.page.evaluate(SHRINK_THEN_GROW) < 1
    expect(chat.transcript).not_to_contain_text("The first message.")
    oldest = chat.page.locator(".call").first.element_handle()
    chat.page.get_by_role("button", name="Show earlier messages").click()
    expect(chat.transcript).to_contain_text("The first message.")
    assert 0 < oldest.bounding_box()["y"] < chat.page.viewport_size["height"]
    orders = [f"{r}-{n}" for r in "AB" for n in range(75)]
    expect(chat.page.locator(".call .fold-preview")).to_have_text(orders)

    jump = chat.page.get_by_role("button", name="Jump to latest")
    jump.press("Enter")
    expect(chat.answers).to_be_in_viewport()
    expect(jump).to_be_hidden()
    chat.page.keyboard.press("PageUp")
    expect(jump).to_be_visible()


def test_an_answer_streams_as_markdown_and_is_stored_under_the_readers_hands(stage, server):
    start = "A **bold** start.\n\n| n |\n| - |\n| 1 |\n\n```python\nimport os"
    text = start + "\n```\n\n![Chart](https://other.test/?q=1)".ljust(len(start), ".")
    hold = Hold()
    server.script(say(text, hold=hold, reasoning="A thought."))
    chat = stage.start(permissions=["clipboard-read", "clipboard-write"])
    page, requested = chat.page, []
    page.on("request", lambda request: requested.append(request.url))
    expect(chat.draft.locator("pre .kn")).to_have_text("import")
    expect(page.get_by_text("A thought.")).to_be_hidden()
    page.get_by_text("Reasoning", exact=True).press("Enter")
    chat.draft.locator("strong").select_text()
    place = chat.draft.locator("pre").bounding_box()

    hold.release()
    expect(chat.answers).to_contain_text("Image: Chart")
    chat.expect_at_rest()
    assert page.evaluate("getSelection().toString()") == "bold"
    assert chat.answers.locator("pre").bounding_box() == place
    expect(page.get_by_text("A thought.")).to_be_visible()

    address = chat.answers.get_by_role("link", name="https://other.test/?q=1")
    expect(address).to_be_hidden()
    page.get_by_role("button", name="Image: Chart").press("Enter")
    expect(address).to_be_visible()
    assert not [url for url in requested if "other.test" in url]

    page.evaluate(AS_ON_PLAIN_HTTP)
    for name, copied in (("Copy", "import os"), ("Copy answer", text)):
        button = page.get_by_role("button", name=name, exact=True).element_handle()
        button.press("Enter")
        page.wait_for_function("button => button.dataset.result", arg=button)
        assert page.evaluate("realClipboard.readText()") == copied
        page.evaluate("delete navigator.clipboard")


def test_a_socket_that_died_in_sleep_is_found_out(stage, server):
    hold, sockets = Hold(), []
    server.script(say("Before and after.", hold=hold))
    page = stage.browser_of(stage.cast.owner)
    page.clock.install()
    page.route_web_socket("**/ws/sessions/*", lambda s: sockets.append(s.connect_to_server()))
    chat = ChatPage.start(page, "support", "Go.")
    expect(chat.draft).to_have_text("Before a")

    # From here on, nothing that the server sends reaches the page.
    heard = []
    sockets[0].on_message(heard.append)
    page.clock.fast_forward("30:00")
    wait_for(lambda: page.evaluate("1") and "pong" in heard)
    hold.release()
    page.clock.fast_forward("00:10")
    expect(chat.answers).to_have_text("Before and after.")
    chat.expect_at_rest()
    assert len(sockets) == 2
