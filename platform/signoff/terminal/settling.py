"""Asking the person at the terminal to settle a card."""

from signoff.terminal.cards import Card, outcome_of
from signoff.terminal.client import Client, Json, Refused
from signoff.terminal.screen import Screen
from signoff.text import dollars

_FINDINGS = {"yes": "took_effect", "no": "no_effect", "unclear": "unclear"}


def settle(client: Client, screen: Screen, card: Card) -> None:
    """Show the card and ask. If its arguments are edited meanwhile, start again with the new."""
    while True:
        screen.show(card.in_full(client.url))
        if card.request["status"] != "pending":
            return None
        if not card.request["may_settle"]:
            return screen.tell("Someone else has to decide this.")
        if card.request.get("form"):
            return screen.tell("This question is a form. Fill it in at the link above.")
        if reply := _Interview(client, screen, card).reply():
            try:
                return screen.tell(standing_of(client.post(*reply)))
            except Refused as refusal:
                screen.tell(refusal.detail)
        latest = client.get(card.path)
        if latest["status"] != "pending" or not _has_changed(card, latest):
            return screen.tell(standing_of(latest))
        screen.tell("Someone has changed this:")
        card = Card(card.kind, latest)


def standing_of(request: Json) -> str:
    if request["status"] != "pending":
        return outcome_of(request)
    return "It still waits." if request["may_settle"] else "It waits for someone else."


def _has_changed(card: Card, latest: Json) -> bool:
    return any(latest.get(key) != card.request.get(key) for key in ("status", "digest"))


class _Interview:
    def __init__(self, client: Client, screen: Screen, card: Card) -> None:
        self._client, self._screen, self._card = client, screen, card

    def reply(self) -> tuple[str, Json] | None:
        """The route to post to, and the body. None leaves the card as it is."""
        route, ask = {
            "approvals": ("decision", self._vote),
            "questions": ("answer", self._answer),
            "top-ups": ("decision", self._top_up),
            "unknowns": ("acknowledge", self._finding),
        }[self._card.kind]
        body = ask()
        return (f"{self._card.path}/{route}", body) if body else None

    def _vote(self) -> Json | None:
        choice = self._choose(f"{self._card.title} ", "approve", "reject")
        note = self._ask("Why? The agent reads this:") if choice == "reject" else ""
        if not choice or note is None:
            return None
        return {"decision": choice, "digest": self._card.request["digest"], "note": note}

    def _answer(self) -> Json | None:
        numbered = {f"#{n}": text for n, text in enumerate(self._card.request["suggestions"], 1)}
        number = ", or a suggestion such as #1" if numbered else ""
        text = self._ask(f"Your answer{number} (Enter skips):")
        return {"text": numbered.get(text, text)} if text else None

    def _top_up(self) -> Json | None:
        suggested = self._card.request["budget"]["suggested"]
        amounts = [f"{suggested['tokens']:,} tokens"] if suggested.get("tokens") else []
        amounts += [dollars(float(suggested["cost"]))] if suggested.get("cost") else []
        choice = self._choose(f"Add {' and '.join(amounts)}? ", "approve", "reject")
        return {"decision": choice} if choice else None

    def _finding(self) -> Json | None:
        choice = self._choose("Check in the other system. ", *_FINDINGS)
        return {"finding": _FINDINGS[choice]} if choice else None

    def _choose(self, question: str, *words: str) -> str | None:
        offered = ", ".join(f"[{word[0]}]{word[1:]}" for word in words)
        while typed := self._ask(f"{question}{offered}, or Enter to skip:"):
            if chosen := [word for word in words if typed.lower() in (word, word[0])]:
                return chosen[0]
        return None

    def _ask(self, prompt: str) -> str | None:
        card = self._card
        return self._screen.ask(prompt, lambda: not _has_changed(card, self._client.get(card.path)))
