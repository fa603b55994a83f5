"""Through the provider in a real browser, under the site's content security policy."""

import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from signoff.accounts.models import Member
from signoff.accounts.tokens import create_token


def test_a_person_signs_in_and_later_loses_their_team_and_sockets(
    provider, data_dir, new_site, new_page
):
    site = new_site(migrated=False, environment={"SIGNOFF_DATA_DIR": str(data_dir)})
    site.environment |= provider.register(site.url)
    page = new_page(site.start(), expected_errors=["status of 403", "favicon"])

    def sign_in(*groups):
        provider.describe("s1", preferred_username="kim", name="Kim Sato", groups=groups)
        page.goto("/accounts/security")
        page.get_by_role("button", name="Continue with Acme ID").click()
        page.get_by_placeholder("sub").fill("s1")
        page.get_by_role("button", name="Authorize").click()

    sign_in("staff")
    expect(page.get_by_text("You sign in with Acme ID")).to_be_visible()

    token = create_token(Member.objects.get(user__username="kim"))
    url, headers = f"ws://127.0.0.1:{site.port}/ws/inbox", {"Authorization": f"Bearer {token}"}
    with connect(url, additional_headers=headers, proxy=None) as socket:
        page.goto("about:blank")
        page.context.clear_cookies()
        sign_in()
        expect(page.get_by_role("heading", name="You have no access yet")).to_be_visible()
        with pytest.raises(ConnectionClosed):
            [socket.recv(20) for _ in range(10)]
    assert "Traceback" not in site.web.log
