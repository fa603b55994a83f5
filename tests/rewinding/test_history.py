"""What a model is shown after a rewind."""

import json

import pytest
from django.db import connection

from agents.context.history import History
from agents.models import Frame, Message, Runner, Summary, Turn
from agents.rewinding import actions
from signoff.audit.models import Entry
from signoff.audit.shapes import show_entry
from signoff.audit.summaries import summarise
from tests.kernel.test_compaction import AT_80, AT_90, WINDOW, Model, is_summary, look
from tests.kernel.test_many_tools import many, offered, search  # noqa: F401
from tests.rewinding.going_back import (
    WRITES,
    files_of,
    have,
    home,
    marks,
    next_prompt,
    rewind,
    said,
    writing,
)
from tests.rig.printer import Printer
from tests.rig.scripts import delegate, with_subagents
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, calls, say
from tests.sharing.company import share, speak
from tests.web.reading import read


def exported(chat, format):
    return b"".join(chat.world.request("GET", f"{chat.path}/export?format={format}")).decode()


def compact(chat, summary):
    count = len(chat.events("compaction.ended"))
    chat.world.server.script(say(summary))
    chat.world.post(f"{chat.path}/compact", status=202)
    chat.event("compaction.ended", count + 1)


@pytest.mark.both_databases
def test_across_compactions_a_changed_file_is_overwritten_only_as_it_was_shown(world, signed_in):
    world.configure(rules=WRITES)
    chat, files = world.chat(), home(world)
    first = have(chat, "One.", writing("a.md", "a1"), writing("b.md", "b1"))
    compact(chat, "First summary.")
    have(chat, "Two.")
    third = have(chat, "Three.", writing("a.md", "a3"), writing("b.md", "b3"), call("notify"))
    compact(chat, "Second summary.")
    fourth = have(chat, "Four.", writing("c.md", "c4"))
    compact(chat, "Third summary.")
    (files / "b.md").write_text("mine")
    entries, usage = Entry.objects.count(), chat.turn(third)["usage"]

    plan = rewind(chat, third, files=True, dry_run=True)
    assert (plan["turns"], Entry.objects.count()) == ([third, fourth], entries)
    assert [f["verdict"] for f in plan["files"]] == ["restore", "conflict", "delete"]
    [effect] = plan["effects"]
    assert world.client().get(effect["receipt"]).json()["tool"] == "notify"
    (files / "b.md").write_text("mine, again")
    consent = {"b.md": plan["files"][1]["state"]}
    assert rewind(chat, third, status=409, files=True, overwrite=consent)["code"] == "stale"
    assert (files / "a.md").read_text() == "a3"

    done = rewind(chat, third, files=True, digest=plan["digest"])
    assert [file["done"] for file in done["files"]] == [True, False, True]
    assert files_of(world) == {"a.md": "a1", "b.md": "mine, again"}
    assert marks(chat, "turns") == [False, False, True, True]
    assert marks(chat, "summaries") == [False, True, True]
    assert chat.turn(third)["usage"] == usage
    [entry] = Entry.objects.order_by("seq")[entries:]
    assert summarise(show_entry(entry)) == "owner rewound 2 turns and put back 2 files in a session"
    page = read(signed_in(world.cast.owner), f"/{chat.path}").text
    assert (page.count("A rewind has since undone this"), "Three." in page) == (2, False)
    summary, *words, note = said(next_prompt(chat))
    assert ("First summary." in summary, words) == (True, ["Two.", "Re: Two.", "Next."])
    assert [word in note for word in ("notify", "b.md", "a.md", "c.md")] == [1, 1, 0, 0]

    [_, conflict] = rewind(chat, first, dry_run=True)["files"]
    done = rewind(chat, first, files=True, overwrite={"b.md": conflict["state"]})
    assert files_of(world) == {done["files"][1]["saved_as"]: "mine, again"}
    world.kernel.restart()
    words, note = said(next_prompt(chat, "Afresh."))
    assert (words, "notify" in note, ".md" in note) == ("Afresh.", True, False)


def test_files_alone_go_back_and_the_model_is_told_once(world):
    world.configure(rules=WRITES)
    chat = world.chat()
    turn = have(chat, "One.", writing("a.md", "a1"))

    assert rewind(chat, turn, status=400, conversation=False)["field"] == "conversation"
    rewind(chat, turn, files=True, conversation=False)

    assert (files_of(world), marks(chat, "turns")) == ({}, [False])
    assert '["a.md"]' in said(next_prompt(chat))[-1]
    assert said(next_prompt(chat, "More."))[-1] == "More."


def test_a_crash_after_the_files_leaves_a_true_page_and_the_same_request_goes_on(
    world, signed_in, monkeypatch
):
    def listed(path):
        panel = browser.get(path).text.rpartition('id="session-files"')[2].partition("</div>")[0]
        return [name for name in ("a.md", "b.md") if name in panel]

    world.configure(rules=WRITES)
    chat, browser = world.chat(), signed_in(world.cast.owner)
    have(chat, "One.", writing("a.md", "a1"))
    turn = have(chat, "Two.", writing("a.md", "a2"), writing("b.md", "b2"), call("notify"))
    (home(world) / "a.md").write_text("mine")
    plan, seq = rewind(chat, turn, dry_run=True), world.get(chat.path)["last_seq"]
    wishes = {"files": True, "digest": plan["digest"]}
    wishes["overwrite"] = {"a.md": plan["files"][0]["state"]}
    assert listed(f"/{chat.path}") == ["a.md", "b.md"]

    with monkeypatch.context() as patch:
        patch.setattr(actions, "_report", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            actions.rewind(world.cast.owner, Turn.objects.get(id=turn), actions.Wishes(**wishes))
    files = {"a.md": "a1", "a (before rewind).md": "mine"}
    assert (files_of(world), marks(chat, "turns")) == (files, [False, False])
    assert listed(f"/{chat.path}") == ["a.md"]

    rewind(chat, turn, **wishes)
    assert (files_of(world), marks(chat, "turns")) == (files, [False, True])
    assert chat.event("session.rewound")["data"]["restored"] == ["a.md", "b.md"]
    *_, answer, words, note = said(next_prompt(chat))
    assert (answer, words, "notify" in note, ".md" in note) == ("Re: One.", "Next.", True, False)
    assert listed(f"/{chat.path}/changes?after={seq}") == ["a.md"]


def test_a_write_whose_file_is_back_already_is_not_said_to_stand(world):
    world.configure(rules=WRITES)
    chat = world.chat()
    turn = have(chat, "One.", writing("a.md", "a1"))
    (home(world) / "a.md").unlink()

    assert rewind(chat, turn, files=True)["files"] == []

    assert said(next_prompt(chat)) == ["Next."]


def test_nothing_that_rewound_turns_left_reaches_the_model(world):
    def notes(todo, **values):
        pad = [("update_scratchpad", {"key": k, "value": v}) for k, v in values.items()]
        todos = [{"content": todo, "status": "pending"}]
        return calls(("write_todos", {"todos": todos}), *pad), say("So."), say("So.")

    with_subagents(world, tools={"lookup": {"untrusted": True}})
    world.server.tool("lookup", "a zebra")
    chat, teammate = world.chat(title="Plain"), world.cast.teammate
    share(chat)
    have(chat, "One.", *notes("first", kept="old", dropped="back"))
    world.server.respond_with(lambda request: say("Fine."))
    world.server.script(*notes("zebra", kept="zebra", dropped="", zebra="new"), call("lookup"))
    theirs = speak(chat, teammate, "A zebra.")
    chat.ended(theirs["turn"])
    assert len(world.all("sessions?q=zebra")) == 1

    rewind(chat, theirs["turn"], teammate)
    ids = (theirs["id"], chat.list("calls")[-1]["id"])
    have(chat, "Two.", calls(*(("read_result", {"id": id}) for id in ids)))

    prompt = world.server.requests[-1]
    assert (b"zebra" in prompt.raw, b"teammate" in prompt.raw) == (False, False)
    assert chat.statuses()[-2:] == ["failed", "failed"]
    assert '"first"' in prompt.tail
    assert chat.snapshot()["scratchpad"] == {"kept": "old", "dropped": "back"}
    assert world.get(chat.path)["untrusted"] == ["lookup"]
    assert world.all("sessions?q=zebra") == []
    assert json.loads(exported(chat, "json"))["messages"] == chat.list("messages")
    assert set(marks(chat, "messages")) == {True, False}
    markdown = exported(chat, "markdown")
    assert markdown.index("later rewound") < markdown.index("zebra") < markdown.index("rewound 1")

    rewind(chat, chat.list("turns")[0]["id"])
    assert (chat.snapshot()["scratchpad"], chat.list("frames")[0]["todos"]) == ({}, [])


def test_tools_that_were_loaded_since_are_unloaded(many):  # noqa: F811
    chat = many.chat()
    have(chat, "One.", search("shop_getPage"))
    rewind(chat, have(chat, "Two.", search("shop_getTicket")))

    assert offered(next_prompt(chat))[-2:] == ["search_tools", "shop_getPage"]


def test_a_summary_that_is_being_prepared_and_the_holders_history_are_dropped(world):
    world.configure(model=WINDOW)
    world.server.tool("lookup", "found " * 60)
    slow, chat = Hold(), world.chat()
    have(chat, "One.")
    first = [look(1), look(2, **AT_80), say("Done.")]
    model = Model(world, *first, say("Fine."), summaries=[say("Zebras.", hold=slow)])
    turn = chat.ask("Count zebras.")["id"]
    wait_for(lambda: model.asked_to_summarise)
    lease = Runner.objects.get().lease

    rewind(chat, turn)
    chat.ask("Next.")
    assert (said(model.rounds[-1])[2], Runner.objects.get().lease) == ("Next.", lease)
    slow.release()
    wait_for(lambda: not Runner.objects.get().holder)
    assert not Summary.objects.exists()

    model.script += first
    turn = chat.ask("Count zebras again.")["id"]
    wait_for(Summary.objects.exists)
    rewind(chat, turn)
    model.script += [look(3), look(4, **AT_90), say("Done.")]
    chat.ask("Last.")
    assert "Summary 3." in said(model.rounds[-1])[0]


def test_a_compaction_under_way_is_stopped(world):
    chat = world.chat()
    have(chat, "One.")
    second = have(chat, "Two.")
    world.server.script(say("Late.", hold=(slow := Hold())))
    world.post(f"{chat.path}/compact", status=202)
    wait_for(lambda: is_summary(world.server.requests[-1]))

    rewind(chat, second)
    slow.release()

    assert chat.event("compaction.ended")["data"]["status"] == "cancelled"
    assert said(next_prompt(chat)) == ["One.", "Re: One.", "Next."]


def test_later_tasks_stop_and_an_earlier_ones_result_is_delivered_again(world):
    with_subagents(world)
    early, chat = Hold(), world.chat()
    scripts = {
        "Start.": [delegate("early", background=True), say("Started.")],
        "early": [say("Gold.", hold=early)],
        "More.": [delegate("zebra", background=True), say("Started.")],
        "zebra": [call("notify"), say("Never", hold=Hold())],
        "Next.": [call("list_tasks")],
    }

    def respond(request):
        mine = [text for role, text in request.messages if role == "user" and text in scripts]
        return (scripts[mine[-1]] or [say("Noted.")]).pop(0)

    world.server.respond_with(respond)
    chat.ask("Start.")
    second = chat.ask("More.")["id"]
    early.release()
    chat.event("turn.ended", 3)
    wait_for(lambda: not scripts["zebra"])

    done = rewind(chat, second)

    assert (len(done["tasks"]), done["effects"][0]["agent_path"]) == (1, ["support", "helper"])
    assert [task["outcome"] for task in chat.list("tasks")] == ["completed", "cancelled"]
    chat.ask("Next.")
    prompt = world.server.requests[-1]
    assert (prompt.raw.count(b"Gold."), b"zebra" in prompt.raw) == (1, False)


def test_a_command_in_the_background_is_one_effect_and_its_output_is_dropped(world, monkeypatch):
    printer, chat = Printer(world, monkeypatch), world.chat()
    world.server.respond_with(lambda request: say("Noted."))
    turn = have(chat, "Watch.", call("printer", {"monitor": True}))
    printer.do(show="A zebra.\n")
    chat.event("turn.ended", 2)

    [effect] = rewind(chat, turn)["effects"]

    assert chat.list("calls")[0]["id"] in effect["receipt"]
    words, note = said(next_prompt(chat))
    assert (words, note.count("printer"), "may or may not" in note) == ("Next.", 1, True)


def test_a_call_in_doubt_is_not_repeated_without_approval_however_often_one_rewinds(world):
    no_shell = {"name": "no-shell", "tool": "shell", "effect": "deny"}
    world.configure(agent={"tools": ["notify", "shell"]}, rules=[no_shell])
    world.server.tool("notify", drop=True)
    chat = world.chat()
    rewind(chat, have(chat, "One.", call("notify", {"order": "7"})))
    rewind(chat, have(chat, "Two."))
    chat.ask("!ls")
    chat.ended(world.post(f"turns/{chat.last_turn}/resend", status=202)["turn"])
    assert [turn["origin"] for turn in chat.list("turns")[2:]] == ["shell", "shell"]
    world.server.tool("notify")
    world.server.script(call("notify", {"order": "7"}), say("Done."))

    chat.send("Three.")

    [approval] = chat.pending()
    assert approval["after_unknown"] == chat.pending("unknowns")[0]["call"]
    assert "may or may not" in said(world.server.requests[-1])[-1]
    world.decide(approval)
    chat.ended()
    first, second = world.server.effects
    assert first.key == second.key


def test_loading_a_history_takes_no_step_for_a_rewound_row(world):
    chat = world.chat()
    have(chat, "One.")

    def steps_to_load():
        root, history, steps = Frame.objects.get(), History(), []
        connection.connection.set_progress_handler(lambda: steps.append(1), 1)
        history.catch_up(root)
        connection.connection.set_progress_handler(None, 1)
        assert len(history.entries) == 2
        return len(steps)

    rewind(chat, have(chat, "Two."))
    steps_to_load()  # The first time, the statements are compiled too.
    few = steps_to_load()
    turn = have(chat, "Three.")
    more = (Message(frame_id=chat.id, turn_id=turn, position=at) for at in range(6, 300))
    Message.objects.bulk_create(more)
    rewind(chat, turn)

    assert steps_to_load() == few
    world.chats.clear()  # No event tells of the rows that were slipped in.
