"""Sets a running site up through its commands and its API."""

import secrets
from pathlib import Path

from tests.gallery import stories
from tests.rig.site import Account
from tests.rig.waiting import wait_for

PEOPLE = {
    "ada": ("Ada Okafor", "admin", ["finance"]),
    "ben": ("Ben Lindqvist", "member", ["finance"]),
    "mia": ("Mia Tanaka", "member", []),
}
_ADD_PEOPLE = """
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from signoff.accounts.members import add_member
from signoff.accounts.tokens import create_token
for username, (name, role, groups) in {people}.items():
    about = dict(name=name, email=username + "@example.com", operator=role == "admin")
    member = add_member(username, "acme", role=role, groups=groups, **about)
    member.user.password = PBKDF2PasswordHasher().encode({password!r}, "salt", iterations=1)
    member.user.save()
    print(create_token(member))
"""
_SKILL = """---
name: weekly-report
description: Writes the weekly sales report. Use when someone asks for this week's numbers.
---

1. Add up the newest export by region.
2. Compare each with last week.
"""


class Scene:
    """It starts with people and nothing else. Members are named by their usernames."""

    def __init__(self, site, server):
        self.site, self.server = site, server
        password = secrets.token_urlsafe()
        script = _ADD_PEOPLE.format(people=PEOPLE, password=password)
        tokens = site.run("shell", "--no-imports", "--command", script).stdout.split()
        self.accounts = {
            name: Account(name, password, token) for name, token in zip(PEOPLE, tokens, strict=True)
        }
        # The addresses of pages that are worth a look of their own, by name.
        self.highlights = {}

    def get(self, path, member="ada"):
        return self._request("GET", path, None, member)

    def post(self, path, body, member="ada"):
        return self._request("POST", path, body, member)

    def fill(self):
        team = Path(__file__).with_name("team.yaml").read_text()
        self.site.apply(team.replace("ORIGIN", self.server.origin))
        self.server.respond_with(stories.respond)
        self.server.tool("find_order", {"order": "4417", "payments": ["pay_81c2", "pay_81c7"]})
        self.server.tool("warehouse", status=503, headers={"Retry-After": "3600"})
        self.highlights["webhook-log"] = "/settings/webhooks/deliveries?name=warehouse"
        self.highlights["retention"] = "/settings/retention/edit?name=sessions"
        self.highlights["erase-member"] = "/settings/members/erase?name=mia"
        self.post("skills", {"text": _SKILL, "shared": True})
        self.post("notes", {"text": "Reports go out on Mondays, in dollars."})
        self.post("service-accounts", {"name": "helpdesk"})
        terms = {"name": "Ticket sync", "scopes": ["read", "write"], "expires_after": "90d"}
        self.post("service-accounts/helpdesk/tokens", terms)

        self._automate()
        self._tell("failure", "ada", "support", stories.FAILURE)
        self._tell("small-refund", "ada", "support", stories.SMALL_REFUND)
        report = self._tell("report", "ada", "analyst", stories.REPORT)
        [turn] = self.get(f"sessions/{report}/turns")["results"]
        self.highlights["timeline"] = f"/turns/{turn['id']}/timeline"
        regretted = self._tell("rewound", "ada", "support", stories.SMALL_REFUND)
        [turn] = self.get(f"sessions/{regretted}/turns")["results"]
        self.post(f"sessions/{regretted}/rewind", {"before_turn": turn["id"]})
        goal = self._tell("goal", "ada", "analyst", f"/goal 60k {stories.GOAL}")
        wait_for(lambda: self.get(f"sessions/{goal}/goal")["pause"], what="the goal to pause")
        fork = self.post(f"sessions/{report}/fork", {})
        self.highlights["chat-fork"] = f"/sessions/{fork['id']}"
        settled = self._tell("settled", "mia", "support", stories.REMINDER)
        self._vote(settled, "ada", "reject", "The invoice was paid this morning.")
        refund = self._tell("refund", "mia", "support", stories.REFUND)
        self._tell("email", "ada", "support", stories.EMAIL)
        self._tell("schedule", "ada", "support", stories.SCHEDULE)
        self._tell("plan", "ada", "support", f"/plan {stories.PLAN}")
        self._tell("question", "ada", "support", stories.QUESTION)
        label = self._tell("label", "ada", "support", stories.LABEL, **stories.LABEL_EXTRAS)
        self._vote(label, "ada", "approve", "")
        approval = self._vote(refund, "ben", "approve", "Both have settled.")
        self.refund = {"session": refund, "approval": approval}

    def _automate(self):
        job = {"agent": "support", "prompt": stories.SMALL_REFUND, "keep_for": "7d"}
        self.post("triggers", job | {"name": "New tickets"})
        broken = job | {"name": "Holiday notice", "prompt": stories.FAILURE, "cron": "@monthly"}
        weekly = {"name": "Sales report", "agent": "analyst", "prompt": stories.REPORT}
        for terms in (broken, weekly | {"cron": "0 9 * * MON", "time_zone": "Europe/Oslo"}):
            run = self.post(f"schedules/{self.post('schedules', terms)['id']}/runs", {})
            assert self.get(f"turns/{run['turn']}?wait=30")["status"] == "ended"

    def _vote(self, session, member, decision, note):
        [approval] = self.get(f"approvals?session={session}", member)["results"]
        vote = {"decision": decision, "digest": approval["digest"], "note": note}
        return self.post(f"approvals/{approval['id']}/decision", vote, member)["id"]

    def _tell(self, name, member, agent, text, label="", **extras):
        session = self.post("sessions", {"agent": agent, "label": label}, member)["id"]
        turn = self.post(f"sessions/{session}/messages", {"text": text, **extras}, member)["turn"]
        assert self.get(f"turns/{turn}?wait=30", member)["status"] in ("waiting", "ended")
        if member == "ada":
            self.highlights[f"chat-{name}"] = f"/sessions/{session}"
        return session

    def _request(self, method, path, body, member):
        with self.site.api(self.accounts[member]) as api:
            response = api.request(method, f"/api/v1/{path}", json=body)
        assert response.ok, response.text
        return response.json()
