"""People who chat, steer, cancel and decide, going only by the events that they hear."""

import itertools
import queue
import random
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from benchmarks.chaos.client import Client, GaveUp
from benchmarks.chaos.followers import Follower
from benchmarks.chaos.outside import AGENT, job_text
from benchmarks.chaos.pace import Pace
from benchmarks.chaos.record import PATIENCE_SECONDS, Input, Json, Record, Session

EXCHANGES_PER_SESSION = 8
_TRIES = 100
_OPENING = ("turn.queued", "turn.started", "task.started")
_CLOSING = ("turn.ended", "task.ended")


def use_site(name: str, client: Client, pace: Pace, record: Record, seed: int) -> None:
    """One session after another, for as long as the run wants more."""
    numbers = itertools.count(1)
    while pace.wants_more:
        # What was left undone shows in the record.
        with suppress(GaveUp):
            id = client.create("sessions", {"agent": AGENT})["id"]
            session = Session(id, client.get(f"sessions/{id}/snapshot") or {})
            record.sessions.append(session)
            Chat(f"{name}s{next(numbers)}", session, client, pace, seed).hold()


class Chat:
    def __init__(self, name: str, session: Session, client: Client, pace: Pace, seed: int) -> None:
        self._name, self._session, self._client, self._pace = name, session, client, pace
        self._seed = seed
        self._path = f"sessions/{session.id}"
        self._numbers = itertools.count(1)
        self._news: queue.SimpleQueue[Json] = queue.SimpleQueue()
        # What the user means to do, each with its time.
        self._agenda: list[tuple[float, Callable[[], object]]] = []
        # The turns and tasks that have not ended.
        self._open: set[str] = set()
        self._followers = [
            Follower(client, session.id, on_event=self._news.put),
            Follower(client, session.id, hang_up_chance=0.03),
        ]
        session.logs = [follower.log for follower in self._followers]

    def hold(self) -> None:
        with self._followers[0], self._followers[1]:
            for number in range(EXCHANGES_PER_SESSION):
                if self._pace.wants_more:
                    self._begin_exchange(self._chance(f"{self._name} {number}"))
                    self._see_through()

    def _begin_exchange(self, chance: random.Random) -> None:
        turn = self._say("steer").get("turn", "")
        extras: list[tuple[float, Callable[[], object]]] = [
            (0.2, partial(self._say, "steer")),
            (0.15, partial(self._say, "queue")),
            (0.05, self._say_and_withdraw),
            (0.08 if turn else 0, partial(self._cancel, "turns", turn)),
            (0.05, partial(self._send, "compaction", self._session.id, f"{self._path}/compact")),
        ]
        for likelihood, action in extras:
            seconds = chance.uniform(0, 1.5)
            if chance.random() < likelihood:
                self._later(seconds, action)

    def _see_through(self) -> None:
        """Until nothing is under way and both followers have heard all there is."""
        heard_at = time.monotonic()
        while self._agenda or self._open or not self._is_caught_up():
            silence = time.monotonic() - heard_at
            self._session.silence_seconds = max(self._session.silence_seconds, silence)
            if self._pace.halted.is_set() or silence > PATIENCE_SECONDS:
                self._is_caught_up()
                raise GaveUp("The session has fallen silent.")
            with suppress(queue.Empty):
                self._react(self._news.get(timeout=0.1))
                heard_at = time.monotonic()
            while self._agenda and self._agenda[0][0] <= time.monotonic():
                self._agenda.pop(0)[1]()

    def _is_caught_up(self) -> bool:
        if not self._news.empty():
            return False
        last_seq = (self._client.get(self._path) or {}).get("last_seq", 0)
        for follower in self._followers:
            follower.log.owed = last_seq
        return all(follower.seq >= last_seq for follower in self._followers) and self._news.empty()

    def _react(self, event: Json) -> None:
        type, data = event["type"], event["data"]
        if type in _OPENING:
            self._open.add(data["id"])
        elif type in _CLOSING:
            self._open.discard(data["id"])
        match type:
            case "turn.ended":
                self._pace.count(turns=1)
            case "approval.requested":
                chance = self._chance(data["arguments"]["ref"])
                decision = "approve" if chance.random() < 0.75 else "reject"
                body = {"decision": decision, "digest": data["digest"], "note": f"On {data['id']}."}
                self._settle(chance, "decision", "approvals", data["id"], "decision", body)
            case "question.asked":
                body = {"text": f"The answer to {data['id']}."}
                chance = self._chance(data["title"])
                self._settle(chance, "answer", "questions", data["id"], "answer", body)
            case "unknown.reported":
                body = {"note": f"Seen {data['id']}."}
                chance = self._chance(data["arguments"]["ref"])
                self._settle(chance, "acknowledgement", "unknowns", data["id"], "acknowledge", body)
            case "task.started":
                chance = self._chance(data["title"])
                if chance.random() < 0.1:
                    self._later(chance.random(), partial(self._cancel, "tasks", data["id"]))

    def _say(self, mode: str) -> Json:
        """Never sent again, since a message that got no answer may have landed."""
        body = {"text": job_text(f"{self._name}m{next(self._numbers)}"), "mode": mode}
        return self._send("message", self._session.id, f"{self._path}/messages", body).reply

    def _say_and_withdraw(self) -> None:
        if id := self._say("queue").get("id"):
            self._insist("withdrawal", id, f"{self._path}/messages/{id}", method="DELETE")

    def _cancel(self, plural: str, id: str) -> None:
        self._insist("cancel", id, f"{plural}/{id}/cancel")

    def _settle(
        self, chance: random.Random, kind: str, plural: str, id: str, verb: str, body: Json
    ) -> None:
        """Mostly at once, and sometimes so late that the request waits through a fault."""
        seconds = chance.uniform(0, 3 if chance.random() < 0.15 else 0.2)
        self._later(seconds, partial(self._insist, kind, id, f"{plural}/{id}/{verb}", body))

    def _insist(
        self, kind: str, subject: str, path: str, body: Json | None = None, method: str = "POST"
    ) -> None:
        for _ in range(_TRIES):
            sent = self._send(kind, subject, path, body, method)
            if sent.acknowledged or sent.refused or self._pace.halted.wait(0.3):
                return

    def _send(
        self, kind: str, subject: str, path: str, body: Json | None = None, method: str = "POST"
    ) -> Input:
        sent = Input(kind, subject, body or {})
        self._session.inputs.append(sent)
        self._client.send(sent, method, path)
        return sent

    def _later(self, seconds: float, action: Callable[[], object]) -> None:
        self._agenda.append((time.monotonic() + seconds, action))
        self._agenda.sort(key=lambda item: item[0])

    def _chance(self, about: str) -> random.Random:
        return random.Random(f"{self._seed} user {about}")
