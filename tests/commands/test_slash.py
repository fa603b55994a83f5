from django.utils import timezone

from agents.models import Message, Session
from signoff.accounts.models import ApiToken
from signoff.idempotency.models import Attempt
from tests.automation.conftest import ended, tick
from tests.scripted import Hold, call, say
from tests.skills.files import manifest
from tests.web.reading import post, read, refusal

SMALL = {"name": "small", "api": "openai-chat", "model": "tiny"}


def told(chat, text):
    return chat.send(text)["command"]["text"]


def refused(chat, text, status=400, member=None, **fields):
    return chat.world.post(f"{chat.path}/messages", {"text": text, **fields}, member, status)


def skills_run():
    return Message.objects.filter(role="note", kind="skill").count()


def test_the_built_in_commands_do_what_their_routes_do(world, server):
    world.configure(models=[SMALL | {"base_url": server.url}])
    server.script(say("Hello."), say("At work.", hold=Hold()), say("A summary."))
    chat = world.chat()
    assert told(chat, "/usage") == "This session has used nothing yet."
    assert told(chat, "/stop") == "No turn is under way."
    assert "/model small  tiny" in told(chat, "/model")
    assert chat.send("/MODEL small")["turn"] is None
    assert chat.list("messages") == []

    usage = chat.ask()["usage"]
    assert server.requests[0].body["model"] == "tiny"
    assert f"Tokens out  {usage['output_tokens']}\n" in told(chat, "/usage")
    turn = chat.send()["turn"]
    assert chat.send("/stop")["turn"] == turn
    assert chat.turn()["outcome"] == "cancelled"
    chat.send("/compact")
    assert chat.event("compaction.started")["data"]["reason"] == "requested"

    listed = {command["name"] for command in world.all("commands")}
    assert listed >= {"compact", "help", "model", "stop", "usage"}
    assert all(f"\n/{name} " in told(chat, "/help") for name in listed)


def test_a_mistake_is_named_and_other_text_is_a_message(world, server):
    server.respond_with(lambda _: say("Noted."))
    chat = world.chat()
    assert "no model named 'huge'. Use one of: main." in refused(chat, "/model huge")["detail"]
    assert refused(chat, "/stop that")["detail"] == "text: /stop takes nothing after its name."
    assert refused(chat, "/usage", context="A page.")["code"] == "invalid_command"
    assert chat.list("turns") == []

    for text, verbatim in [
        ("/tmp is full", False),
        ("/stop/it", False),
        ("/stop", True),
        ("!ls", True),
    ]:
        assert "command" not in chat.send(text, verbatim=verbatim)
        assert (chat.ended()["origin"], server.requests[-1].last_user_text) == ("user", text)


def test_a_command_has_the_permissions_and_scopes_of_its_route(world, server, cast):
    server.script(say("At work.", hold=Hold()))
    chat = world.chat()
    turn = chat.send()["turn"]
    assert refused(chat, "/help", 404, cast.teammate)["code"] == "not_found"
    world.post(f"{chat.path}/shares", {"user": "teammate", "access": "read"})
    for text in ("/stop", "/compact", "/model main", "!ls", "See @a.txt"):
        assert refused(chat, text, 403, cast.teammate)["code"] == "read_only"
    world.post(f"{chat.path}/shares", {"user": "teammate", "access": "take_part"})
    assert refused(chat, "/stop", 403, cast.teammate)["code"] == "not_yours"
    assert chat.turn(turn)["status"] == "running"

    ApiToken.objects.filter(member=cast.teammate).update(scopes=["write"])
    for text in ("/usage", "/help", "/model"):
        assert refused(chat, text, 403, cast.teammate)["scope"] == "read"


def test_a_command_that_is_sent_again_runs_once(world, server, cast, signed_in):
    server.respond_with(lambda _: say("At work.", hold=Hold()))
    chat, owner = world.chat(), signed_in(cast.owner)

    def over_the_api():
        # As a crash leaves it, between the command's commit and that of the answer.
        Attempt.objects.update(status=None, answer_due_at=timezone.now())
        path, key = f"/api/v1/{chat.path}/messages", {"Idempotency-Key": "a"}
        return world.client().post(path, {"text": "/stop"}, headers=key).json()

    def from_the_page():
        return post(owner, f"/{chat.path}/messages", text="/stop", key="b").status_code

    for stop in (over_the_api, from_the_page):
        chat.send()
        first = stop()
        assert chat.turn()["outcome"] == "cancelled"
        chat.send()
        assert stop() == first
        assert chat.turn()["status"] == "running"


def test_the_start_page_leaves_no_session_for_what_needs_none(world, cast, signed_in):
    owner = signed_in(cast.owner)

    def start(text):
        return post(owner, "/sessions", agent="support", text=text, key="k")

    listed = start("/help").text
    assert ("/help" in listed, "/compact" in listed) == (True, False)
    assert "/compact works in a session" in refusal(start("/compact"))[1]
    assert "support has no shell" in refusal(start("!ls"))[1]
    assert not Session.objects.exists()


def test_a_command_goes_before_a_skill_of_its_name_and_verbatim_runs_neither(world, server):
    server.respond_with(lambda _: say("Done."))
    world.post("skills", {"text": manifest("usage", body="Count the seats.")}, status=201)
    chat = world.chat()
    assert [c["name"] for c in world.all("commands") if c["kind"] == "skill"] == ["skill:usage"]
    assert "skill" not in {c["kind"] for c in world.all("commands", world.cast.teammate)}
    assert chat.send("/usage")["command"]["name"] == "usage"
    chat.ask("/skill:usage", verbatim=True)
    assert skills_run() == 0

    chat.ask("/skill:usage of May")

    assert b"Count the seats." in server.requests[-1].raw


def test_only_what_a_person_wrote_runs_a_skill(world, server):
    tools = {"tools": ["create_schedule"], "subagents": ["helper"]}
    world.configure(agent=tools, rules=[{"name": "any", "tool": "*", "effect": "allow"}])
    world.post("skills", {"text": manifest("digest")}, status=201)
    server.script(
        call("create_schedule", {"name": "daily", "prompt": "/digest", "cron": "0 9 * * *"}),
        call("delegate", {"agent": "helper", "prompt": "/digest"}),
    )
    server.respond_with(lambda _: say("Done."))
    world.chat().ask()
    [row] = world.all("schedules")
    tick()
    ended(world, row)
    asked = {"model": "support", "messages": [{"role": "user", "content": "/digest"}]}
    assert world.client().post("/v1/chat/completions", asked).status_code == 200
    assert skills_run() == 0

    world.request("PATCH", f"schedules/{row['id']}", {"prompt": "/digest in brief"})
    world.post(f"schedules/{row['id']}/runs", status=202)
    assert len(ended(world, row)) == 2
    assert skills_run() == 1


def test_completion_offers_what_fits_and_only_what_is_ones_own(world, server, cast, signed_in):
    world.configure(models=[SMALL | {"base_url": server.url}])
    world.post("skills", {"text": manifest("zebra-mine")}, status=201)
    world.post("skills", {"text": manifest("zebra-theirs")}, cast.teammate, status=201)
    chat, owner = world.chat(), signed_in(cast.owner)

    def offered(typed, place=f"session={chat.id}"):
        return list(read(owner, f"/completions?{place}&typed={typed}").values("data-text"))

    assert offered("/zeb") == offered("/zeb", "agent=support") == ["/zebra-mine "]
    assert (offered("/comp"), offered("/comp", "agent=support")) == (["/compact "], [])
    assert offered("/model s") == ["/model small"]
    assert offered("@../") == offered("/nothing x") == offered("/%00") == []
    assert signed_in(cast.teammate).get(f"/completions?session={chat.id}").status_code == 404
    assert signed_in(cast.auditor).get("/completions?agent=support").status_code == 403
