from playwright.sync_api import expect

from tests.attachments.samples import colours, picture, workspace
from tests.browser.pages import ChatPage, refusal
from tests.scripted import say

TRANSFER = """(target, [type, name, bytes]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], name));
    const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
    target.dispatchEvent(new (type === "paste" ? ClipboardEvent : DragEvent)(type, options));
}"""


def test_files_are_picked_pasted_and_dropped(stage, server):
    server.script(say("Got it."), say("Blue."))
    page = stage.browser_of(stage.cast.owner, expected_errors=refusal(400))
    chat = ChatPage(page)
    chips = page.get_by_role("list", name="Attachments").get_by_role("listitem")
    files = {"sales.csv": b"a,b\n1,2\n", "wrong.txt": b"xy", "cut.png": picture()[:40]}
    page.get_by_role("radio", name="support").check()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Attach files").click()
    chooser.value.set_files([{"name": n, "mimeType": "", "buffer": b} for n, b in files.items()])
    chat.box.evaluate(TRANSFER, ["drop", "red.png", list(picture(size=(3000, 2000)))])
    expect(chips).to_contain_text(["8 bytes", "2 bytes", "It is a damaged", "Scaled down"])
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        page.get_by_role("button", name="Remove wrong.txt").click()
    page.reload()
    expect(chips).to_contain_text(["8 bytes", "Scaled down"])
    page.get_by_role("radio", name="support").check()
    chat.box.press("Enter")

    expect(chat.answers).to_contain_text("Got it.")
    expect(chat.transcript.get_by_role("img", name="red.png")).to_have_js_property(
        "naturalWidth", 2000
    )
    with page.expect_download() as download:
        chat.transcript.get_by_role("link", name="sales.csv").click()
    assert download.value.path().read_bytes() == files["sales.csv"]

    # Sent while its upload is still under way.
    held = []
    page.route("**/attachments", lambda route: held.append(route))
    with page.expect_request("**/attachments"):
        chat.box.evaluate(TRANSFER, ["paste", "blue.png", list(picture("blue"))])
    chat.box.fill("And this?")
    chat.box.press("Enter")
    expect(page.get_by_role("progressbar", name="Upload")).to_be_visible()
    held[0].continue_()
    expect(chat.answers.last).to_contain_text("Blue.")
    expect(chips).to_have_count(0)
    page.get_by_role("button", name="Session details").click()
    expect(chat.panel.get_by_role("link")).to_have_text(["blue.png", "sales.csv", "red.png"])

    assert colours(server.requests[-1]) == [(255, 0, 0), (0, 0, 255)]
    saved = [entry.path for entry in workspace(stage.cast.owner).entries("uploads")]
    assert saved == ["uploads/blue.png", "uploads/red.png", "uploads/sales.csv"]
