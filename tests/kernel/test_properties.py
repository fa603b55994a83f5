"""Random sequences of inputs and crashes. The ``world`` fixture checks the promises at the end."""

import json
import random
import re
import threading
from collections import Counter
from dataclasses import replace

import pytest
from django.db import OperationalError

from agents.kernel import faults
from agents.models import Frame, ModelCall
from agents.providers import attempt
from agents.providers.quirks import dialect_of
from agents.providers.types import Api
from approvals.budgets.ledger import Used
from approvals.models import Spend
from signoff.teamfile.entries import save_entry
from tests.kernel.test_compaction import OVERFLOW, is_summary
from tests.rig.promises import check_promises
from tests.rig.scripts import job, with_subagents
from tests.rig.waiting import wait_for
from tests.scripted import Hold, calls, fail, refuse, say, violations

WIRES = [Api.OPENAI_CHAT, Api.OPENAI_RESPONSES, Api.ANTHROPIC]
STEPS = 40
JOB = re.compile(r"Do job \d+\.")


class Exercise:
    def __init__(self, world, seed):
        self.world = world
        self.random = random.Random(seed)
        self.models_random = random.Random(f"model {seed}")
        self.holds = []
        self.forks = []
        self.accepted = set()
        self.sent = []
        # For each rewind: the messages that it took back, and how many had been sent by then.
        self.rewinds = []
        self.calm = False
        self.switch_model()
        world.server.respond_with(self.respond)
        world.server.tool("lookup", lambda arguments: "row " * len(arguments["order"]) * 200)
        self.chat = world.chat(unattended=seed % 4 == 3)

    def respond(self, request):
        chance = self.models_random
        if self.calm or (is_summary(request) and chance.random() < 0.8):
            return say(" ".join(["Fine.", *dict.fromkeys(JOB.findall(request.raw.decode()))]))
        wanted = [self.some_call(chance) for _ in range(chance.randint(1, 3))]
        replies = {
            calls(*wanted, text=chance.choice(["", "Working."]), reasoning="Hm."): 12,
            say("An answer."): 6,
            say("Cut", stop="length"): 0.5,
            say("Broken", cut=True): 1,
            say(""): 0.5,
            refuse("No."): 0.5,
        }
        if chance.random() < 0.08:
            return chance.choice([OVERFLOW, fail(400), fail(503)])
        (reply,) = chance.choices(list(replies), list(replies.values()))
        return replace(reply, usage=None, hold=self.some_hold(chance, 0.25))

    def some_call(self, chance):
        return chance.choice(
            [
                ("lookup", {"order": "x" * chance.randint(1, 9)}),
                ("notify", {"order": str(chance.randint(1, 3))}),
                ("refund", {"amount": chance.randint(1, 3)}),
                ("refund", '{"amount": '),
                ("ask_user", {"title": "T", "question": "Q?"}),
                ("write_todos", {"todos": [{"content": "Step", "status": "pending"}]}),
                ("update_scratchpad", {"key": "k", "value": chance.choice(["", "v"])}),
                job("Help."),
                job("Help later.", background=True),
            ]
        )

    def some_hold(self, chance, probability):
        if chance.random() >= probability:
            return None
        self.holds.append(hold := Hold())
        return hold

    def step(self):
        actions = {
            self.send: 4,
            self.settle: 6,
            self.release: 4,
            self.slow_down_tools: 2,
            self.withdraw: 1,
            self.cancel: 1,
            self.compact: 1,
            self.rewind: 2,
            self.crash: 2,
            self.drain: 1,
            self.switch_model: 1,
            self.edit: 1,
            self.brake: 1,
            self.fork: 1,
        }
        self.random.choices(list(actions), list(actions.values()))[0]()

    def send(self):
        mode = self.random.choice(["steer", "steer", "queue"])
        self.sent.append(f"Do job {len(self.sent)}.")
        self.accepted.add(self.chat.send(self.sent[-1], mode=mode)["id"])

    def rewind(self):
        for turn in self.chat.list("turns")[::-1]:
            if turn["status"] != "ended" and self.random.random() < 0.9:
                self.chat.cancel(turn["id"])
        self.note_withdrawals()
        if self.random.random() < 0.5:
            self.compact()
            wait_for(self.has_compacted)
        started = [turn["id"] for turn in self.chat.list("turns") if turn["started_at"]]
        body = {"before_turn": self.random.choice(started[-3:])}
        answer = self.world.post(f"{self.chat.path}/rewind", body, status=None)
        assert answer.status_code in (200, 409)
        gone = {m["text"] for m in self.chat.list("messages") if m["rewound"] and m["author"]}
        self.rewinds.append((gone, len(self.sent)))
        self.send()

    def has_compacted(self):
        self.release()
        return Frame.objects.filter(
            id=self.chat.id, compaction_requested=False, compacting=""
        ).exists()

    def check_forgetting(self):
        for request in self.world.server.requests:
            seen = set(JOB.findall(request.raw.decode()))
            for gone, count in self.rewinds:
                assert not (seen & gone and seen & set(self.sent[count:]))

    def settle(self):
        for approval in self.some(self.world.all("approvals?status=pending")):
            decision = self.random.choice(["approve", "approve", "reject"])
            assert self.world.decide(approval, decision, status=None).status_code in (200, 409)
        for question in self.some(self.world.all("questions?status=pending")):
            answer = self.world.post(
                f"questions/{question['id']}/answer", {"text": "A"}, status=None
            )
            assert answer.status_code in (200, 409)

        for request in self.some(self.world.all("top-ups?status=pending")):
            body = {"decision": self.random.choice(["approve", "approve", "reject"])}
            path, admin = f"top-ups/{request['id']}/decision", self.world.cast.admin
            assert self.world.post(path, body, admin, None).status_code in (200, 409)

    def edit(self):
        for approval in self.some(self.world.all("approvals?status=pending&tool=refund")):
            body = {"arguments": {"amount": self.random.random()}, "digest": approval["digest"]}
            answer = self.world.post(f"approvals/{approval['id']}/edit", body, status=None)
            assert answer.status_code in (200, 409)

    def brake(self):
        paused = None if self.calm else self.random.choice(["*", "notify", "delegate", None])
        for name in ("*", "notify", "delegate"):
            entry = {"name": name, "paused": name == paused}
            save_entry(self.world.cast.admin, "pauses", entry, as_operator=False)

    def release(self):
        for hold in self.some(self.holds):
            hold.release()

    def slow_down_tools(self):
        self.world.server.tool("notify", hold=self.some_hold(self.random, 0.8))

    def withdraw(self):
        for mail in self.some([mail for mail in self.chat.list("mailbox") if mail["author"]]):
            url = f"/api/v1/{self.chat.path}/messages/{mail['id']}"
            if self.world.client().delete(url).status_code == 204:
                self.accepted.remove(mail["id"])

    def cancel(self):
        kind = self.random.choice(["turns", "turns", "tasks"])
        for row in self.some(self.chat.list(kind)[-3:])[:1]:
            self.world.post(f"{kind}/{row['id']}/cancel", status=202)
        self.note_withdrawals()

    def note_withdrawals(self):
        self.accepted -= {event["data"]["id"] for event in self.chat.events("message.withdrawn")}

    def compact(self):
        self.world.post(f"{self.chat.path}/compact", status=202)

    def fork(self):
        begun = [t for t in self.chat.list("turns") if t["started_at"] and not t["rewound"]]
        before = self.random.choice([None, *(turn["id"] for turn in begun)])
        self.forks.append(fork := self.chat.fork(before_turn=before))
        taken = {turn["copy_of"] for turn in fork.list("turns")}
        assert before not in taken
        history = [m for m in self.chat.list("messages") if m["frame"] == self.chat.id]
        said = [m["text"] for m in history if not m["rewound"]][: len(fork.list("messages"))]
        assert [m["text"] for m in fork.list("messages")] == said
        assert len(said) == sum(m["turn"] in taken for m in history)

    def crash(self):
        self.world.kernel.crash()
        check_promises(self.world)
        self.world.kernel.restart()

    def drain(self):
        self.world.kernel.stop()
        self.world.kernel.start()

    def switch_model(self):
        model = {
            "api": self.random.choice(WIRES),
            "context_window": self.random.choice([5000, 9000]),
        }
        tokens = 10**9 if self.calm else self.random.choice([2000, 10**9])
        budgets = [{"name": "cap", "per": "turn", "tokens": tokens}]
        helper = {"max_rounds": 3}
        with_subagents(self.world, {"max_rounds": 8}, helper=helper, model=model, budgets=budgets)

    def some(self, rows):
        return [row for row in rows if self.calm or self.random.random() < 0.7]

    def comes_to_rest(self):
        if not self.calm:
            self.calm = True
            self.brake()
            self.switch_model()
        self.release()
        self.settle()
        snapshot = self.chat.snapshot()
        return not any(f["status"] == "running" or f["compacting"] for f in snapshot["frames"])


def unreliable_commits(seed):
    """Some of the holders' commits fail, and some succeed but say that they failed."""
    chance = random.Random(seed)

    def hook(name, side):
        if threading.current_thread().name.startswith("writer") and chance.random() < 0.1:
            raise OperationalError(f"{side} {name}")

    return hook


@pytest.fixture
def in_every_format(monkeypatch, server):
    """Check each prompt in all three formats, whichever one it is sent in."""
    encode = attempt._body

    def checked(endpoint, prompt, dialect):
        for other in (replace(endpoint, api=api) for api in WIRES):
            body = json.loads(encode(other, prompt, dialect_of(other)))
            server.violations += violations(other.api, body)
        return encode(endpoint, prompt, dialect)

    monkeypatch.setattr(attempt, "_body", checked)


@pytest.mark.both_databases
@pytest.mark.usefixtures("in_every_format")
@pytest.mark.parametrize("seed", range(6))
def test_every_promise_holds_whatever_happens(world, monkeypatch, seed):
    if seed % 2:
        monkeypatch.setattr(faults, "hook", unreliable_commits(seed))
    exercise = Exercise(world, seed)
    exercise.send()
    for _ in range(STEPS):
        exercise.step()

    wait_for(exercise.comes_to_rest, 60)

    snapshot = exercise.chat.snapshot()
    said = Counter(message["id"] for message in snapshot["messages"] if message["author"])
    assert said == Counter(exercise.accepted)
    assert {turn["status"] for turn in snapshot["turns"]} == {"ended"}
    chat = exercise.chat
    wait_for(lambda: len(chat.events("compaction.started")) == len(chat.events("compaction.ended")))
    exercise.fork()
    for each in (chat, *exercise.forks):
        assert each.ask()["outcome"] == "completed"
    world.kernel.crash()
    exercise.check_forgetting()
    charged = sum(Spend.objects.filter(account="team").values_list("tokens", flat=True))
    assert charged == sum(Used.by(call).tokens for call in ModelCall.objects.all())
