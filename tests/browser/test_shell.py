import pytest
from playwright.sync_api import expect

from agents.workspaces.places import home_of
from tests.browser.pages import OUTAGE, ChatPage
from tests.rig.commands import Sleepers, require_sandbox
from tests.rig.waiting import wait_for
from tests.scripted import call, say

SALES = b"region,amount\r\nnorth,10\r\nsouth,5\r\nnorth,7\r\n"
SCRIPT = r"""
printf '\e[1mReading\e[0m <b>%s</b>\n' "$1"
mkfifo go && read -r <go
awk -F, 'NR > 1 { sum[$1] += $2 } END { for (r in sum) print r "," sum[r] }' "$1" | sort >totals.csv
wc -l totals.csv
"""


@pytest.fixture(autouse=True)
def _sandbox():
    require_sandbox()


def test_an_agent_works_on_an_uploaded_file_and_the_user_downloads_the_result(stage, server):
    stage.configure(agent={"tools": ["shell", "write_file"]})
    command = "bash totals.sh uploads/sales.csv"
    server.script(
        call("write_file", {"path": "totals.sh", "content": SCRIPT}),
        call("shell", {"command": command}),
        say("It is in totals.csv."),
    )
    owner = stage.cast.owner
    page, home = stage.browser_of(owner), home_of(owner.team_id, owner.user_id)
    chat = ChatPage(page)
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Attach files").click()
    chooser.value.set_files({"name": "sales.csv", "mimeType": "text/csv", "buffer": SALES})
    ChatPage.start(page, "support", "Total this by region.")

    chat.cards.first.get_by_role("button", name="Approve", exact=True).click()
    card = chat.cards.filter(has_text=command)
    expect(card).to_contain_text("In the sandbox, without network")
    assert not (home / "go").exists()
    card.get_by_role("button", name="Approve", exact=True).click()

    so_far = page.get_by_role("group", name="Output so far")
    expect(so_far).to_have_text("Reading <b>uploads/sales.csv</b>")
    page.reload()
    expect(so_far).to_have_text("Reading <b>uploads/sales.csv</b>")
    wait_for((home / "go").exists)
    (home / "go").write_text("\n")
    expect(chat.answers).to_have_text(["It is in totals.csv."])
    expect(page.get_by_role("group", name="Output")).to_contain_text("2 totals.csv")
    expect(chat.transcript.get_by_text("Exit status 0.")).to_be_visible()

    page.get_by_role("button", name="Session details").click()
    with page.expect_download() as download:
        chat.panel.get_by_role("link", name="totals.csv", exact=True).click()
    assert download.value.path().read_text() == "north,17\nsouth,5\n"


@pytest.mark.thorough
def test_a_monitor_shows_its_lines_and_dies_with_its_server(stage, server):
    rules = [{"name": "commands", "tool": "shell", "effect": "allow"}]
    stage.configure(agent={"tools": ["shell"]}, rules=rules)
    sleepers = Sleepers()
    command = f"echo '# step *1*'; setsid {sleepers.command} & {sleepers.command}"
    server.script(
        call("shell", {"command": "seq 2000; exit 3"}),
        call("shell", {"command": command, "monitor": True}),
    )
    server.respond_with(lambda _: say("Noted."))
    chat = stage.start(expected_errors=OUTAGE)

    expect(chat.transcript.get_by_text("Exit 3", exact=True)).to_be_visible()
    expect(chat.page.get_by_role("group", name="Output so far")).to_have_text("# step *1*")
    expect(chat.page.locator(".task-result .output")).to_have_text("# step *1*")
    expect(chat.panel.get_by_role("button", name="Stop task: echo")).to_be_visible()
    wait_for(lambda: len(sleepers) == 2)

    stage.site.kill()

    wait_for(lambda: len(sleepers) == 0)
    stage.site.start()
    lost = chat.page.locator(".task-result", has_text="was lost")
    expect(lost).to_contain_text("# step *1*")
    chat.cards.get_by_role("radio").first.check()
    chat.cards.get_by_role("button", name="Record").click()
    with chat.page.expect_response(lambda r: r.request.is_navigation_request()) as receipt:
        chat.cards.get_by_role("link", name="Receipt").click()
    assert (receipt.value.status, len(sleepers)) == (200, 0)
