"""What waits in the inbox, as lines of text. As in the page, arguments are shown exactly."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from signoff.formats.invisible import escape_hidden, spelled_out
from signoff.terminal.client import Client, Json
from signoff.terminal.screen import Line, Style
from signoff.text import shorten

KINDS = ("approvals", "questions", "top-ups", "unknowns")
_GIST_CHARACTERS = 80


@dataclass(frozen=True)
class Card:
    kind: str
    request: Json

    @property
    def path(self) -> str:
        return f"{self.kind}/{self.request['id']}"

    @property
    def title(self) -> str:
        match self.kind:
            case "approvals" if self.request.get("is_plan"):
                title = "Approve this plan?"
            case "approvals":
                title = f"Run {self.request['tool']}?"
            case "questions":
                title = self.request["title"]
            case "top-ups":
                title = "Raise the budget?"
            case _:
                title = f"Did {self.request['tool']} take effect?"
        return spelled_out(title)

    @property
    def row(self) -> str:
        gist = _exactly(self.request["arguments"]) if "arguments" in self.request else ""
        cells = [self.request["id"], self.request["requester"], self.title]
        return "  ".join([*cells, shorten(gist, _GIST_CHARACTERS)]).rstrip()

    def in_full(self, url: str) -> Iterator[Line]:
        """The terms come last, so that long arguments cannot push a warning out of sight."""
        request = self.request
        yield Line("┌─ ", self.title, Style.BOLD)
        yield from _arguments(request.get("arguments", {}))
        yield from _block(request.get("question", ""))
        if preview := request.get("preview"):
            yield Line("│ Change")
            yield from _block(preview)
        for label, text in _terms(request):
            if text:
                style = Style.WARNING if label == "Warning" else Style.PLAIN
                yield Line(f"│ {label:<15}", spelled_out(text), style)
        if digest := request.get("digest"):  # Like the link, it is copied, and so not folded.
            yield Line(f"│ Digest {digest}")
        yield Line(f"└─ {url}/inbox/{request['id']}")


def pending_cards(client: Client, session: str = "") -> list[Card]:
    query = "status=pending" + (f"&session={session}" if session else "")
    cards = [Card(kind, request) for kind in KINDS for request in client.all(f"{kind}?{query}")]
    return sorted(cards, key=lambda card: card.request["created_at"])


def _arguments(arguments: Mapping[str, Any]) -> Iterator[Line]:
    for name, value in arguments.items():
        if isinstance(value, str) and "\n" in value:
            yield Line("│   ", f"{spelled_out(name)}:")
            yield from _block(value)
        else:
            yield Line("│   ", f"{spelled_out(name)}: {_exactly(value)}")


def _block(text: str) -> Iterator[Line]:
    for line in text.split("\n") if text else []:
        yield Line("│   > ", "\t".join(map(spelled_out, line.split("\t"))))


def _exactly(value: Any) -> str:
    return escape_hidden(json.dumps(value, ensure_ascii=False))


def _terms(request: Json) -> Iterator[tuple[str, str | None]]:
    yield "From", f"{' > '.join(request['agent_path'])}, for {request['requester']}"
    yield "Source", request["comes_from"]
    yield "Asked by", request.get("server") and f"the MCP server {request['server']}"
    yield "Asked for", " ".join(request.get("asked_for", "").split())
    yield "Agent's claim", " ".join(request.get("reason", "").split())
    yield "Tool's claim", " ".join((request.get("tool_description") or "").split())
    yield "Budget", request.get("budget", {}).get("description")
    for number, suggestion in enumerate(request.get("suggestions", []), 1):
        yield f"Suggestion #{number}", suggestion
    yield "Rules", ", ".join(request.get("rules", []))
    for demand in request.get("demands", []):
        when = ", before the edit" * demand["before_edit"]
        yield "Hook", f"{demand['hook']}{when}: {' '.join(demand['reason'].split())}"
    for requirement in request.get("requirements", []):
        yield "Needs", _needs(requirement)
    for vote in request.get("votes", []):
        yield "Vote", f"{vote['user']}: {vote['decision']}. {vote['note']}".rstrip()
    if editors := request.get("edited_by"):
        yield "Edited", f"by {', '.join(editors)}, from {_exactly(request['asked_arguments'])}"
    if sources := request.get("untrusted"):
        yield "Warning", f"The session had read untrusted content from {', '.join(sources)}."
    if request.get("by_caller"):
        yield "Warning", "The requester's own program runs this. Signoff cannot check what it does."
    yield "Warning", request.get("warning")
    yield "Warning", request.get("shortfall")
    yield "Call's key", request.get("idempotency_key")
    if request["status"] != "pending":
        yield "Settled", outcome_of(request)
    elif deadline := request["expires_at"]:
        yield "Expires", f"{datetime.fromisoformat(deadline).astimezone():%Y-%m-%d %H:%M %Z}"


def outcome_of(request: Json) -> str:
    by = f" by {request['settled_by']}" if request["settled_by"] else ""
    return f"{request['status'].capitalize()}{by}."


def _needs(requirement: Json) -> str:
    named = ", ".join(filter(None, [requirement["group"], *requirement["users"]]))
    but = ", other than the requester" if requirement["exclude_requester"] else ""
    who = named or "the requester or an admin"
    return f"{requirement['count']} from {who}{but} (has {requirement['approvals']})"
