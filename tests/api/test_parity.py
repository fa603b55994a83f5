"""What the API does for the sake of the pages that have it."""

from agents.models import LanguageModel
from tests.rig.waiting import wait_for
from tests.scripted import say


def test_an_admin_tests_a_model_without_saving_it(world, server):
    entry = {"api": "openai-chat", "base_url": server.url, "model": "scripted"}
    server.script(say("Hello there."))

    world.post("models/test", entry, status=403)
    private = world.post("models/test", entry, world.cast.admin, 400)
    stored = world.post("models/test", entry | {"name": "main"}, world.cast.admin)

    assert private["field"] == "base_url"
    assert stored == {"reply": "Hello there.", "failure": None}
    assert (len(server.requests), LanguageModel.objects.count()) == (1, 1)


def test_an_admin_starts_the_demo_and_gets_its_approval(world):
    world.post("demo", status=403)
    session = world.post("demo", member=world.cast.admin, status=201)

    inbox = f"inbox?session={session['id']}"
    [request] = wait_for(lambda: world.all(inbox, world.cast.admin), what="the approval")
    assert (request["kind"], request["tool"]) == ("approval", "write_file")


def test_one_message_is_read_by_those_who_read_its_session(world, server):
    server.script(say("Hello."))
    chat, other = world.chat(), world.chat()
    sent = chat.send("Hi.")["id"]
    chat.ended()

    assert world.get(f"{chat.path}/messages/{sent}") == chat.list("messages")[0]
    for path, member in ((chat.path, world.cast.teammate), (other.path, None)):
        assert world.request("GET", f"{path}/messages/{sent}", member=member).status_code == 404


def test_a_file_s_details_are_its_owner_s(world):
    made = world.post("files/folders", {"path": "reports"}, status=201)

    assert world.get("files/details?path=reports") == made
    assert (
        world.request("GET", "files/details?path=reports", member=world.cast.admin).status_code
        == 404
    )
