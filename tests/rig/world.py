"""The team acme with a model, three tools and two agents, and conversations with them."""

import json
from types import SimpleNamespace

from django.db.models import Value
from django.db.models.functions import Replace

from agents.models import Frame, HttpTool, LanguageModel, Session, Turn
from signoff.teamfile.applying import apply_file
from tests.rig.waiting import wait_for

ORDER = {"type": "object", "properties": {"order": {"type": "string"}}}
AMOUNT = {"type": "object", "properties": {"amount": {"type": "number"}}, "required": ["amount"]}
TOOLS = [
    "refund",
    "lookup",
    "notify",
    "read_file",
    "write_file",
    "ask_user",
    "write_todos",
    "update_scratchpad",
]


def team_file(server, *, model=None, agent=None, helper=None, tools=None, rules=(), **sections):
    """``refund`` asks by default. The others are allowed, and ``lookup`` is repeatable."""
    defaults = {
        "refund": {"parameters": AMOUNT},
        "lookup": {"parameters": ORDER, "repeatable": True, "parallel": True},
        "notify": {"parameters": ORDER},
    }
    return {
        "team": "acme",
        "groups": ["finance", "managers"],
        "models": [
            {"name": "main", "api": "openai-chat", "base_url": server.url, "model": "scripted"}
            | (model or {}),
            *sections.pop("models", []),
        ],
        "tools": [
            {"name": name, "description": f"Do a {name}.", "url": server.tool_url(name)}
            | settings
            | (tools or {}).get(name, {})
            for name, settings in defaults.items()
        ],
        "agents": [
            {"name": "support", "model": "main", "instructions": "You help.", "tools": TOOLS}
            | (agent or {}),
            {"name": "helper", "model": "main", "instructions": "You assist.", "tools": TOOLS}
            | (helper or {}),
        ],
        "rules": [
            {"name": "lookups", "tool": "lookup", "effect": "allow"},
            {"name": "notices", "tool": "notify", "effect": "allow"},
            *rules,
        ],
    } | sections


def apply_team(server, **changes):
    content = json.dumps(team_file(server, **changes)).encode()
    apply_file(content, "team.json", dry_run=False, prune=True)


def add_default_team():
    """For a scripted server that has no port yet. Return the origin that stands for it."""
    origin = "http://127.0.0.1:1"
    apply_team(SimpleNamespace(url=f"{origin}/v1", tool_url=lambda name: f"{origin}/tools/{name}"))
    return origin


def move_team(origin, server):
    LanguageModel.objects.update(base_url=Replace("base_url", Value(origin), Value(server.origin)))
    HttpTool.objects.update(url=Replace("url", Value(origin), Value(server.origin)))


class World:
    def __init__(self, cast, api, server, kernel):
        self.cast, self.server, self.kernel = cast, server, kernel
        self.chats = []
        self.expects_errors = False
        self._api = api
        self._clients = {}

    def configure(self, **changes):
        apply_team(self.server, **changes)

    def client(self, member=None):
        member = member or self.cast.owner
        if member.id not in self._clients:
            self._clients[member.id] = self._api(member)
        return self._clients[member.id]

    def request(self, method, path, body=None, member=None):
        send = getattr(self.client(member), method.lower())
        return send(f"/api/v1/{path}", *([] if body is None else [body]))

    def get(self, path, member=None):
        response = self.request("GET", path, member=member)
        assert response.status_code == 200, response.content
        return response.json()

    def all(self, path, member=None):
        page = self.get(path, member)
        following = page["next"] and page["next"].split("/api/v1/")[1]
        return page["results"] + (self.all(following, member) if following else [])

    def post(self, path, body=None, member=None, status=200):
        response = self.request("POST", path, body or {}, member)
        assert status is None or response.status_code == status, response.content
        return response.json() if status else response

    def decide(self, approval, decision="approve", member=None, status=200, **fields):
        body = {"decision": decision, "digest": approval["digest"], **fields}
        return self.post(f"approvals/{approval['id']}/decision", body, member, status)

    def may_have_reached(self, turn_id, status):
        """A tenth of the cost of asking the API, for those who poll."""
        return Turn.objects.filter(id=turn_id, status__in=[status, "ended"]).exists()

    def draft_of(self, chat):
        """The saved text of the answer that is being streamed."""
        return (Frame.objects.get(id=chat.id).draft or {}).get("text")

    def forget_deleted(self):
        """Nothing is left to check a deleted session's promises, or its tools' effects, against."""
        self.chats = [chat for chat in self.chats if Session.objects.filter(id=chat.id).exists()]
        self.server.effects.clear()

    def chat(self, agent="support", **fields):
        self.chats.append(Chat(self, self.post("sessions", {"agent": agent, **fields}, status=201)))
        return self.chats[-1]


class Chat:
    def __init__(self, world, session):
        self.world = world
        self.id = session["id"]
        self.path = f"sessions/{self.id}"
        self.first_snapshot = self.snapshot()
        self.last_turn = None

    def send(self, text="Go.", **fields):
        accepted = self.world.post(f"{self.path}/messages", {"text": text, **fields}, status=202)
        self.last_turn = accepted["turn"]
        return accepted

    def ask(self, text="Go.", **fields):
        """Send a message, and return its turn once that has ended."""
        self.send(text, **fields)
        return self.ended()

    def turn(self, turn_id=None):
        return self.world.get(f"turns/{turn_id or self.last_turn}")

    def ended(self, turn_id=None, timeout=20):
        return self._reach("ended", turn_id, timeout)

    def waiting(self, turn_id=None):
        return self._reach("waiting", turn_id)

    def cancel(self, turn_id=None):
        return self.world.post(f"turns/{turn_id or self.last_turn}/cancel", status=202)

    def fork(self, member=None, **body):
        """One that the cast's owner makes is checked from its very first event."""
        session = self.world.post(f"{self.path}/fork", body, member, 201)
        if member:
            return session
        self.world.chats.append(fork := Chat(self.world, session))
        first = fork.first_snapshot
        first |= {name: [] for name in ("turns", "messages", "calls", "summaries")}
        first |= {"seq": 0, "scratchpad": {}, "frames": [first["frames"][0] | {"todos": []}]}
        first["plan"] = {"version": 0, "text": "", "approved": False}
        return fork

    def pending(self, kind="approvals", count=1):
        """Wait until exactly that many are pending, and return them."""

        def listed():
            found = self.world.all(f"{kind}?status=pending&session={self.id}")
            return len(found) == count and found

        return wait_for(listed, what=f"{count} pending {kind}")

    def list(self, what):
        return self.world.all(f"{self.path}/{what}")

    def events(self, type=None):
        return [event for event in self.list("events") if type in (None, event["type"])]

    def event(self, type, count=1):
        """Wait for that many events of the type, and return the last."""
        return wait_for(lambda: self.events(type)[count - 1 : count], what=f"{count} {type}")[0]

    def statuses(self):
        return [call["status"] for call in self.list("calls")]

    def snapshot(self):
        return self.world.get(f"{self.path}/snapshot?turns=200")

    def _reach(self, status, turn_id, timeout=20):
        def reached():
            if not self.world.may_have_reached(turn_id or self.last_turn, status):
                return None
            turn = self.turn(turn_id)
            assert status == "ended" or turn["status"] != "ended", turn
            return turn["status"] == status and turn

        return wait_for(reached, timeout, what=f"the turn to be {status}")
