"""Makes the installation that is kept of a release: in use, and killed in the middle of work."""

import gzip
import io
import json
import shutil
import tarfile
from pathlib import Path

from PIL import Image

from tests.compatibility.story import MODEL_KEY, outside_world
from tests.rig.remote import RemoteWorld
from tests.rig.site import Site
from tests.rig.waiting import wait_for
from tests.rig.world import TOOLS, team_file
from tests.scripted import Hold, call, calls, say

CENTURY_SECONDS = 100 * 365 * 24 * 3600
APPROVERS = ("dana", "eli")
SKILL = "---\nname: refunds\ndescription: How we refund.\n---\nCheck the order first.\n"
SESSION_PARTS = ("snapshot", "events", "model-calls", "shares", "export")


def make_installation(scratch, folder):
    lasting = {"SIGNOFF_LIMIT_REQUEST_LIFETIME_SECONDS": str(CENTURY_SECONDS)}
    site, kept = Site(scratch, environment=lasting), Path(scratch, "kept")
    kept.mkdir()
    with outside_world() as server:
        try:
            site.run("migrate")
            world = _set_up(site, server)
            history = _use(world)
            sessions = _leave_work_open(world)
            facts = {"answers": _answers(world, history)}
            sessions["interrupted"] = _interrupt_a_call(world)
            site.run("backup", kept / "backup.tar.gz")
        finally:
            site.kill()
    facts |= {"sessions": sessions, "accounts": {n: vars(a) for n, a in world.accounts.items()}}
    (kept / "facts.json.gz").write_bytes(gzip.compress(json.dumps(facts, indent=1).encode()))
    with tarfile.open(kept / "data.tar.xz", "w:xz") as archive:
        archive.add(site.data_dir, "data", filter=_without_owner)
    (kept / "team.yaml").write_text(site.run("export", "--team", "acme").stdout, encoding="utf-8")
    trail = site.run("audit", "export", "--team", "acme").stdout
    (kept / "audit.jsonl.gz").write_bytes(gzip.compress(trail.encode()))
    shutil.copytree(kept, folder)


def _without_owner(entry):
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def _set_up(site, server):
    world = RemoteWorld(site, server)
    world.accounts |= {name: site.add_user(name, groups=["finance"]) for name in APPROVERS}
    nested = {"subagents": ["helper"], "tools": [*TOOLS, "remember"]}
    two_people = {"group": "finance", "count": 2, "exclude_requester": True}
    large = {"when": "args.amount > 100", "effect": "ask", "approvers": two_people}
    run = {"owner": "owner", "agent": "support", "prompt": "Report."}
    team = team_file(
        server,
        agent=nested,
        helper=nested,
        rules=[{"name": "large-refunds", "tool": "refund", **large}],
        folders=[{"name": "finance", "everyone": "write"}],
        profiles=[{"name": "careful"}],
        budgets=[{"name": "monthly", "per": "month", "tokens": "100M"}],
        mcp_servers=[{"name": "tracker", "url": f"{server.origin}/mcp"}],
        webhooks=[{"name": "ops", "url": server.tool_url("ops"), "events": ["turn.ended"]}],
        schedules=[{"name": "centenary", "at": "2126-01-01 09:00", **run}],
        triggers=[{"name": "new-order", **run}],
    )
    site.apply(json.dumps(team))
    site.start()
    model = team["models"][0] | {"api_key": MODEL_KEY}
    with site.api(world.accounts["admin"]) as api:
        stored = api.put("/api/v1/settings/models/main", json=model, headers={"If-Match": "*"})
    assert stored.ok, stored.text
    world.post("service-accounts", {"name": "billing"}, "admin", 201)
    world.post("invitations", {"groups": ["managers"]}, "admin", 201)
    world.post("skills", {"text": SKILL, "shared": True}, "admin", 201)
    return world


def _use(world):
    """A shared session with files, a note, a grant, a summary, a rewound turn and a fork."""
    chat, server = world.chat(title="Størrelse 日本語 🎉"), world.server
    picture = io.BytesIO()
    Image.new("RGB", (8, 8), "teal").save(picture, "PNG")
    with world.site.api(world.accounts["owner"]) as api:
        sent = api.post("/api/v1/attachments", files={"file": ("logo.png", picture.getvalue())})
    todos = [{"content": "Write the report", "status": "completed"}]
    server.script(
        calls(
            ("write_todos", {"todos": todos}),
            ("update_scratchpad", {"key": "order", "value": "7"}),
            ("remember", {"text": "Order 7 came late."}),
            ("write_file", {"path": "report.md", "content": "# Report\n"}),
        ),
        call("refund", {"amount": 12.5}),
        say("The report is written. " * 200),
    )
    chat.send("Write the report.", attachments=[sent.json()["id"]])
    world.decide(chat.pending()[0])
    world.decide(_pending_call(chat, "refund"), allow_again={})
    assert chat.ended()["outcome"] == "completed"
    chat.ask("Go on.")
    world.post(f"{chat.path}/compact", status=202)
    chat.event("compaction.ended")
    world.post(f"{chat.path}/rewind", {"before_turn": chat.ask("Never mind.")["id"]})
    world.post(f"{chat.path}/shares", {"user": "teammate"}, status=None).raise_for_status()
    chat.fork()
    return chat


def _pending_call(chat, tool):
    return wait_for(lambda: [each for each in chat.pending() if each["tool"] == tool])[0]


def _leave_work_open(world):
    """Two approvals two frames down, with a queued turn behind. A task's approval, a question."""
    nested, background = world.chat(), world.chat()
    nested.send("Settle March.")
    seventh, eighth = sorted(nested.pending(count=2), key=lambda each: each["arguments"]["amount"])
    world.decide(seventh, member="dana", note="As agreed.")
    edit = {"arguments": {"amount": 800}, "digest": eighth["digest"]}
    world.post(f"approvals/{eighth['id']}/edit", edit, "dana")
    nested.waiting()
    nested.send("Well done.", mode="queue")
    background.send("Settle April.")
    background.pending()
    background.pending("questions")
    background.waiting()
    return {"nested": nested.id, "background": background.id}


def _interrupt_a_call(world):
    world.server.tool("notify", hold=Hold())
    chat = world.chat()
    chat.send("Tell the customer.")
    wait_for(lambda: any(effect.tool == "notify" for effect in world.server.effects))
    return chat.id


def _answers(world, history):
    """What the API says now, where that does not change with the date."""
    own = [f"{chat.path}/{part}" for chat in world.chats for part in SESSION_PARTS]
    own += ["approvals", "questions", "grants", "notes", "skills", "schedules", "triggers"]
    own += ["files/content?path=report.md"]
    refund = next(each for each in history.list("calls") if each["tool"] == "refund")
    team = ["audit", "members", "service-accounts", f"calls/{refund['id']}/receipt"]
    asked = [("owner", path) for path in own] + [("admin", path) for path in team]
    return [[member, path, answer_to(world, member, path)] for member, path in asked]


def answer_to(world, member, path):
    response = world.request("GET", path, member=member)
    assert response.ok, (path, response.text)
    text = response.content.decode().replace(world.site.url, "SITE")
    return json.loads(text) if "json" in response.headers["Content-Type"] else text
