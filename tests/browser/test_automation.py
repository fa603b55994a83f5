"""Schedules and triggers in a browser, on a server that keeps its own time."""

import json
import subprocess

from playwright.sync_api import expect

from tests.automation.conftest import ended, make_due
from tests.scripted import say


def test_a_schedule_is_previewed_and_runs_and_a_triggers_example_works_in_a_shell(stage):
    stage.server.respond_with(lambda request: say("All is **well**."))
    page = stage.browser_of(stage.cast.admin)
    page.goto("/schedules/new")
    page.get_by_label("Name", exact=True).fill("digest")
    page.get_by_label("Prompt").fill("Write the digest.")
    page.get_by_label("Cron line").fill("0 25 * * *")
    expect(page.locator("#next-runs")).to_contain_text("The hour must be from 0 to 23.")
    page.get_by_label("Cron line").fill("0 9 1 january *")
    page.get_by_label("Time zone").fill("tokyo")
    expect(page.locator("#next-runs li").filter(has_text="at 09:00 JST")).to_have_count(5)
    page.get_by_role("button", name="Create schedule").click()
    expect(page.get_by_text("None yet.")).to_be_visible()
    make_due()
    ended(stage, stage.all("schedules", stage.cast.admin)[0], stage.cast.admin)
    page.reload()
    expect(page.locator("#runs")).to_contain_text("All is well.")

    for signature in ("standard", "github"):
        page.goto("/triggers/new")
        page.get_by_label("Name", exact=True).fill(signature)
        page.get_by_label("Prompt").fill("Look at this.")
        page.get_by_label("Kind of signature").select_option(signature)
        page.get_by_role("button", name="Create trigger").click()
        script = ["sh", "-ec", page.locator("#example").inner_text()]
        shell = subprocess.run(script, capture_output=True, check=True, timeout=30)
        [run] = ended(stage, stage.all("triggers", stage.cast.admin)[-1], stage.cast.admin)
        assert (run["id"], run["status"]) == (json.loads(shell.stdout)["id"], "succeeded")

    page.goto("/settings/schedules/new")
    page.get_by_label("Cron line").fill("@daily")
    expect(page.locator(".next-runs li").filter(has_text="at 00:00 UTC")).to_have_count(5)
