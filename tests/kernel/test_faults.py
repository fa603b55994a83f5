"""For every commit: a crash just before, a crash just after, and an error though it succeeded."""

import threading
from contextlib import suppress

import pytest
from django.db import OperationalError

from agents.kernel import faults, lease, service, steps
from agents.models import Runner, Session
from approvals.models import TopUp
from signoff.accounts.members import add_member
from signoff.audit.models import Entry
from tests.attachments.samples import attach, is_description, with_describer
from tests.kernel.test_compaction import OVERFLOW, is_summary
from tests.rig.kernel import COMMITS
from tests.rig.printer import Printer
from tests.rig.scripts import by_prompt, delegate, with_subagents
from tests.rig.waiting import wait_for
from tests.rig.world import Chat
from tests.scripted import Hold, call, calls, fail, say
from tests.sessions.test_titles import with_titler


class Crash(BaseException):
    """Nothing in the product catches it."""


class Fault:
    def __init__(self, world, commit, kind):
        self.world, self.commit, self.kind = world, commit, kind
        self.fired = self.down = False
        self._caller = threading.current_thread()

    def __call__(self, commit, side):
        if self.down and side == "before" and threading.current_thread() is not self._caller:
            raise Crash
        if not self.fired and (commit, side) == (self.commit, self.kind.split()[-1]):
            self.fired = True
            self.down = self.kind.startswith("crash")
            raise Crash if self.down else OperationalError("The connection was lost.")

    def request(self, method, path, body=None):
        """As a careful client does: without an answer, it sends again only what did not land."""
        for _ in range(2):
            with suppress(Crash):
                status = self.world.request(method, path, body or {}).status_code
                assert status < 300 or (status, self.kind) == (503, "error after")
                return
            if self.kind == "crash after":
                return
        raise AssertionError("The request failed twice.")

    def until(self, condition):
        def reached():
            if self.down:
                self.world.kernel.crash()
                self.down = False
                self.world.kernel.restart()
            return condition()

        return wait_for(reached)

    def chat(self, text, **fields):
        self.request("POST", "sessions", {"agent": "support"})
        chat = Chat(self.world, {"id": str(Session.objects.get().id)})
        self.world.chats.append(chat)
        self.request("POST", f"{chat.path}/messages", {"text": text, **fields})
        chat.last_turn = chat.list("turns")[0]["id"]
        return chat

    def outcome(self, chat):
        return self.until(lambda: chat.turn()["outcome"])

    def pending(self, kind):
        return self.until(lambda: self.world.all(f"{kind}?status=pending"))[0]


def a_refund(world, fault, monkeypatch):
    """Past its lease from the start, so that the holder has to extend it before the tool."""
    expired = property(lambda self: self.__dict__.get("until", 0), _set_after_first)
    monkeypatch.setattr(lease.Lease, "valid_until", expired, raising=False)
    world.server.script(fail(503))
    question = ("ask_user", {"title": "T", "question": "Q?"})
    by_prompt(world, root=[calls(question, ("refund", {"amount": 1})), say("Done.")])
    chat = fault.chat("root")
    fault.request("POST", f"questions/{fault.pending('questions')['id']}/answer", {"text": "A"})
    approval = fault.pending("approvals")
    vote = {"decision": "approve", "digest": approval["digest"]}
    fault.request("POST", f"approvals/{approval['id']}/decision", vote)

    assert fault.outcome(chat) == "completed"
    assert [message["role"] for message in chat.list("messages")] == ["user", *["assistant"] * 2]
    ran = (chat.statuses()[1], len(world.server.effects))
    # Only a crash between marking the call as running and recording its result leaves a doubt.
    doubts = {("record_results", "crash before"): 1, ("extend", "crash before"): 0}
    doubts |= {("extend", "crash after"): 0}
    effects = doubts.get((fault.commit, fault.kind))
    assert ran == (("succeeded", 1) if effects is None else ("unknown", effects))


def _set_after_first(self, value):
    self.__dict__["until"] = value if "until" in self.__dict__ else 0


def an_overflow(world, fault, monkeypatch):
    def respond(request):
        if is_summary(request):
            return say("Summary.")
        if b"Summary." in request.raw:
            return say("Done.")
        return OVERFLOW if len(request.results) == 2 else call("lookup")

    world.server.respond_with(respond)
    chat = fault.chat("root")
    assert fault.outcome(chat) == "completed"
    fault.request("POST", f"{chat.path}/compact")

    fault.until(lambda: len(chat.events("compaction.ended")) == 2)
    assert len(chat.events("compaction.started")) == len(chat.list("summaries")) == 2


def a_change_of_mind(world, fault, monkeypatch):
    with_subagents(world)
    world.server.tool("notify", drop=True)
    root = [call("notify"), delegate("dig", background=True), say("Thinking", hold=Hold())]
    by_prompt(world, root=root, dig=[say("Digging", hold=Hold())])
    chat = fault.chat("root")
    fault.request("POST", f"unknowns/{fault.pending('unknowns')['id']}/acknowledge")
    fault.until(lambda: world.draft_of(chat) and (fault.fired or fault.commit != "renew"))
    if fault.commit == "hand_back":
        world.kernel.stop()
        world.kernel.restart()
    fault.request("POST", f"{chat.path}/messages", {"text": "Later.", "mode": "queue"})
    fault.request("DELETE", f"{chat.path}/messages/{chat.list('mailbox')[0]['id']}")
    fault.request("POST", f"tasks/{chat.list('tasks')[0]['id']}/cancel")
    assert [task["outcome"] for task in chat.list("tasks")] == ["cancelled"]
    fault.request("POST", f"turns/{chat.last_turn}/cancel")

    assert [turn["outcome"] for turn in chat.list("turns")] == ["cancelled", "cancelled"]
    assert world.all("unknowns?status=pending") == []


def a_tight_rein(world, fault, monkeypatch):
    limit = {"name": "cap", "per": "turn", "tokens": 100}
    world.configure(profiles=["careful"], budgets=[limit], pauses=["refund"])
    by_prompt(world, root=[call("refund", {"amount": 1}, usage=(90, 10, 0)), say("Done.")])
    chat = fault.chat("root")
    approval = fault.pending("approvals")
    fault.request("PATCH", chat.path, {"profile": "careful"})
    edit = {"arguments": {"amount": 2}, "digest": approval["digest"]}
    fault.request("POST", f"approvals/{approval['id']}/edit", edit)
    world.decide(fault.pending("approvals"))
    fault.until(lambda: chat.events("frame.held") and not Runner.objects.get().holder)
    world.configure(profiles=["careful"], budgets=[limit], pauses=[{"name": "refund", "paused": 0}])
    top_up = fault.pending("top-ups")
    add_member("owner", "acme", role="admin")
    fault.request("POST", f"top-ups/{top_up['id']}/decision", {"decision": "approve"})

    assert fault.outcome(chat) == "completed"
    assert [effect.arguments for effect in world.server.effects] == [{"amount": 2}]
    assert (world.get(chat.path)["profile"], TopUp.objects.count()) == ("careful", 1)


def a_talkative_tool(world, fault, monkeypatch):
    printer = Printer(world, monkeypatch)
    world.server.script(call("printer", {"monitor": True}))
    world.server.respond_with(lambda request: say("Noted."))
    printer.do(show="A line.\n")
    chat = fault.chat("root")

    def fed():
        return [message for message in chat.list("messages") if message["kind"] == "output"]

    if fault.commit == "ask_during_call":
        printer.do(ask=300)
    if fault.kind == "error after":
        fault.until(fed if fault.commit == "save_output" else lambda: fault.fired)
        if fault.commit == "ask_during_call":
            fault.until(lambda: chat.events("question.asked")[1:])
            world.post(f"questions/{fault.pending('questions')['id']}/answer", {"text": "A"})
        printer.do(end="Done.")

    outcome = fault.until(
        lambda: [task["outcome"] for task in chat.list("tasks") if task["outcome"]]
    )
    assert outcome == ["completed" if fault.kind == "error after" else "failed"]
    assert (printer.runs, len(fed()) <= 1, world.all("questions?status=pending")) == (1, True, [])


def a_picture(world, fault, monkeypatch):
    """Its description uses up the budget before the round's own request is made."""
    with_describer(world, budgets=[{"name": "cap", "per": "turn", "tokens": 100}])
    world.server.respond_with(lambda request: say("A box." if is_description(request) else "Done."))
    chat = fault.chat("root", attachments=[attach(world)])
    fault.pending("top-ups")
    with_describer(world)

    assert fault.outcome(chat) == "completed"
    assert "A box." in world.server.requests[-1].last_user_text
    assert [event["data"]["code"] for event in chat.events("notice")] == ["images_described"]
    lost = (fault.commit, fault.kind) == ("store_description", "crash before")
    assert len(world.server.requests) == 2 + lost


def a_guest(world, fault, monkeypatch):
    world.server.respond_with(lambda request: say("Thinking", hold=Hold()))
    chat = fault.chat("root")
    fault.request("POST", f"{chat.path}/shares", {"user": "teammate", "access": "take_part"})

    assert [share["access"] for share in chat.list("shares")] == ["take_part"]
    assert [event["data"]["code"] for event in chat.events("notice")] == ["shared"]


def a_short_life(world, fault, monkeypatch):
    with_titler(world, *[say("Named")] * 2, rounds=call("refund", {"amount": 1}))
    chat = fault.chat("root")
    fault.until(lambda: chat.events("session.updated"))
    fault.request("PATCH", chat.path, {"title": "Mine"})
    assert [event["data"]["title"] for event in chat.events("session.updated")] == ["Named", "Mine"]
    fault.request("DELETE", world.chats.pop().path)

    assert world.all("sessions") == world.all("approvals") == []
    assert Entry.objects.filter(type="session.deleted").count() == 1


def a_bug(world, fault, monkeypatch):
    monkeypatch.setattr(steps, "review", lambda *_: 1 / 0)
    world.server.respond_with(lambda request: say("Done."))

    assert fault.outcome(fault.chat("root")) == "failed"


def a_second_try(world, fault, monkeypatch):
    world.server.script(fail(400))
    world.server.respond_with(lambda request: say("Done."))
    chat = fault.chat("root")
    assert fault.outcome(chat) == "failed"
    fault.request("POST", f"turns/{chat.last_turn}/retry")

    fault.until(lambda: [t["outcome"] for t in chat.list("turns")] == ["failed", "completed"])


def a_tool_of_ones_own(world, fault, monkeypatch):
    world.configure(rules=[{"name": "own", "tool": "caller__*", "effect": "allow"}])
    by_prompt(world, root=[call("caller__print"), say("Done.")])
    chat = fault.chat("root", tools=[{"name": "print"}])
    [awaited] = fault.until(lambda: world.all("awaited-calls"))
    fault.request("POST", f"calls/{awaited['id']}/result", {"result": "OK"})

    assert fault.outcome(chat) == "completed"
    assert [(c["status"], c["result"]) for c in chat.list("calls")] == [("succeeded", "OK")]


STORIES = {
    a_refund: "start_session post_message claim survey advance record_failure record_reply"
    " answer_question cast_vote extend record_results",
    an_overflow: "record_model_error find_summary store_usage store_summary record_summary"
    " request_compaction check_spending",
    a_change_of_mind: "acknowledge_unknown save_draft renew hand_back withdraw_message cancel_task"
    " cancel_turn",
    a_tight_rein: "set_profile edit_approval wake_held decide_top_up",
    a_talkative_tool: "save_output ask_during_call",
    a_picture: "store_description stand_back report_images",
    a_guest: "change_shares",
    a_short_life: "store_title update_session delete_session",
    a_bug: "fail",
    a_second_try: "retry_turn",
    a_tool_of_ones_own: "post_result",
}
STORY_OF = {commit: story for story, commits in STORIES.items() for commit in commits.split()}


# For the other commits, only a thorough run tries an error that follows success.
OF_EVERY_APPROVAL = {
    "post_message",
    "claim",
    "advance",
    "record_reply",
    "record_results",
    "cast_vote",
}


def cases():
    for commit in COMMITS:
        yield commit, "crash before"
        yield commit, "crash after"
        marks = [] if commit in OF_EVERY_APPROVAL else pytest.mark.thorough
        yield pytest.param(commit, "error after", marks=marks)


@pytest.mark.both_databases
@pytest.mark.parametrize(("commit", "kind"), list(cases()))
def test_the_story_ends_the_same_way(world, monkeypatch, commit, kind):
    world.expects_errors = True
    monkeypatch.setattr(service, "SWEEP_SECONDS", 0.05)
    monkeypatch.setattr(service, "BEATS_PER_LEASE", 100 if commit == "renew" else 0.1)
    world.kernel.restart()
    fault = Fault(world, commit, kind)
    monkeypatch.setattr(faults, "hook", fault)

    STORY_OF[commit](world, fault, monkeypatch)

    assert fault.fired
