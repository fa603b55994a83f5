"""From the first start to a first answer, in a browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.scripted import fail, say

KEY = "sk-typed-into-the-form"


@pytest.fixture
def page(site, new_page):
    """The first admin's browser, just after following the link that the first start printed."""
    site.web.wait_for_line("/accounts/first-admin")
    page = new_page(site)
    page.goto(re.search(r"http\S+/accounts/first-admin\S+", site.web.log)[0])
    page.get_by_label("Username").fill("ada")
    page.get_by_label("Password").fill("a long enough passphrase")
    page.get_by_label("Team").fill("acme")
    page.get_by_role("button", name="Create account").click()
    expect(page.get_by_role("heading", name="Connect a model")).to_be_visible()
    return page


def test_the_first_admin_tests_a_model_and_saves_it(site, page, model_server):
    address, key = page.get_by_label("Address"), page.get_by_label("API key")
    test_connection = page.get_by_role("button", name="Test connection")
    key.fill("sk-meant-for-openai")
    page.get_by_role("radio", name="llama.cpp").check()
    expect(address).to_have_value("http://localhost:8080/v1")
    expect(key).to_have_value("")

    key.fill(KEY)
    address.fill(model_server.url.removeprefix("http://"))
    test_connection.click()
    expect(page.get_by_text("Must be a whole address")).to_be_visible()

    model_server.script(fail(404, "No such model."), say("Hello from the script."))
    address.fill(model_server.url)
    test_connection.click()
    expect(page.get_by_text("No such model")).to_be_visible()
    expect(page.get_by_text("Must be a whole address")).to_be_hidden()
    test_connection.click()
    expect(page.get_by_text("Hello from the script.")).to_be_visible()
    expect(key).to_have_value(KEY)

    page.get_by_role("button", name="Save and continue").click()
    page.wait_for_url(f"{site.url}/")

    model_server.script(say("At your service."))
    api = site.api(site.add_user("grace"))
    session = api.post("/api/v1/sessions", json={"agent": "assistant"}).json()
    sent = api.post(f"/api/v1/sessions/{session['id']}/messages", json={"text": "Hello"}).json()
    assert api.get(f"/api/v1/turns/{sent['turn']}?wait=30").json()["output"] == "At your service."
    assert model_server.requests[-1].headers["Authorization"] == f"Bearer {KEY}"
    assert KEY not in site.web.log


def test_the_guided_demo_goes_through_a_real_approval(site, page):
    page.get_by_role("button", name="Try the guided demo").click()
    approve = page.get_by_role("button", name="Approve")
    expect(approve).to_be_visible()
    expect(page.get_by_text("not a language model").first).to_be_visible()
    assert list(site.data_dir.rglob("demo-note.md")) == []

    approve.click()
    expect(page.get_by_text("The call went ahead")).to_be_visible()
    [note] = site.data_dir.rglob("demo-note.md")
    assert "Show me how an approval works." in note.read_text()
