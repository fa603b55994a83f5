"""Forking a session. The origin is locked twice for a moment, and is not changed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils.module_loading import import_string

from agents import sql
from agents.access import access_session, require_agent, require_may_act
from agents.actions import TITLE_CHARACTERS
from agents.forking.choosing import Choice, choose
from agents.forking.copying import Copies
from agents.forking.prompting import doubts_for, note_for
from agents.forking.retelling import retell
from agents.kernel.change import open_change
from agents.models import Event, EventType, Frame, Runner, Session
from agents.shapes import show_id
from signoff.accounts.models import Member
from signoff.audit import trail
from signoff.audit.summaries import Wording
from signoff.db.rows import Writes
from signoff.errors import Conflict
from signoff.text import shorten

# The code of the notice that ends the copied part. Its `user` is whoever chose the title.
FORKED = "forked"
# As they are now, wherever the fork starts, so that it is no way out of what binds the origin.
INHERITED = ("model", "profile", "planning", "untrusted")

WORDINGS = {"session.forked": Wording("{who} forked a session of {owner}")}
_MARK = " (fork)"


@dataclass(frozen=True, slots=True)
class Draft:
    """A fork whose rows are not stored yet."""

    choice: Choice
    fork: Session
    writes: Writes


def fork_session(
    member: Member,
    origin: Session,
    *,
    before_turn: str | None = None,
    after_turn: str | None = None,
    source: Session.Source = Session.Source.WEB,
) -> Session:
    """Whoever may read a session may fork it, and owns the fork."""
    return store_fork(member, origin, draft_fork(member, origin, source, before_turn, after_turn))


def draft_fork(
    member: Member,
    origin: Session,
    source: Session.Source,
    before_turn: str | None = None,
    after_turn: str | None = None,
) -> Draft:
    """Call it outside a transaction, which would keep the origin locked while it is copied."""
    require_may_act(member)
    require_agent(origin)
    with transaction.atomic():
        choice = choose(_lock(member, origin), before_turn, after_turn)
    fork = Session(team_id=member.team_id, owner=member.user, agent=origin.agent, source=source)
    return Draft(choice, fork, _write_out(choice, fork))


def store_fork(member: Member, origin: Session, draft: Draft) -> Session:
    choice, fork = draft.choice, draft.fork
    with transaction.atomic():
        draft.writes.flush()
        origin = _lock(member, origin)
        if not choice.still_holds():
            raise Conflict("origin_changed", "The session was rewound meanwhile. Try again.")
        _open(member, origin, choice, fork)
    fork.refresh_from_db()
    return fork


def _lock(member: Member, origin: Session) -> Session:
    locked = sql.lock_session(origin.id, None, skip_locked=False).session
    access_session(member, origin.id)
    for guard in _plugged("FORK_GUARDS"):
        guard(locked)
    return locked


def _write_out(choice: Choice, fork: Session) -> Writes:
    copies = Copies(choice, fork.id)
    events = retell(choice, copies, fork.id)
    notes = {d["key"]: d["value"] for d in _data_of(events, EventType.SCRATCHPAD_UPDATED)}
    todos = _data_of(events, EventType.TODOS_UPDATED)
    fork.title = _title(choice.origin.title) if choice.turns else ""
    fork.scratchpad = {key: value for key, value in notes.items() if value}
    fork.plan = next(reversed(_data_of(events, EventType.PLAN_UPDATED)), None)
    fork.last_seq = len(events)
    fork.fork = {
        "session": str(choice.origin.id),
        "before_turn": show_id(choice.before_turn),
        "note": note_for(choice, fork.owner_id),
        "doubts": doubts_for(choice),
    }
    ids = {"id": fork.id, "session_id": fork.id}
    root = Frame(
        **ids,
        runner_id=fork.id,
        agent=fork.agent,
        agent_path=[fork.agent.name],
        turn_id=copies.id_of(next(reversed(choice.turns), None)),
        todos=todos[-1]["todos"] if todos else [],
        loaded_tools=choice.loaded_tools,
        summary_id=copies.id_of(choice.summary_id),
        trimmed_before=copies.position_of(choice.trimmed_before),
    )
    writes = Writes()
    for row in (fork, Runner(**ids), root, *copies.rows, *events):
        writes.insert(row)
    return writes


def _open(member: Member, origin: Session, choice: Choice, fork: Session) -> None:
    with open_change(fork.id, "start_session") as change:
        change.update(change.session, **{name: getattr(origin, name) for name in INHERITED})
        notice = {"code": FORKED, "message": "Forked from another session."}
        change.emit(EventType.NOTICE, notice | {"user": _titled_by(origin)})
        for listener in _plugged("FORK_LISTENERS"):
            listener(change, origin, choice.seq)
        facts = {
            "forked_from": str(origin.id),
            "owner": origin.owner.username,
            "before_turn": show_id(choice.before_turn),
            "turns": len(choice.turns),
            "profile": origin.profile or None,
            "untrusted": origin.untrusted,
        }
        entry = trail.statements(
            fork.team_id, "session.forked", facts, actor=member.user, subject=fork.id, at=change.now
        )
        change.at_commit(*entry)


def _title(original: str) -> str:
    stem = shorten(original.removesuffix(_MARK), TITLE_CHARACTERS - len(_MARK))
    return stem and stem + _MARK


def _titled_by(session: Session) -> str:
    updates = session.events.filter(type=EventType.SESSION_UPDATED).values_list("data", flat=True)
    if not session.fork or any(data["changed"] == "title" for data in updates):
        return session.owner.username
    notices = session.events.filter(type=EventType.NOTICE).values_list("data", flat=True)
    return next(str(data["user"]) for data in notices if data["code"] == FORKED)


def _data_of(events: list[Event], type: EventType) -> list[Any]:
    return [event.data for event in events if event.type == type]


@cache
def _plugged(setting: str) -> list[Callable[..., None]]:
    """A guard gets the locked origin, before the copying and after it, and may refuse.

    A listener gets the fork's first ``Change``, the locked origin, and the seq at which they part.
    """
    return [import_string(name) for name in getattr(settings, setting)]
