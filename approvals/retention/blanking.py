"""What takes the place of a person's words and name.

A field has one name in its row and in the events about it, so one table serves both, and a
session's events still add up to its snapshot. Every value keeps its type, for those who read it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from agents.goals.texts import PAUSES
from agents.models import EventType

GONE = "[deleted]"
REJECTED = "Not run: this call was rejected."
NOTICE = "This notice named someone whose data has been deleted."
# The fields in which events name a person.
_NAMING = frozenset({"actor", "author", "by", "edited_by", "requester", "settled_by", "user"})


def _words(text: Any) -> Any:
    return GONE if text else text


def _emptied(value: Any) -> Any:
    return None if value is None else type(value)()


def _nothing(_: Any) -> None:
    return None


def _arguments(arguments: Mapping[str, Any] | None) -> dict[str, Any] | None:
    """Pages look some of them up by name, so the names stay."""
    if arguments is None:
        return None
    return {k: (_words if isinstance(v, str) else _emptied)(v) for k, v in arguments.items()}


def _question(question: Any) -> Any:
    if isinstance(question, dict):
        return {**(_arguments(question) or {}), "form": None}
    return _words(question)


def _with_message(value: dict[str, Any] | None) -> dict[str, Any] | None:
    return value and value | {"message": GONE}


def _reasons(said: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [each | {"reason": _words(each["reason"])} for each in said]


def _ruling(ruling: dict[str, Any] | None) -> dict[str, Any] | None:
    """Its findings quote paths and commands, and a hook may quote anything."""
    return ruling and {k: v for k, v in ruling.items() if k not in ("findings", "gap", "hooks")}


def _budget(budget: dict[str, Any] | None) -> dict[str, Any] | None:
    return budget and budget | {"account": GONE, "description": GONE}


BLANKS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("text", "title", "output", "result", "context", "key", "server"), _words),
    **dict.fromkeys(("asked_for", "reason", "preview", "response", "answer", "note"), _words),
    "tool_description": _words,
    **dict.fromkeys(("attachments", "todos", "suggestions", "offers", "allow_again"), _emptied),
    **dict.fromkeys(("layout", "form", "caller_tools", "advice"), _nothing),
    **dict.fromkeys(("output_schema", "structured_output"), _nothing),
    **dict.fromkeys(("arguments", "asked_arguments"), _arguments),
    **dict.fromkeys(("error", "hold"), _with_message),
    "question": _question,
    "ruling": _ruling,
    "demands": _reasons,
    "budget": _budget,
    "value": _emptied,
}


@dataclass(frozen=True)
class Person:
    username: str
    stand_in: str

    def renamed(self, name: Any) -> Any:
        if isinstance(name, list):
            return list(map(self.renamed, name))
        return self.stand_in if name == self.username else name


def blank_event(type: str, data: dict[str, Any], person: Person, *, theirs: bool) -> dict[str, Any]:
    """``theirs`` if it is part of one of their turns. In any other, only their own say goes."""
    data = dict(data)
    if type == EventType.NOTICE:
        if data.get("user") == person.username:
            data["message"] = NOTICE
        elif theirs:
            data |= dict.fromkeys(data.keys() & {"message", "result"}, GONE)
    elif type == EventType.SESSION_REWOUND:
        if data["by"] == person.username:
            data["restored"] = [GONE] * len(data["restored"])
    elif type.startswith("compaction."):
        if "summary" in data:
            data["summary"] = data["summary"] | {"text": GONE}
    elif type.startswith("goal."):
        if data.get("actor") == person.username:
            data |= blank_goal(data["findings"])
            data["pause"] = data["pause"] and data["pause"] | {
                "message": PAUSES[data["pause"]["code"]]
            }
    elif theirs:
        data |= {name: BLANKS[name](data[name]) for name in data.keys() & BLANKS}
        if type == EventType.MODEL_RETRYING:
            data["message"] = GONE
    if "note" in data and data.get("settled_by") == person.username:
        data["note"] = _words(data["note"])
    if "votes" in data:
        data["votes"] = [_blank_vote(vote, person) for vote in data["votes"]]
    return data | {name: person.renamed(data[name]) for name in data.keys() & _NAMING}


def blank_goal(findings: str) -> dict[str, Any]:
    return {"objective": GONE, "findings": _words(findings), "gaps": []}


def _blank_vote(vote: dict[str, Any], person: Person) -> dict[str, Any]:
    if vote["user"] != person.username:
        return vote
    return vote | {"user": person.stand_in, "note": _words(vote["note"])}
