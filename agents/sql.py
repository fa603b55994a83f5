"""The queries that every turn makes, as SQL. ``signoff.db.rows`` says why. The rest use the ORM."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

from django.db import connection
from django.db.models import Model, Q
from django.utils import timezone

from agents.models import Call, Event, Frame, Mail, Message, Runner, Session, Turn
from signoff.db.rows import Statement, build, columns, fetch, run
from signoff.errors import NotFound
from signoff.text import clean_text, dump_json

Row = TypeVar("Row", bound=Model)
# Positions from the first up to the second, which is left out.
Span = tuple[int, int]


class Locked(NamedTuple):
    session: Session
    # By the database's clock, so that the clocks of a cluster's machines need not agree.
    now: datetime
    team_revision: int
    # The runner's lease number and wake counter, if a runner was asked for.
    lease: int | None
    wakes: int | None


class SessionGone(NotFound, Session.DoesNotExist):
    """It was deleted after the caller had found it."""

    def __init__(self) -> None:
        super().__init__("session")


def lock_session(session_id: UUID, runner_id: UUID | None, *, skip_locked: bool) -> Locked:
    rows = run(*_locking(connection.vendor, session_id, runner_id, skip_locked))
    if not rows:
        raise SessionGone
    *row, now, revision, lease, wakes = rows[0]
    return Locked(build(Session, [row])[0], now or timezone.now(), revision, lease, wakes)


def _locking(
    vendor: str, session_id: UUID, runner_id: UUID | None, skip_locked: bool
) -> list[Statement]:
    read = (
        f"SELECT {columns(Session)}, {'NULL' if vendor == 'sqlite' else 'clock_timestamp()'},"
        " (SELECT revision FROM accounts_team WHERE id = team_id),"
        " (SELECT lease FROM agents_runner WHERE id = %s),"
        " (SELECT wakes FROM agents_runner WHERE id = %s)"
        " FROM agents_session WHERE id = %s AND NOT deleted"
    )
    values = [runner_id, runner_id, session_id]
    if vendor == "sqlite":
        return [(read, values)]
    lock = f"FOR NO KEY UPDATE {'SKIP LOCKED' * skip_locked}"
    # The read is a statement of its own, so that it sees a takeover that held the lock before us.
    take = (f"SELECT FROM agents_session WHERE id = %s {lock}", [session_id])
    return [take, (f"{read} {lock}" if skip_locked else read, values)]


def find(model: type[Row], row_id: UUID | None) -> Row | None:
    return next(iter(fetch(model, "WHERE id = %s", row_id)), None)


def get(model: type[Row], row_id: UUID) -> Row:
    (row,) = fetch(model, "WHERE id = %s", row_id)
    return row


def lock_runner(runner_id: UUID) -> Runner:
    """The heartbeat writes to a runner without its session's lock."""
    lock = "FOR NO KEY UPDATE" if connection.vendor == "postgresql" else ""
    return fetch(Runner, f"WHERE id = %s {lock}", runner_id)[0]


def open_turn(session_id: UUID) -> Turn | None:
    clauses = "WHERE session_id = %s AND status IN ('running', 'waiting')"
    return next(iter(fetch(Turn, clauses, session_id)), None)


def next_queued_turn(session_id: UUID) -> Turn | None:
    turns = fetch(Turn, "WHERE session_id = %s AND status = 'queued'", session_id)
    return min(turns, key=lambda turn: (turn.created_at, turn.id), default=None)


def unread_mail(turn: Turn) -> list[Mail]:
    """The turn's own, and its actor's results that belong to no turn."""
    clauses = "WHERE session_id = %s AND (turn_id = %s OR turn_id IS NULL AND actor_id = %s)"
    return fetch(Mail, f"{clauses} ORDER BY id", turn.session_id, turn.id, turn.actor_id)


def unended_frames(runner_id: UUID) -> list[Frame]:
    clauses = "WHERE runner_id = %s AND status IN ('running', 'idle') AND turn_id IS NOT NULL"
    return fetch(Frame, f"{clauses} ORDER BY depth, id", runner_id)


def next_position(frame_id: UUID) -> int:
    sql = "SELECT COALESCE(MAX(position), -1) + 1 FROM agents_message WHERE frame_id = %s"
    position: int = run((sql, [frame_id]))[0][0]
    return position


def history(frame_id: UUID, spans: Sequence[Span]) -> tuple[list[Message], list[Call]]:
    """The messages in these stretches of positions that were not rewound, with their calls."""
    one = "SELECT id FROM agents_message WHERE frame_id = %s AND position >= %s AND position < %s"
    # A union, since with OR the database would read the frame's whole index.
    ids = " UNION ALL ".join([f"{one} AND NOT rewound"] * len(spans))
    values = [value for span in spans for value in (frame_id, *span)]
    messages = fetch(Message, f"WHERE id IN ({ids}) ORDER BY position", *values)
    if all(message.role != Message.Role.ASSISTANT for message in messages):
        return messages, []
    return messages, fetch(Call, f'WHERE message_id IN ({ids}) ORDER BY "index"', *values)


def open_calls(turn_id: UUID) -> list[Call]:
    return fetch(Call, "WHERE turn_id = %s AND ended_at IS NULL ORDER BY id", turn_id)


def unknown_calls(turn: Turn) -> list[Call]:
    """A retry inherits the calls in doubt of the turns before it, as does a turn after a rewind."""
    if turn.continues is None and turn.doubts is None:
        clauses = "WHERE turn_id = %s AND status = 'unknown' ORDER BY ended_at, id"
        return fetch(Call, clauses, turn.id)
    first = turn.continues or turn.id
    work = Turn.objects.filter(Q(id=first) | Q(continues=first), session=turn.session_id)
    calls = {*Call.objects.filter(Call.IN_DOUBT, turn__in=work)}
    calls.update(Call.objects.filter(id__in=turn.doubts or ()))
    return sorted(calls, key=lambda call: (call.ended_at, call.id))


def events(session_id: UUID, after: int, up_to: int) -> list[Event]:
    clauses = "WHERE session_id = %s AND seq > %s AND seq <= %s ORDER BY seq"
    return fetch(Event, clauses, session_id, after, up_to)


def last_seqs(session_ids: Sequence[str]) -> dict[str, int]:
    """By ids in hex. There are as many as a process has sockets, so none is made a ``UUID``."""
    sql = "SELECT REPLACE(CAST(id AS TEXT), '-', ''), last_seq FROM agents_session"
    sql += " WHERE NOT deleted AND id "
    if connection.vendor == "postgresql":
        return dict(run((f"{sql}= ANY(%s::uuid[])", [f"{{{','.join(session_ids)}}}"])))
    return dict(run((f"{sql}IN (SELECT value FROM json_each(%s))", [dump_json(session_ids)])))


def by_id(model: type[Row], ids: Collection[UUID]) -> dict[UUID, Row]:
    rows = fetch(model, f"WHERE id IN ({_marks(ids)})", *ids) if ids else []
    return {row.pk: row for row in rows}


def drafting_frames(session_id: UUID) -> list[Frame]:
    return fetch(Frame, "WHERE session_id = %s AND draft IS NOT NULL", session_id)


def printing_calls(session_id: UUID) -> list[Call]:
    turns = "SELECT turn_id FROM agents_frame WHERE session_id = %s AND status = 'running'"
    return fetch(Call, f"WHERE output IS NOT NULL AND turn_id IN ({turns})", session_id)


class DraftToSave(NamedTuple):
    frame_id: UUID
    lease: int
    draft: dict[str, Any]


def save_drafts(drafts: Sequence[DraftToSave]) -> None:
    """Each only replaces the draft with the same ``since``, so a late save brings none back.

    No event is written and no session is locked. A frame that is locked is left out.
    """
    lock = "FOR NO KEY UPDATE SKIP LOCKED" if connection.vendor == "postgresql" else ""
    sql = (
        "UPDATE agents_frame SET draft = %s WHERE id ="
        f" (SELECT id FROM agents_frame WHERE id = %s AND draft LIKE %s {lock})"
        " AND EXISTS (SELECT 1 FROM agents_runner r WHERE r.id = runner_id AND r.lease = %s)"
    )
    statements = []
    for frame_id, lease, draft in drafts:
        same_attempt = f'{{"since":{draft["since"]},%'
        statements.append((sql, [clean_text(dump_json(draft)), frame_id, same_attempt, lease]))
    run(*statements)


class Used(NamedTuple):
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    cost: Any
    unreported: int
    unpriced: int


def usage(turn_ids: Collection[UUID]) -> tuple[dict[UUID, Used], set[UUID]]:
    """The sums over each turn's model calls, and the turns that have a task running."""
    marks, ids = _marks(turn_ids), list(turn_ids)
    sql = (
        "SELECT turn_id, COALESCE(SUM(input_tokens), 0), COALESCE(SUM(output_tokens), 0),"
        " COALESCE(SUM(cached_tokens), 0), SUM(cost), COUNT(*) - COUNT(input_tokens),"
        # A tool's request, such as for an image, is paid for even where no tokens are counted.
        " COUNT(*) FILTER (WHERE cost IS NULL AND (input_tokens IS NOT NULL OR purpose = 'tool'))"
        f" FROM agents_modelcall WHERE billable AND turn_id IN ({marks}) GROUP BY turn_id"
    )
    running = f"SELECT turn_id FROM agents_task WHERE status = 'running' AND turn_id IN ({marks})"
    sums, with_tasks = run((sql, ids)), run((running, ids))
    used = {UUID(str(turn_id)): Used(*figures) for turn_id, *figures in sums}
    return used, {UUID(str(turn_id)) for (turn_id,) in with_tasks}


def _marks(values: Collection[Any]) -> str:
    return ", ".join(["%s"] * len(values))
