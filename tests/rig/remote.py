"""The team acme on a ``Site``, used over real HTTP and WebSockets."""

import json

from websockets.sync.client import connect

from tests.rig.site import Account
from tests.rig.world import World, team_file

# One process makes everyone, where the commands would need two for each.
_ADD_CAST = """
from signoff.accounts.members import add_member
from signoff.accounts.tokens import create_token
for name, team, role in {people}:
    print(create_token(add_member(name, team, role=role)))
"""
PEOPLE = [
    ("owner", "acme", "member"),
    ("teammate", "acme", "member"),
    ("admin", "acme", "admin"),
    ("outsider", "globex", "admin"),
]


def add_people(site, people):
    tokens = site.run("shell", "--no-imports", "--command", _ADD_CAST.format(people=people)).stdout
    return {
        name: Account(name, "", token)
        for (name, _, _), token in zip(people, tokens.split(), strict=True)
    }


class RemoteWorld(World):
    """A ``World`` whose members are names."""

    def __init__(self, site, server, accounts=None):
        self.site, self.server = site, server
        self.accounts = accounts or add_people(site, PEOPLE)
        self.chats = []

    def configure(self, **changes):
        self.site.apply(json.dumps(team_file(self.server, **changes)))

    def request(self, method, path, body=None, member=None):
        with self.site.api(self.accounts[member or "owner"]) as api:
            return api.request(method, f"/api/v1/{path}", json=body)

    def may_have_reached(self, turn_id, status):
        return True

    def socket(self, path, member="owner", **options):
        if member:
            options["additional_headers"] = {
                "Authorization": f"Bearer {self.accounts[member].token}"
            }
        return connect(f"{self.site.url.replace('http', 'ws')}/ws/{path}", proxy=None, **options)


def read_until(socket, type, timeout=20):
    events = []
    while not events or events[-1]["type"] != type:
        events.append(json.loads(socket.recv(timeout)))
    return events
