"""The event listener that writes calls and requests to the audit trail.

Admins and auditors read the trail, though not the session. So an entry holds only the fields that
are listed here, and never a message, a question, an answer or a result. Where it can, it names a
person only as its actor, so that erasing their entries erases their name.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from uuid import UUID

from agents.kernel import late_results
from agents.kernel.builtins.questions import ask_user
from agents.kernel.change import Change
from agents.models import Call, EventType, Frame, Turn
from approvals.gate.noting import was_asked_about
from approvals.models import Vote
from signoff.accounts.models import User
from signoff.audit import chain, trail
from signoff.audit.models import Entry
from signoff.db.rows import fetch

Data = Mapping[str, Any]

_RULING = ("effect", "basis", "rules", "hooks", "approval", "grant", "profile", "untrusted")
_ORIGIN = ("session", "turn", "agent_path", "source", "label", "origin")
_TERMS = ("tool", "arguments", "digest", "rules", "requirements", "expires_at")
# For each event about a request: the field that names its actor, and the fields that are kept.
_REQUESTS: dict[str, tuple[str, tuple[str, ...]]] = {
    EventType.APPROVAL_REQUESTED: ("requester", (*_ORIGIN, *_TERMS, "untrusted", "after_unknown")),
    EventType.APPROVAL_VOTED: ("voter", ("tool", "decision", "digest", "note")),
    EventType.APPROVAL_EDITED: ("editor", _TERMS),
    EventType.APPROVAL_ESCALATED: ("", ("tool", "requirements")),
    EventType.APPROVAL_RESOLVED: ("settled_by", ("tool", "status", "digest")),
    EventType.QUESTION_ASKED: ("requester", _ORIGIN),
    EventType.QUESTION_ANSWERED: ("settled_by", ()),
    EventType.QUESTION_CLOSED: ("", ("status",)),
    EventType.UNKNOWN_REPORTED: ("requester", (*_ORIGIN, "tool", "arguments", "idempotency_key")),
    EventType.UNKNOWN_ACKNOWLEDGED: ("settled_by", ("tool", "finding", "note")),
    EventType.TOP_UP_REQUESTED: ("requester", (*_ORIGIN, "budget")),
    EventType.TOP_UP_RESOLVED: ("settled_by", ("status", "budget", "note")),
}
_DECISIONS = (
    EventType.APPROVAL_VOTED,
    EventType.APPROVAL_EDITED,
    EventType.UNKNOWN_ACKNOWLEDGED,
    EventType.TOP_UP_RESOLVED,
)
# Entries that are named after no event.
LATE_RESULT = "call.answered_late"
VOTE_WITHDRAWN = "approval.vote_withdrawn"


class _Entry(NamedTuple):
    type: str
    content: Data
    actor: User | None
    subject: UUID


def record_events(change: Change) -> None:
    for event, shown in zip(change.events, change.shown, strict=True):
        describe = _DESCRIBERS.get(event.type)
        subject = event.subject_id or change.session.id
        if describe and (entry := describe(change, str(event.type), subject, shown["data"])):
            statements = trail.statements(
                change.session.team_id,
                entry.type,
                entry.content,
                actor=entry.actor,
                subject=entry.subject,
                at=change.now,
            )
            change.at_commit(*statements)


def record_withdrawal(change: Change, vote: Vote) -> None:
    """It points at the vote's own entry, and so names nobody."""
    team_id, call = change.session.team_id, vote.request.subject
    subject = call.carries_on or call.id
    own = Entry.objects.filter(team_id=team_id, subject=subject, actor_id=vote.user_id)
    cast = own.filter(type=EventType.APPROVAL_VOTED).values_list("seq", flat=True)
    content = {"request": vote.request_id, "tool": call.tool, "entry": max(cast, default=None)}
    change.at_commit(
        *trail.statements(team_id, VOTE_WITHDRAWN, content, subject=subject, at=change.now)
    )


def _of_call(change: Change, type: str, call_id: UUID, data: Data) -> _Entry | None:
    """On the path of an allowed call, all that this reads is in memory."""
    call = change.get(Call, call_id)
    if not (call.changes or was_asked_about(call)):
        return None
    content: dict[str, Any] = {"tool": call.tool}
    if type == EventType.CALL_ENDED:
        content |= {"status": call.status, "result_digest": chain.hash_text(call.result)}
    if type == EventType.CALL_STARTED or (type == EventType.CALL_ENDED and not call.started_at):
        content |= _action(change, call)
    requester = change.get(User, change.get(Turn, call.turn_id).actor_id)
    # A command that goes on as a task is one action, with one receipt.
    return _Entry(type, _discreet(content), requester, call.carries_on or call_id)


def _of_notice(change: Change, type: str, call_id: UUID, data: Data) -> _Entry | None:
    if data["code"] != late_results.CODE:
        return None
    if (entry := _of_call(change, LATE_RESULT, call_id, data)) is None:
        return None
    came = {"status": data["status"], "result_digest": chain.hash_text(data["result"])}
    return entry._replace(content=_discreet({**entry.content, **came}))


def _discreet(content: dict[str, Any]) -> dict[str, Any]:
    """A rule may ask about ``ask_user`` too. A short answer could be guessed from its digest."""
    if content.get("tool") != ask_user.name:
        return content
    kept = {k: value for k, value in content.items() if k not in ("arguments", "result_digest")}
    if "hooks" in kept:  # A reason may quote the question.
        kept["hooks"] = [opinion | {"reason": ""} for opinion in kept["hooks"]]
    return kept


def _action(change: Change, call: Call) -> dict[str, Any]:
    action = {
        "session": change.session.id,
        "turn": call.turn_id,
        "agent_path": change.get(Frame, call.frame_id).agent_path,
        "source": change.session.source,
        "label": change.session.label or None,
        "origin": change.get(Turn, call.turn_id).origin,
        "arguments": call.arguments,
        **{name: call.ruling[name] for name in _RULING if name in (call.ruling or ())},
    }
    return action | {"retry_of": call.retry_of} if call.retry_of else action


def _of_request(change: Change, type: str, request_id: UUID, data: Data) -> _Entry:
    """The subject is the request's call, so that one look-up finds all of a receipt."""
    facts = dict(data)
    if type == EventType.APPROVAL_VOTED:
        # Not the last of the votes: they are in order of id, which comes from a server's clock.
        voter = next(row.user.username for row in change.inserted if isinstance(row, Vote))
        facts |= next(vote for vote in data["votes"] if vote["user"] == voter) | {"voter": voter}
    elif type == EventType.APPROVAL_EDITED:
        facts["editor"] = data["edited_by"][-1]
    actor_field, kept = _REQUESTS[type]
    content = {"request": request_id, **{name: facts[name] for name in kept}}
    if type in _DECISIONS and change.via:
        content["via"] = change.via
    call = change.get(Call, UUID(data["call"])) if data["call"] else None
    if call and type == EventType.APPROVAL_REQUESTED and "hooks" in (call.ruling or ()):
        content["hooks"] = call.ruling["hooks"]
    subject = call.carries_on or call.id if call else request_id
    return _Entry(type, _discreet(content), _named(facts.get(actor_field)), subject)


def _of_session(change: Change, type: str, session_id: UUID, data: Data) -> _Entry | None:
    """A title is private, and untrusted content shows in each later call's entry."""
    if (changed := data["changed"]) not in ("profile", "model", "planning"):
        return None
    content = {changed: data[changed]} | ({} if data["by"] else {"automatic": True})
    return _Entry(f"session.{changed}_set", content, _named(data["by"]), session_id)


def _named(username: str | None) -> User | None:
    return fetch(User, "WHERE username = %s", username)[0] if username else None


_DESCRIBERS: dict[str, Callable[[Change, str, UUID, Data], _Entry | None]] = {
    EventType.CALL_STARTED: _of_call,
    EventType.CALL_RETRYING: _of_call,
    EventType.CALL_ENDED: _of_call,
    EventType.NOTICE: _of_notice,
    EventType.SESSION_UPDATED: _of_session,
    **dict.fromkeys(_REQUESTS, _of_request),
}
