"""Each example is applied as its README says, and does its job."""

import runpy
import shutil
import threading
from pathlib import Path

import pytest

from agents.workspaces.places import workspace_of
from signoff.accounts.members import add_member
from tests.automation.conftest import ended, tick
from tests.examples import stories
from tests.rig.commands import require_sandbox
from tests.scripted import call, say
from tests.teamfile.files import apply
from tests.web.reading import read

EXAMPLES = Path(__file__).parents[2] / "examples"


def apply_example(world, name, *replacements):
    """On a team that has only the scripted model, as `main`."""
    model = f"{{name: main, api: openai-chat, model: scripted, base_url: '{world.server.url}'}}"
    apply(f"team: acme\nmodels: [{model}]", prune=True)
    text = (EXAMPLES / name / "team.yaml").read_text()
    for old, new in replacements:
        text = text.replace(old, new)
    assert not apply(text).warnings


@pytest.fixture
def shop():
    with runpy.run_path(str(EXAMPLES / "refunds/shop.py"))["Shop"](0) as shop:
        threading.Thread(target=shop.serve_forever, args=(0.01,), daemon=True).start()
        yield shop
        shop.shutdown()


@pytest.fixture
def finance(world, shop):
    """The requester is in the group too."""
    people = [add_member(name, "acme", groups=["finance"]) for name in ("owner", "ben", "cy")]
    apply_example(world, "refunds", (":9000/", f":{shop.server_port}/"))
    return people[1:]


def test_a_large_refund_waits_for_two_others_from_finance(world, shop, finance, signed_in):
    ben, cy = finance
    world.server.script(*stories.REFUNDING)
    chat = world.chat()
    chat.send(stories.REFUND)
    [approval] = chat.pending()
    world.decide(approval, status=403)
    assert world.decide(approval, member=ben)["status"] == "pending"
    assert shop.refunds == {}

    world.decide(approval, member=cy, note="Seen the photo.")

    assert chat.ended()["outcome"] == "completed"
    assert shop.refunds == {"A-1002": {"reference": "R-1", "amount": 480}}
    browser = signed_in(world.cast.owner)
    page = read(browser, f"/{chat.path}").text
    assert "ben approved cy approved: Seen the photo. Approved by ben and cy" in page
    receipt = read(browser, f"/receipts/{approval['call']}").text
    assert all(part in receipt for part in ("large-refunds", "ben approved", "cy approved"))


def test_a_small_refund_runs_once_for_an_order_and_a_huge_one_never(world, shop, finance):
    tries = [("A-1002", 100), ("A-1002", 100), ("A-1003", 2600)]
    world.server.script(*(stories.refund(*each) for each in tries), say("Done."))
    chat = world.chat()
    chat.ask()
    assert chat.statuses() == ["succeeded", "failed", "denied"]
    assert shop.refunds == {"A-1002": {"reference": "R-1", "amount": 100}}


def test_the_shop_answers_a_repeated_key_without_moving_money(shop):
    request = {"order": "A-1001", "amount": 12}
    first = shop.refund_once("key", request)
    assert first == shop.refund_once("key", request) == (200, {"reference": "R-1", "amount": 12})
    assert shop.refund_once("key", request | {"amount": 39})[0] == 422


def test_the_schedule_reports_from_the_spreadsheet_and_cannot_change_it(world):
    ada = add_member("ada", "acme")
    apply_example(world, "report")
    workspace, path = workspace_of(ada.team_id, ada.user_id), "shared/sales/sales.xlsx"
    workspace.write(path, (EXAMPLES / "report/sales.xlsx").read_bytes())
    stray = call("write_file", {"path": "shared/sales/notes.md", "content": "East is behind."})
    world.server.script(stray, *stories.REPORTING)

    tick()

    [run] = ended(world, world.all("schedules", ada)[0], ada)
    assert (run["status"], run["note"]) == ("succeeded", "1 call was not allowed to run.")
    last_week_in_the_east = '2026-12-27,East,117,"$9,620.00","$12,000.00","$1,140.00"'
    assert last_week_in_the_east in world.server.requests[-1].results[1]
    assert (workspace.home / stories.REPORT_PATH).read_text() == stories.REPORT
    assert [entry.path for entry in workspace.entries("shared/sales")] == [path]


def test_the_developer_mends_the_code_and_only_the_edit_asks(world):
    require_sandbox()
    apply_example(world, "coding")
    home = workspace_of(world.cast.owner.team_id, world.cast.owner.user_id).home
    shutil.copytree(EXAMPLES / "coding/invoices", home / "invoices")
    world.server.script(*stories.MENDING)
    chat = world.chat("developer")
    chat.send(stories.MEND)
    [approval] = chat.pending()
    assert approval["tool"] == "edit_file"

    world.decide(approval)

    assert chat.ended()["outcome"] == "completed"
    agents = [frame["agent"] for frame in chat.list("frames")]
    assert agents == ["developer", "investigator", "reviewer"]
    before, *after = (each["result"] for each in chat.list("calls") if each["tool"] == "shell")
    assert "[3333, 3333, 3333] add up to 9999" in before
    assert [result.split()[-1] for result in after] == ["OK", "OK"]


def test_all_the_files_apply_to_one_team_without_a_warning(cast, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "a key")
    for name in ("ada", "ben", "cy"):
        add_member(name, "acme", groups=["finance"])
    files = [*EXAMPLES.glob("models/*.yaml"), *EXAMPLES.glob("*/team.yaml")]
    assert [list(apply(file.read_bytes()).warnings) for file in files] == [[]] * 6
