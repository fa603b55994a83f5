import json
from typing import Any
from urllib.parse import quote

from django.core.management.base import CommandParser

from signoff.errors import Invalid, NotFound
from signoff.management.base import not_empty
from signoff.terminal.cards import KINDS, Card, pending_cards
from signoff.terminal.client import Json, Refused
from signoff.terminal.command import ClientCommand
from signoff.terminal.settling import settle, standing_of


class Command(ClientCommand):
    help = "Go through the approvals and questions that wait for you."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "id", nargs="?", type=not_empty, metavar="ID", help="Only this request."
        )
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--list", action="store_true", help="Print, and ask nothing.")
        action.add_argument("--json", action="store_true", help="Print one object a line.")
        action.add_argument(
            "--approve", metavar="DIGEST", help="The digest is on the request's card."
        )
        action.add_argument("--reject", metavar="DIGEST", help="Like --approve, it needs an ID.")
        action.add_argument("--answer", metavar="TEXT", help="Answer the question with this ID.")
        parser.add_argument("--note", default="", help="Goes with --approve or --reject.")

    def handle(self, *args: Any, id: str | None, **options: Any) -> None:
        # An id, or the address of the request's page.
        id = id and quote(id.strip().rstrip("/").rpartition("/")[2], safe="")
        if reply := _reply_in(options):
            if not id:
                raise Invalid("no_id", "Name the request: signoff inbox ID --approve DIGEST.")
            route, body = reply
            self.screen.tell(standing_of(self.client.post(route.format(id), body)))
        else:
            self._go_through(id, options)

    def _go_through(self, id: str | None, options: dict[str, Any]) -> None:
        cards = [self._find(id)] if id else pending_cards(self.client)
        asks = self.screen.is_interactive and self.screen.streams and not options["list"]
        for card in cards:
            if options["json"]:
                self.announce(json.dumps({"kind": card.kind.removesuffix("s"), **card.request}))
            elif asks:  # As it is now: the cards before it took time.
                settle(self.client, self.screen, Card(card.kind, self.client.get(card.path)))
                self.screen.tell()
            elif id:
                self.screen.write(self.screen.as_text(card.in_full(self.client.url)))
            else:
                self.screen.write(f"{card.row}\n")
        if not cards:
            self.screen.tell("Nothing waits for you.")

    def _find(self, id: str) -> Card:
        for kind in KINDS:
            try:
                return Card(kind, self.client.get(f"{kind}/{id}"))
            except Refused as refusal:
                if refusal.code != "not_found":
                    raise
        raise NotFound("request")


def _reply_in(options: dict[str, Any]) -> tuple[str, Json] | None:
    if options["answer"] is not None:
        return "questions/{}/answer", {"text": options["answer"]}
    for decision in ("approve", "reject"):
        if options[decision] is not None:
            vote = {"decision": decision, "digest": options[decision], "note": options["note"]}
            return "approvals/{}/decision", vote
    return None
