"""The first admin of a new site, who fills in its forms as a browser without scripts would."""

import json
import re

from lxml import html

from signoff.accounts.scopes import Scope
from tests.rig.site import Api
from tests.rig.world import team_file
from tests.scripted import call, say

PASSWORD = "a long enough passphrase"


class Visitor:
    def __init__(self, site, url=None, verify=True):
        self.site, self.url = site, url or site.url
        self.browser, self.api = Api(self.url), Api(self.url)
        self.browser.verify = self.api.verify = verify

    def open(self, address):
        response = self.browser.get(address)
        assert response.status_code == 200, response.text
        return html.fromstring(response.text, base_url=response.url)

    def submit(self, address, button, **fields):
        page = self.open(address)
        [form] = page.xpath("//form[.//button[normalize-space()=$button]]", button=button)
        values = [pair for pair in form.form_values() if pair[0] not in fields]
        response = self.browser.post(
            form.action or page.base_url,
            data=[*values, *fields.items()],
            headers={"Origin": self.url, "Referer": page.base_url},
        )
        assert response.ok, response.text
        return html.fromstring(response.text, base_url=response.url)

    def move_in(self, server):
        """Follow the printed link, sign in afresh, make a token and apply a team file."""
        self.site.web.wait_for_line("token=")
        self.link = re.search(r"http\S+token=\S+", self.site.web.log)[0]
        self.submit(self.link, "Create account", username="ada", password=PASSWORD, team="acme")
        self.browser.cookies.clear()
        self.submit("/accounts/login", "Sign in", login="ada", password=PASSWORD)
        page = self.submit("/accounts/tokens", "Create token", scopes=list(Scope))
        token = page.get_element_by_id("new-token").text_content().strip()
        self.api.headers["Authorization"] = f"Bearer {token}"
        self.site.apply(json.dumps(team_file(server)))

    def call(self, path, body=None):
        response = self.api.request("GET" if body is None else "POST", f"/api/v1/{path}", json=body)
        assert response.ok, response.text
        return response.json()

    def new_session(self):
        return f"sessions/{self.call('sessions', {'agent': 'support'})['id']}"

    def ask_for_refund(self, server, session):
        server.script(call("refund", {"amount": 5}), say("Refunded."))
        turn = f"turns/{self.call(f'{session}/messages', {'text': 'Refund it.'})['turn']}"
        assert self.call(f"{turn}?wait=30")["status"] == "waiting"
        assert server.effects == []
        return turn

    def approve_refund(self, server, turn):
        [approval] = self.call("approvals?status=pending")["results"]
        decision = {"decision": "approve", "digest": approval["digest"]}
        self.call(f"approvals/{approval['id']}/decision", decision)
        assert self.call(f"{turn}?wait=30")["output"] == "Refunded."
        assert [effect.tool for effect in server.effects] == ["refund"]

    def load_with_assets(self, address):
        page = self.open(address)
        assets = {link for _, _, link, _ in page.iterlinks() if link.startswith("/static/")}
        assert {".css", ".js", ".svg"} <= {re.search(r"\.\w+(?=$|[#?])", a)[0] for a in assets}
        assert [asset for asset in assets if not self.browser.get(asset).ok] == []
        return page
