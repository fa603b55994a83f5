"""Everything of Quillon's is marked, and is then looked for wherever the site keeps anything."""

import subprocess
from io import StringIO
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db import connection

from agents.skills.copies import folders_for
from agents.workspaces.places import home_of, workspace_of
from approvals.models import Spend
from approvals.notifications.models import Delivery, Preference
from approvals.retention import actions, erasing, redacting
from approvals.retention.models import Erasure
from signoff.accounts.members import add_member
from signoff.accounts.models import User
from signoff.errors import Conflict, Invalid
from signoff.idempotency.models import Attempt
from tests.attachments.samples import picture, upload
from tests.audit.reading import check, export
from tests.automation.conftest import schedule
from tests.goals.conftest import claim, verdict
from tests.rig.scripts import job, with_subagents
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, calls, say
from tests.sharing.company import share, speak
from tests.web.reading import read

NAME, WORDS = "quillon", "zebrafish"
ERASURE = f"members/{NAME}/erasure"


def tables_that_hold(text):
    """With the tables that no model has, such as those of the search index."""
    with connection.cursor() as cursor:
        return {
            table
            for table in connection.introspection.table_names()
            if text in str(cursor.execute(f"SELECT * FROM {table}").fetchall()).lower()
        }


def files_that_hold(text, data_dir):
    paths = list(data_dir.rglob("*"))
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        paths += database.parent.glob(f"{database.name}*")

    def holds(path):
        # Another process would have to read it: closing it here would drop SQLite's locks.
        return subprocess.run(["grep", "-qi", text, path], check=False).returncode == 0

    return {p.name for p in paths if text in p.name.lower() or (p.is_file() and holds(p))}


def respond(request):
    """Whatever is asked, the answer repeats it."""
    prompt, rounds = request.last_user_text, request.messages[-1][0]
    if "assist" in request.instructions:
        return say(f"Helped with {prompt}")
    if rounds == "tool":
        return say(f"Done with {request.messages[-1][1]}")
    return next((plan for word, plan in PLANS.items() if word in prompt), say("Hello."))


PLANS = {
    "Everything": calls(
        ("write_todos", {"todos": [{"content": WORDS, "status": "completed"}]}),
        ("update_scratchpad", {"key": WORDS, "value": WORDS}),
        ("read_file", {"path": f"{WORDS}.txt"}),
        ("lookup", {"order": WORDS}),
        job(WORDS, title=WORDS),
        ("ask_user", {"title": WORDS, "question": WORDS, "suggestions": [WORDS]}),
        ("refund", {"amount": 1, "reason": WORDS}),
    ),
    "refund": call("refund", {"amount": 2}),
}


def live_a_life(world, signed_in):
    """Return a session of the owner's in which they took part, and a call of theirs."""
    with_subagents(world, budgets=[{"name": "each", "per": "day", "user": "*", "tokens": 10**9}])
    world.server.respond_with(respond)
    person = add_member(NAME, "acme", role="admin", name=f"Ms {NAME}", email=f"{NAME}@acme.test")
    signed_in(person)
    workspace_of(person.team_id, person.user_id).write(f"{WORDS}.txt", WORDS.encode())
    Preference.objects.create(user=person.user)
    Delivery.objects.create(team=person.team, user=person.user, event="test", text=WORDS)
    schedule(world, person, name=WORDS, prompt=WORDS)
    world.post(f"schedules/{schedule(world)['id']}/pause", member=person)
    skill = f"---\nname: {WORDS}\ndescription: About {WORDS}.\n---\n{WORDS}"
    world.post("skills", {"text": skill}, person, 201)
    folders_for(person.team_id, person.user_id)
    for shared in (False, True):
        world.post("notes", {"text": f"{WORDS} {shared}", "shared": shared}, person, 201)
    own = world.post("sessions", {"agent": "support", "title": WORDS}, person, 201)
    image = upload(world, f"{WORDS}.png", picture(), member=person).json()["id"]
    sent = world.post(f"sessions/{own['id']}/messages", {"text": WORDS}, person, 202)
    wait_for(lambda: world.get(f"turns/{sent['turn']}", person)["outcome"])

    chat = world.chat()
    share(chat, NAME)
    turn = speak(chat, person, f"Everything {WORDS}", attachments=[image], context=WORDS)["turn"]
    [question], [approval] = (
        wait_for(lambda kind=kind: world.all(f"{kind}?session={chat.id}", person))
        for kind in ("questions", "approvals")
    )
    world.post(f"questions/{question['id']}/answer", {"text": WORDS}, person)
    withdrawn = speak(chat, person, f"{WORDS} later", mode="queue")
    world.request("DELETE", f"{chat.path}/messages/{withdrawn['id']}", member=person)
    edit = {"arguments": {"amount": 3, "reason": WORDS}, "digest": approval["digest"]}
    path, key = f"/api/v1/approvals/{approval['id']}/edit", {"Idempotency-Key": "edit"}
    edited = world.client(world.cast.admin).post(path, edit, headers=key).json()
    world.decide(edited, member=person, note=WORDS, allow_again={"lasting": "7d"})
    assert chat.ended(turn)["outcome"] == "completed"
    world.server.script(call("write_plan", {"plan": WORDS}))
    chat.ended(speak(chat, person, "/plan Think.")["turn"])
    world.request("PATCH", chat.path, {"planning": False})
    notes = ("update_scratchpad", {"key": f"{WORDS} too", "value": WORDS})
    world.server.script(calls(notes, ("write_file", {"path": f"{WORDS}.md", "content": "."})))
    regretted = speak(chat, person, "Write.")["turn"]
    world.decide(wait_for(lambda: world.all("approvals?status=pending", person))[0], member=person)
    chat.ended(regretted)
    world.post(f"{chat.path}/rewind", {"before_turn": regretted, "files": True}, person)
    world.server.script(claim(summary=WORDS), verdict(WORDS))
    world.post(f"{chat.path}/goal", {"objective": WORDS, "token_budget": 200}, person, 201)
    wait_for(lambda: not world.get(chat.path)["active_turn"])

    judged = world.chat()
    judged.send("My refund")
    [asked] = judged.pending()
    edit = {"arguments": {"amount": 4}, "digest": asked["digest"]}
    asked = world.post(f"approvals/{asked['id']}/edit", edit, person)
    world.server.script(say("I see."))  # What a model makes of a note is no longer theirs.
    world.decide(asked, "reject", person, note=WORDS)
    judged.ended()
    world.server.script(say("Yours."), say(f"A summary: {WORDS}"))
    chat.ask("This is mine.")
    world.post(f"{chat.path}/compact", status=202)
    assert chat.event("compaction.ended")["data"]["status"] == "done"
    world.server.effects.clear()
    return chat, approval["call"]


def finished():
    return erasing.go_on_erasing() is False and not Erasure.objects.exists()


@pytest.mark.both_databases
def test_the_operator_leaves_no_trace_of_a_person(world, signed_in, settings, monkeypatch):
    chat, call_id = live_a_life(world, signed_in)
    for each in list(world.chats):
        each.fork().fork()
    add_member(NAME, "globex")
    root = add_member("root", "acme", role="admin", operator=True)
    spent = sum(Spend.objects.filter(account__startswith="user:").values_list("tokens", flat=True))
    assert len(tables_that_hold(WORDS)) >= 14
    assert f"{WORDS}.txt" in files_that_hold(WORDS, settings.DATA_DIR)
    # No step is taken in the request, as if its process had died.
    monkeypatch.setattr(actions, "repeat_for", lambda *_: None)
    monkeypatch.setattr(redacting, "EVENTS_AT_ONCE", 25)

    body = {"confirm": NAME, "audit": True}
    assert world.post(f"users/{NAME}/erasure", body, root, 202) == {"done": False}
    with pytest.raises(Conflict, match="is being deleted"):
        add_member(NAME, "acme")
    assert world.post(f"{chat.path}/fork", status=409)["code"] == "erasure_under_way"
    wait_for(finished)

    for marker in (WORDS, NAME):
        assert (tables_that_hold(marker), files_that_hold(marker, settings.DATA_DIR)) == (
            set(),
            set(),
        )
    assert check(export(world.cast.team)).erased
    assert check(export(world.cast.outsider.team)).erased
    receipt = world.get(f"calls/{call_id}/receipt", root)
    assert (receipt["requester"], receipt["erasures"][0]["reason"]) == (None, "person")
    users = Spend.objects.filter(account__startswith="user:")
    assert sum(users.values_list("tokens", flat=True)) == spent
    assert "Deleted user" in read(signed_in(world.cast.owner), f"/{chat.path}").text
    for path in (f"/{chat.path}/export?format=markdown", "/inbox/settled"):
        assert signed_in(world.cast.owner).get(path).status_code == 200
    assert "~deleted-" in read(signed_in(root), "/settings/usage").text
    assert chat.ask("Still here?")["output"] == "Hello."
    sent = str(world.server.requests[-1].body)
    assert ("This is mine." in sent, "[deleted]" in sent, WORDS in sent) == (True, True, False)


def test_an_admin_deletes_within_the_team_and_the_trail_stays(world, signed_in):
    _, call_id = live_a_life(world, signed_in)
    elsewhere, admin = add_member(NAME, "globex"), world.cast.admin
    workspace_of(elsewhere.team_id, elsewhere.user_id).write("kept.txt", b"Kept.")
    browser, page = signed_in(admin), f"/settings/members/erase?name={NAME}"
    [counts] = world.get(ERASURE, admin)["teams"]
    expected = {"sessions": 1, "turns_elsewhere": 5, "votes": 1, "files": 2, "shared_notes": 1}
    assert counts | expected == counts
    assert "2 files in their workspace" in read(browser, page).text
    assert browser.post(page, {"confirm": "yes"}).status_code == 400
    assert world.post(ERASURE, {"confirm": NAME, "audit": True}, admin, 403)["field"] == "audit"
    assert world.get(f"members/{NAME}", admin)

    assert browser.post(page, {"confirm": NAME}).status_code == 302
    wait_for(finished)

    assert tables_that_hold(WORDS) == {"audit_entry"}
    assert Attempt.objects.get().body == ""  # It is encrypted, so the search above is blind to it.
    assert tables_that_hold(NAME) == {"audit_entry", "accounts_user"}
    assert world.get(f"calls/{call_id}/receipt", admin)["requester"] == NAME
    assert (home_of(elsewhere.team_id, elsewhere.user_id) / "kept.txt").exists()
    assert world.request("GET", ERASURE, member=admin).status_code == 404
    assert f"admin had {NAME}'s data deleted" in read(browser, "/audit").text


def test_the_erasure_waits_for_a_worker_that_still_has_the_old_history(world, settings):
    stream, chat, person = Hold(), world.chat(), add_member(NAME, "acme")
    world.server.script(say("Noted."), say("Mine.", hold=stream))
    share(chat, NAME)
    chat.ended(speak(chat, person, WORDS)["turn"])
    chat.send()
    assert stream.reached.wait(20)
    settings.LEASE_SECONDS, lease_seconds = 0, settings.LEASE_SECONDS

    assert world.post(ERASURE, {"confirm": NAME}, world.cast.admin, 202) == {"done": False}
    assert Erasure.objects.get().redacting
    settings.LEASE_SECONDS = lease_seconds
    stream.release()

    assert chat.ended()["output"] == "Mine."
    wait_for(finished)
    assert tables_that_hold(WORDS) == set()


def test_only_those_who_may_can_deactivate_or_erase(cast, api, signed_in):
    root, confirm = add_member("root", "globex", operator=True), {"confirm": "owner"}
    others = (cast.teammate, cast.auditor, cast.outsider)
    for member, status in zip(others, (403, 403, 404), strict=True):
        assert api(member).get("/api/v1/members/owner/erasure").status_code == status
        assert api(member).post("/api/v1/members/owner/erasure", confirm).status_code == status
        assert (
            signed_in(member).post("/settings/members/erase?name=owner", confirm).status_code
            == status
        )
    admin, operator = api(cast.admin), api(root)
    assert admin.post("/api/v1/users/owner/erasure", confirm).status_code == 403
    assert admin.patch("/api/v1/users/owner", {"active": False}).status_code == 403
    refusals = (
        admin.post("/api/v1/members/admin/erasure", {"confirm": "admin"}),
        operator.post("/api/v1/users/admin/erasure", {"confirm": "admin"}),
    )
    assert [refusal.json()["code"] for refusal in refusals] == ["own_data", "last_admin"]
    assert operator.patch("/api/v1/users/owner", {"active": False}).json()["active"] is False

    browser, page = signed_in(root), f"/admin/accounts/user/{cast.owner.user_id}/delete/"
    assert "Nothing was deleted" in browser.post(page, {"confirm": "no"}).text
    assert browser.post(page, confirm).status_code == 302
    assert operator.get("/api/v1/users/owner").status_code == 404


def test_the_commands_show_what_goes_and_need_the_name_again(cast, signed_in):
    def run(*words):
        call_command(*words, stdout=(out := StringIO()))
        return out.getvalue()

    workspace_of(cast.team.id, cast.owner.user_id).write("a.txt", b"A")
    assert run("user", "deactivate", "Owner") == "owner is deactivated.\n"
    assert not User.objects.get(username="owner").is_active
    run("user", "activate", "owner")
    run("user", "remove", "owner", "--team", "acme")
    assert "Delete data…" in read(signed_in(cast.admin), "/settings/members").text
    assert "1 file in their workspace" in run("erase", "owner", "--dry-run")
    with pytest.raises(Invalid, match="Add --confirm owner"):
        run("erase", "owner")
    with pytest.raises(Invalid, match="globex has nothing"):
        run("erase", "owner", "--team", "globex", "--confirm", "owner")

    assert "is deleted." in run("erase", "owner", "--team", "acme", "--confirm", "owner")
    assert not home_of(cast.team.id, cast.owner.user_id).exists()
    assert User.objects.get(username="owner").is_active
    run("erase", "owner", "--confirm", "owner")
    assert not User.objects.filter(username="owner").exists()


def test_every_column_that_refers_to_a_user_has_been_thought_of():
    """Whoever adds one decides what an erasure does with it, and then adds it here."""
    deleted = "Session.owner Attachment.owner Note.author Skill.owner Grant.user Delivery.user"
    deleted += " Sending.user Member.user Departure.user Leaver.user Automation.owner"
    deleted += " Checkpoint.user"
    replaced = "Turn.actor Mail.actor Message.author Request.requester Request.settled_by Vote.user"
    replaced += " Grant.granted_by Note.editor Goal.actor"
    of_the_account = "OneTimeLink.user Preference.user ServiceAccount.user Erasure.user"
    of_the_account += " ServiceAccount.keepers Letter.user"
    relations = User._meta.get_fields(include_hidden=True)
    found = {
        f"{each.related_model.__name__}.{each.field.name}"
        for each in relations
        if each.auto_created
        and each.related_model.__module__.startswith(("signoff", "agents", "approvals"))
        and not each.related_model._meta.auto_created
    }

    assert found == {*f"{deleted} {replaced} {of_the_account}".split(), "Erasure.stand_in"}


def test_a_person_who_comes_back_does_not_count_twice(world):
    rule = {"name": "two", "tool": "refund", "effect": "ask"}
    person = add_member(NAME, "acme", groups=["finance"])
    world.configure(rules=[rule | {"approvers": {"group": "finance", "count": 2}}])
    world.server.script(call("refund", {"amount": 2}))
    chat = world.chat()
    chat.send()
    [approval] = chat.pending()
    world.decide(approval, member=person)

    world.post(ERASURE, {"confirm": NAME}, world.cast.admin, 202)
    wait_for(finished)

    after = world.decide(approval, member=add_member(NAME, "acme", groups=["finance"]))
    assert (after["status"], after["requirements"][0]["approvals"]) == ("pending", 1)
    receipt = world.get(f"calls/{approval['call']}/receipt")
    assert [vote["user"] for vote in after["votes"]] == [NAME]
    assert [(vote["void"], vote["withdrawn"]) for vote in receipt["votes"]] == [
        (True, True),
        (False, False),
    ]
