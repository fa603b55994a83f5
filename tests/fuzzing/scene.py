"""Real objects, put in the place of made-up ids and names so that requests get past a 404."""

import io
import random
from collections import Counter
from urllib.parse import quote

from PIL import Image

from tests.rig.remote import RemoteWorld
from tests.rig.scripts import job
from tests.scripted import calls, say

# The share of values that stay as schemathesis made them.
LEFT_ALONE = 0.2
SKILL = "---\nname: {}\ndescription: Do it.\n---\nDo it."
AUTOMATION = {"agent": "support", "prompt": "Go."}
OF_A_SESSION = ("turns", "tasks", "calls")
REQUESTS = ("approvals", "questions", "unknowns", "top-ups")
LISTED_AT = {
    "mcp/servers": "settings/mcp_servers",
    "webhooks": "settings/webhooks",
    "hooks": "settings/hooks",
    "notifications/channels": "settings/channels",
}
VALUES = {"agent": "support", "model": "main", "tool": "refund", "user": "teammate"}
VALUES |= {"path": "notes.txt", "If-Match": "*"}
# For the routes that hardly anything made up would satisfy.
FIRST_BODIES = {
    "add_skill": {"text": SKILL.format("new")},
    "answer_question": {"text": "Yes."},
    "create_schedule": AUTOMATION | {"name": "new", "at": "2040-01-31 09:00"},
    "create_trigger": AUTOMATION | {"name": "new"},
    "change_skill": {"text": SKILL.format("edited")},
    "send_message": {"text": "Hi."},
    "share_session": {"team": True},
}


class Scene(RemoteWorld):
    def __init__(self, site, server):
        super().__init__(site, server)
        self._random = random.Random(0)
        self._sent = Counter()
        self.api = site.api(self.accounts["admin"])
        self._own_token = self.all("me/tokens")[0]["id"]
        server.tool("notify", drop=True)
        server.respond_with(_reply)
        self.configure(
            agent={"subagents": ["helper"]},
            tools={"refund": {"parallel": True}},
            budgets=[{"name": "cap", "per": "turn", "agent": "helper", "tokens": 100}],
            profiles=[{"name": "careful"}],
            mcp_servers=[{"name": "tracker", "url": f"{server.origin}/mcp", "per_user": True}],
            webhooks=[{"name": "ops", "url": server.tool_url("hook"), "events": ["turn.ended"]}],
            hooks=[{"name": "log", "url": server.tool_url("hook"), "moments": ["turn_ended"]}],
        )
        self._start_busy_session()
        self._add_belongings()

    def request(self, method, path, body=None, member=None):
        return self.api.request(method, f"/api/v1/{path}", json=body)

    def make_real(self, case):
        """An operation's first request gets real values throughout, and later ones mostly."""
        id = case.operation.definition.raw["operationId"]
        self._sent[id] += 1
        is_first = self._sent[id] == 1

        def wanted():
            return is_first or self._random.random() > LEFT_ALONE

        row = self._fill_in_path(case, wanted)
        if is_first:
            case.query = {"path": "notes.txt"} if id == "download_file" else {}
            case.headers = {"If-Match": "*"}
            if body := FIRST_BODIES.get(id, case.method == "PUT" and row.get("entry")):
                case.body, case.media_type = body, "application/json"
        values = VALUES | {"digest": row.get("digest")}
        for part in (case.query, case.headers, case.body):
            for name in values if isinstance(part, dict) else ():
                if isinstance(part.get(name), str) and values[name] and wanted():
                    part[name] = values[name]
        if row and case.operation.get_parameter("dry_run", "query"):
            case.query = {"dry_run": "true"}  # Other requests need the team as it is.

    def _fill_in_path(self, case, wanted):
        """Return the object that the path now names, if any."""
        row, above = {}, []
        for step in case.path.strip("/").split("/"):
            if step.startswith("{"):
                name = step.strip("{}")
                row = self._choose("/".join(above), case)
                keys = (name, "id", "username", "server")
                step = next((row[key] for key in keys if key in row), "SKILL.md")
                if wanted() or case.path_parameters.get(name) in ("admin", self._own_token):
                    case.path_parameters[name] = step
                else:
                    return {}
            above.append(step)
        return row

    def _choose(self, path, case):
        if path == "sessions":
            return {
                "id": self.chat().id
                if case.operation.label == "DELETE /sessions/{id}"
                else self._busy.id
            }
        if path == "attachments":
            return self._upload("attachments", "dot.png", _picture())
        if path in REQUESTS:
            if case.method == "POST" and not self.all(f"{path}?status=pending"):
                self._start_busy_session()
            path += "?status=pending" if case.method == "POST" else ""
        elif path in OF_A_SESSION:
            path = f"{self._busy.path}/{path}"
        response = self.request("GET", LISTED_AT.get(path, path))
        rows = response.json().get("results", []) if response.ok else []
        # The caller keeps their token and their role.
        rows = [r for r in rows if r.get("id") != self._own_token and r.get("username") != "admin"]
        return self._random.choice(rows) if rows else {}

    def _start_busy_session(self):
        """With a request of each kind, whatever pauses and rules have been made up so far."""
        for section, own in (("pauses", ()), ("rules", ("lookups", "notices"))):
            for entry in self.all(f"settings/{section}"):
                if entry["name"] not in own:
                    self.request("DELETE", f"settings/{section}/{quote(entry['name'], safe='')}")
        chat = self._busy = self.chat()
        chat.send("root")
        for kind in REQUESTS[1:]:
            chat.pending(kind)
        self.decide(chat.pending(count=4)[0], allow_again={})

    def _add_belongings(self):
        self._upload("files", "notes.txt", b"Notes.")
        self.post(f"{self._busy.path}/shares", {"user": "teammate"})
        self.post("webhooks/ops/test", status=202)
        robot = self.post("service-accounts", {"name": "robot"}, status=201)["username"]
        for name in ("one", "two", "three"):
            self.post("notes", {"text": name}, status=201)
            self.post("skills", {"text": SKILL.format(name)}, status=201)
            self.post("me/tokens", {"name": name}, status=201)
            self.post(f"service-accounts/{robot}/tokens", status=201)
            self.post("invitations", status=201)
            self.post("schedules", AUTOMATION | {"name": name, "cron": "0 9 1 1 *"}, status=201)
            self.post("triggers", AUTOMATION | {"name": name}, status=201)

    def _upload(self, path, name, content):
        return self.api.post(f"/api/v1/{path}", files={"file": (name, content)}).json()


def _reply(request):
    match [text for role, text in request.messages]:
        case ["root"]:
            return calls(
                job("dig", background=True),
                ("notify", {}),
                ("ask_user", {"title": "T", "question": "Q?"}),
                *(("refund", {"amount": amount}) for amount in range(4)),
            )
        case ["dig"]:
            return calls(("lookup", {}), usage=(100, 0, 0))
    return say("Done.")


def _picture():
    Image.new("RGB", (8, 8)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()
