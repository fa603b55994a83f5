"""Sending a message and following its turn."""

import json
from contextlib import suppress
from enum import IntEnum

from signoff.terminal.cards import pending_cards
from signoff.terminal.client import Client, Json, Refused
from signoff.terminal.screen import Screen, Style
from signoff.terminal.settling import settle
from signoff.text import shorten

_OPENS_A_CARD = ("approval.requested", "approval.edited", "question.asked", "top_up.requested")
_MAY_HOLD_UP = (*_OPENS_A_CARD, "frame.held", "turn.waiting")
_LINE_CHARACTERS = 100


class Status(IntEnum):
    """2 is a wrong command line, as in every command."""

    COMPLETED = 0
    FAILED = 1
    WAITING = 3
    INCOMPLETE = 4
    INTERRUPTED = 130


class Conversation:
    def __init__(self, client: Client, screen: Screen, session: str, *, waits: bool) -> None:
        """Without ``waits``, a turn that needs someone who is not here is left waiting."""
        self._client, self._screen, self._waits = client, screen, waits
        self._cards_seen: set[tuple[str, str | None]] = set()
        self._streamed = 0  # Characters of the answer that is being written.
        self._enter(session)

    def send(self, text: str, *, verbatim: bool = False) -> Status:
        before = self._client.get(f"sessions/{self._session}")
        body = {"text": text, "mode": "queue", "verbatim": verbatim}
        accepted = self._client.post(f"sessions/{self._session}/messages", body)
        turn, command = accepted["turn"], accepted.get("command")
        if command:
            self._show_answer(command)
            if turn is None or command["name"] == "stop":
                return Status.COMPLETED
        if before["active_turn"]:
            self._screen.tell("This message is queued behind a turn that is still open.")
        return self.follow(turn, before)

    def follow(self, turn: str, session: Json) -> Status:
        """``session`` is how it stood before the events that are to be shown."""
        try:
            if session["active_turn"]:
                self._attend()
                if self._is_time_to_leave():
                    return self._leave_waiting()
            for event in self._client.events(self._session, session["last_seq"]):
                kind = event["type"]
                if event["turn"] == turn:
                    self._show(event)
                    if kind == "turn.ended":
                        return self._conclude(event["data"])
                if kind in _OPENS_A_CARD:
                    self._attend()
                if kind in _MAY_HOLD_UP and self._is_time_to_leave():
                    return self._leave_waiting()
        except KeyboardInterrupt:
            with suppress(Refused):  # It is someone else's, or has just ended.
                self._client.post(f"turns/{turn}/cancel", {})
                self._screen.tell("\nStopped.")
        return Status.INTERRUPTED

    def _show_answer(self, command: Json) -> None:
        self._screen.write(command["text"])
        self._screen.end_line()
        if session := command["session"]:
            self._enter(session)
            self._screen.tell(f"Now at {self._client.url}/sessions/{session}")

    def _enter(self, session: str) -> None:
        self._session = session
        self._root = self._client.get(f"sessions/{session}/frames?limit=1")["results"][0]["id"]

    def _attend(self) -> None:
        """Show the cards that are new, and ask for decisions if someone is there."""
        while cards := [
            card
            for card in pending_cards(self._client, self._session)
            if card.kind != "unknowns"  # Nothing waits for these.
            and (card.path, card.request.get("digest")) not in self._cards_seen
        ]:
            card = cards[0]
            self._cards_seen.add((card.path, card.request.get("digest")))
            if self._screen.is_interactive:
                settle(self._client, self._screen, card)
            else:
                self._screen.show(card.in_full(self._client.url))

    def _is_time_to_leave(self) -> bool:
        """A turn also waits for its tasks, which end without anyone's help."""
        if self._waits:
            return False
        snapshot = self._client.get(f"sessions/{self._session}/snapshot?turns=1")
        if all(turn["status"] != "waiting" for turn in snapshot["turns"]):
            return False
        requests = [*snapshot["approvals"], *snapshot["questions"]]
        held = any(frame["hold"] for frame in snapshot["frames"])
        return held or any(request["status"] == "pending" for request in requests)

    def _leave_waiting(self) -> Status:
        again = f"signoff chat --session {self._session}"
        self._screen.tell(f"The turn waits for a person. To follow it later: {again}")
        return Status.WAITING

    def _show(self, event: Json) -> None:
        data, is_root = event["data"], event["frame"] == self._root
        match event["type"]:
            case "text.delta" if is_root:
                self._stream(data["text"], data["offset"])
            case "message.added" if is_root and data["role"] == "assistant":
                self._stream(data["text"], 0)
                self._screen.end_line()
                self._streamed = 0
            case "model.retrying":
                self._streamed = 0 if is_root else self._streamed
                self._note(f"{data['message']} Trying again in {data['in_seconds']:.0f} s.")
            case "call.started" if data["tool"] != "ask_user":  # Its card says it all.
                arguments = json.dumps(data["arguments"], ensure_ascii=False)
                room = min(self._screen.size.columns - 3, _LINE_CHARACTERS)
                self._note(shorten(f"{data['tool']} {arguments}", room))
            case "call.ended" if data["status"] != "succeeded":
                self._note(f"{data['tool']}: {data['status']}")
            case "frame.held":
                self._screen.tell(data["hold"]["message"])
            case "notice":
                self._note(data["message"])

    def _stream(self, text: str, offset: int) -> None:
        if self._screen.streams:
            self._screen.write(text[max(self._streamed - offset, 0) :])
            self._streamed = max(self._streamed, offset + len(text))

    def _note(self, text: str) -> None:
        if self._screen.streams:
            self._screen.tell(f"· {' '.join(text.split())}", Style.FAINT)

    def _conclude(self, turn: Json) -> Status:
        if not self._screen.streams or turn["origin"] == "shell":
            self._screen.write(turn["output"] or "")
        self._screen.end_line()
        self._streamed = 0
        return report_outcome(self._screen, turn)


def report_outcome(screen: Screen, turn: Json) -> Status:
    if turn["outcome"] == "completed":
        return Status.COMPLETED
    reason = turn["error"]["message"] if turn["error"] else ""
    screen.tell(f"The turn ended as {turn['outcome']}. {reason}".rstrip())
    return Status.FAILED if turn["outcome"] == "failed" else Status.INCOMPLETE
