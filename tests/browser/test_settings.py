"""What the settings forms do only in a browser."""

from playwright.sync_api import expect

from agents.models import LanguageModel
from approvals.models import Rule


def test_an_admin_mends_a_model_without_retyping_its_key_and_tries_a_rule(stage):
    page = stage.browser_of(stage.cast.admin)
    page.goto("/settings/models/new")
    page.get_by_label("Name", exact=True).fill("paid")
    page.get_by_label("API", exact=True).select_option("Anthropic Messages")
    page.get_by_label("API key").fill("hunter2")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert").filter(has_text="Nothing was saved")).to_be_focused()
    page.get_by_label("Model", exact=True).fill("m")
    page.get_by_label("Model", exact=True).press("Enter")
    expect(page.get_by_text('Saved the model "paid".')).to_be_visible()
    assert LanguageModel.objects.get(name="paid").api_key == "hunter2"

    page.get_by_role("link", name="Rules").click()
    page.get_by_role("link", name="Add rule").click()
    page.get_by_label("Tool", exact=True).fill("refund")
    expect(page.get_by_label("Approvals needed")).to_be_hidden()
    page.get_by_label("Effect").select_option("ask")
    page.get_by_label("Approvals needed").fill("2")
    page.get_by_role("button", name="Replay on past calls").click()
    expect(page.get_by_text("There are no past calls")).to_be_visible()
    page.get_by_label("Name", exact=True).fill("two-people")
    expect(page.get_by_text("There are no past calls")).to_be_hidden()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("needs 2 approvals").first).to_be_visible()
    assert Rule.objects.get(name="two-people").approver_count == 2
