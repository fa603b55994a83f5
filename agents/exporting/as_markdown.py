"""A transcript for people, in the order in which things happened."""

import json
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from functools import partial
from typing import Any

from agents.events.stored import EventData, read_events
from agents.exporting.quoting import as_written, inline, verbatim
from agents.models import EventType, Message, Outcome, Session

Data = Mapping[str, Any]
Blocks = Iterator[str]

EVENTS_PER_READ = 50


def write_markdown(session: Session) -> Iterator[str]:
    """Up to the event that was the latest when it began."""
    yield f"# {inline(session.title) or 'Untitled'}\n\n"
    owner, agent = inline(session.owner.username), inline(session.agent.name)
    yield f"A session of {owner} with the agent {agent}, begun {_time(session.created_at)}.\n"
    # By frame, the agents that led to it.
    paths = {str(session.id): agent}
    # By turn, the person who typed its command line.
    typists: dict[str | None, str] = {}
    rewound = set(map(str, session.turns.filter(rewound=True).values_list("id", flat=True)))
    for after in range(0, session.last_seq, EVENTS_PER_READ):
        blocks: list[str] = []
        for event in read_events(session.id, after, EVENTS_PER_READ, session.last_seq):
            if event["type"] == EventType.FRAME_STARTED:
                paths[event["data"]["id"]] = inline(" → ".join(event["data"]["agent_path"]))
            if event["type"] == EventType.TURN_STARTED and event["turn"] in rewound:
                blocks.append("**The next turn was later rewound.**")
            if event["type"] == EventType.TURN_STARTED and event["data"]["origin"] == "shell":
                typists[event["turn"]] = inline(event["data"]["actor"])
            acting = typists.get(event["turn"]) or paths.get(event["frame"] or "", agent)
            blocks += _blocks(event, acting)
        yield "".join(f"\n{block}\n" for block in blocks)


def _blocks(event: EventData, agent: str) -> Blocks:
    if write := _WRITERS.get(event["type"]):
        yield from write(event["data"], agent)


def _message(message: Data, agent: str) -> Blocks:
    at = _time(datetime.fromisoformat(message["created_at"]))
    if message["role"] == Message.Role.ASSISTANT:
        if message["kind"] == Message.Typed.SHELL:  # It only holds the call.
            return
        yield f"## {agent} · {at}"
        if message["reasoning"]:
            yield from ("Reasoning:", verbatim(message["reasoning"]))
        if message["search"]:
            yield from ("Searched the web:", _as_json(message["search"]))
        if message["text"]:
            yield as_written(message["text"])
        return
    sender = _SENDERS.get(message["role"]) or f"Prompt for {agent}"
    yield f"## {inline(message['author'] or '') or sender} · {at}"
    if message["text"]:
        yield verbatim(message["text"])
    yield from _attachments(message)


def _call(call: Data, agent: str) -> Blocks:
    yield from (f"**{agent} calls {_named(call)}**", _as_json(call["arguments"]))


def _result(call: Data, agent: str) -> Blocks:
    yield f"**Result of {_named(call)}: {call['status']}**"
    if call["result"]:
        yield verbatim(call["result"])
    yield from _attachments(call)


def _asked(approval: Data, agent: str) -> Blocks:
    rules = f", by the rules {inline(', '.join(approval['rules']))}" * bool(approval["rules"])
    yield f"**{_about(approval)} needs approval**{rules}."
    for demand in approval["demands"]:
        yield f"The hook {inline(demand['hook'])} demands it:"
        yield verbatim(demand["reason"])


def _vote(approval: Data, agent: str) -> Blocks:
    vote = approval["votes"][-1]
    at = _time(datetime.fromisoformat(vote["at"]))
    yield f"**{inline(vote['user'])} voted to {vote['decision']} {_about(approval)}**, {at}."
    if vote["note"]:
        yield verbatim(vote["note"])


def _edit(approval: Data, agent: str) -> Blocks:
    yield f"**{inline(approval['edited_by'][-1])} edited the arguments of {_about(approval)}**"
    yield _as_json(approval["arguments"])


def _resolved(approval: Data, agent: str) -> Blocks:
    yield f"**The request for {_about(approval)}: {approval['status']}**"


def _question(question: Data, agent: str) -> Blocks:
    yield from (f"**{agent} asks: {inline(question['title'])}**", verbatim(question["question"]))


def _answer(question: Data, agent: str) -> Blocks:
    yield from (f"**{inline(question['settled_by'])} answers**", verbatim(question["answer"]))


def _finding(unknown: Data, agent: str) -> Blocks:
    finding = (unknown["finding"] or "acknowledged").replace("_", " ")
    yield f"**{inline(unknown['settled_by'])} checked on {_about(unknown)}: {finding}**"
    if unknown["note"]:
        yield verbatim(unknown["note"])


def _top_up(top_up: Data, agent: str) -> Blocks:
    by = f" by {inline(top_up['settled_by'])}" if top_up["settled_by"] else ""
    yield f"**A top-up of the budget {inline(top_up['budget']['name'])}: {top_up['status']}{by}**"
    if top_up["note"]:
        yield verbatim(top_up["note"])


def _compaction(compaction: Data, agent: str) -> Blocks:
    if summary := compaction.get("summary"):
        yield from (f"**Earlier messages of {agent} were summarised**", verbatim(summary["text"]))


def _rewind(rewind: Data, agent: str) -> Blocks:
    by, count = inline(rewind["by"]), len(rewind["turns"])
    if count:
        yield f"**{by} rewound {count} turn{'s' * (count > 1)}.**"
    if rewind["restored"]:
        yield f"**{by} put back these files:** {inline(', '.join(rewind['restored']))}"


def _goal(what: str, goal: Data, agent: str) -> Blocks:
    by = f" by {inline(goal['by'])}" if goal["by"] else ""
    why = inline(goal["pause"]["message"]) if what == "paused" and not by else ""
    yield f"**The goal was {what}{by}.** {why}".rstrip()


def _notice(notice: Data, agent: str) -> Blocks:
    yield f"**Notice:** {inline(notice['message'])}"


def _ending(turn: Data, agent: str) -> Blocks:
    if turn["outcome"] != Outcome.COMPLETED:
        cause = inline(turn["error"]["message"]) if turn["error"] else ""
        yield f"**The turn ended: {turn['outcome'].replace('_', ' ')}.** {cause}".rstrip()


def _attachments(holder: Data) -> Blocks:
    if names := [inline(attachment["name"]) for attachment in holder["attachments"]]:
        yield f"Attached: {', '.join(names)}"


def _named(call: Data) -> str:
    """The end of its id tells it from other calls to the same tool."""
    return f"{inline(call['tool'])} ({call['id'][-6:]})"


def _about(request: Data) -> str:
    return _named({"tool": request["tool"], "id": request["call"]})


def _as_json(value: object) -> str:
    return verbatim(json.dumps(value, indent=2, ensure_ascii=False), "json")


def _time(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


_SENDERS: dict[str, str] = {
    Message.Role.TASK: "From a background task",
    Message.Role.NOTE: "From Signoff to the model",
}
_WRITERS: dict[str, Callable[[Data, str], Blocks]] = {
    EventType.MESSAGE_ADDED: _message,
    EventType.CALL_REQUESTED: _call,
    EventType.CALL_ENDED: _result,
    EventType.APPROVAL_REQUESTED: _asked,
    EventType.APPROVAL_VOTED: _vote,
    EventType.APPROVAL_EDITED: _edit,
    EventType.APPROVAL_RESOLVED: _resolved,
    EventType.QUESTION_ASKED: _question,
    EventType.QUESTION_ANSWERED: _answer,
    EventType.UNKNOWN_ACKNOWLEDGED: _finding,
    EventType.TOP_UP_RESOLVED: _top_up,
    EventType.COMPACTION_ENDED: _compaction,
    EventType.SESSION_REWOUND: _rewind,
    EventType.GOAL_SET: partial(_goal, "set"),
    EventType.GOAL_PAUSED: partial(_goal, "paused"),
    EventType.GOAL_RESUMED: partial(_goal, "resumed"),
    EventType.GOAL_ACHIEVED: partial(_goal, "achieved"),
    EventType.GOAL_CLEARED: partial(_goal, "cleared"),
    EventType.NOTICE: _notice,
    EventType.TURN_ENDED: _ending,
}
