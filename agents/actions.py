"""What people do to sessions. Each action has committed by the time it returns."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from typing import Any
from uuid import UUID

from django.conf import settings

from agents import sql
from agents.access import (
    agents_of,
    find,
    owns,
    require_may_act,
    require_own_work,
    require_owner,
    require_part,
    turns_of_others,
)
from agents.attachments.enclosing import enclose, put_to_use
from agents.attachments.models import Attachment
from agents.extras.declarations import Declaration, checked_context, checked_tools
from agents.extras.provenance import Provenance as Provenance
from agents.extras.provenance import checked_provenance
from agents.json_schemas import Schema
from agents.kernel import cancelling, faults, handover, mailbox, retrying, session_updates
from agents.kernel.change import Change, open_change
from agents.kernel.gate import gate
from agents.kernel.titling import title_endpoints
from agents.model_choice import checked_model
from agents.models import Call, EventType, Frame, Mail, Message, Runner, Session, Task, Turn
from agents.sending.keys import send_once
from agents.sending.models import Sending
from signoff.accounts.access import require_operator
from signoff.accounts.models import Member, User
from signoff.accounts.scopes import Scope
from signoff.audit.trail import record
from signoff.db.rows import Writes
from signoff.errors import Conflict, Forbidden, Invalid, TooLarge
from signoff.ids import parse_id
from signoff.text import clean_text, shorten

TITLE_CHARACTERS = 200
_DERIVED_TITLE_CHARACTERS = 60


@dataclass(frozen=True, slots=True)
class Accepted:
    message_id: UUID
    turn_id: UUID


def start_session(
    member: Member,
    agent_name: str,
    *,
    title: str = "",
    unattended: bool = False,
    profile: str = "",
    planning: bool = False,
    model: str = "",
    provenance: Provenance | None = None,
) -> Session:
    require_may_act(member)
    title = _checked_title(title)
    agent = agents_of(member).filter(name=clean_text(agent_name)).first()
    if agent is None:
        raise _no_such_agent(member, agent_name)
    session = Session(
        team_id=member.team_id,
        owner=member.user,
        agent=agent,
        title=title,
        model=checked_model(agent, model),
        unattended=unattended,
        profile=_checked_profile(member, profile),
        planning=planning,
        **asdict(checked_provenance(provenance or Provenance())),
    )
    ids = {"id": session.id, "session_id": session.id}
    writes = Writes()
    writes.insert(session)
    writes.insert(Runner(**ids))
    writes.insert(Frame(**ids, runner_id=session.id, agent=agent, agent_path=[agent.name]))
    with faults.atomic("start_session"):
        writes.flush()
        for name in ("model", "planning"):
            if chosen := getattr(session, name):
                type, facts = f"session.{name}_set", {name: chosen}
                record(member.team_id, type, facts, actor=member.user, subject=session.id)
    return session


def post_message(
    member: Member,
    session: Session,
    text: str,
    *,
    attachment_ids: Sequence[str] = (),
    steer: bool = True,
    output_schema: dict[str, Any] | None = None,
    context: str = "",
    tools: Sequence[Declaration] = (),
    key: str = "",
    kind: str = "",
) -> Accepted:
    """With ``steer``, the message joins the open turn if there is one. It never approves.

    One with a schema, context or tools gets a turn of its own, and they hold for that turn.
    Sent again under the same ``key``, it gets the same answer and is not stored again.
    The text is taken as it is, unless ``agents.commands`` has given it a ``kind``.
    """
    require_part(member, session)
    if output_schema is not None:
        _check_schema(output_schema)
    extras = mailbox.Extras(
        output_schema=output_schema,
        context=checked_context(context),
        caller_tools=checked_tools(tools) or None,
    )
    if session.agent.retired:
        detail = f"The agent {session.agent.name} was removed. Start a session with another."
        raise Conflict("agent_removed", detail)

    def send(sending: Sending) -> None:
        said, files = _compose(member, text, attachment_ids, kind)
        mail = Mail(actor=member.user, kind=kind, text=said)
        _deliver(member, session, mail, files, steer, extras, sending)

    sent = send_once(member, key, (session.id, text, list(attachment_ids), extras), send)
    assert sent.turn_id is not None
    return Accepted(sent.message_id, sent.turn_id)


def post_result(member: Member, call: Call, text: str, *, failed: bool = False) -> Call:
    """For a call that the caller has run. With ``failed``, the text is its error."""
    turn, text = call.turn, clean_text(text)
    if turn.actor_id != member.user_id:
        detail = f"Only {turn.actor.display_name}, whose turn it is, can post this call's result."
        raise Forbidden("not_yours", detail)
    if not call.by_caller:
        raise Conflict("not_run_by_caller", "Signoff runs this call itself.")
    if len(text.encode()) > (limit := settings.LIMITS.message_bytes):
        field = "error" if failed else "result"
        detail = f"{field}: It may be at most {limit:,} bytes. Post a shorter one."
        raise TooLarge("result_too_large", detail, field=field)
    with open_change(turn.session_id, "post_result") as change:
        require_part(member, change.session)
        call, change.via = sql.get(Call, call.id), member.via
        handover.take_result(change, call, text, failed=failed)
    return call


def withdraw_message(member: Member, session: Session, message_id: str | UUID) -> None:
    require_part(member, session)
    with open_change(session.id, "withdraw_message") as change:
        taken = Message.objects.filter(id=parse_id(message_id, "message"), frame=session.id)
        if taken.exists():
            raise Conflict("already_read", "The agent has already read this message.")
        mail = find(Mail.objects.filter(session=session.id, task=None), message_id, "message")
        if mail.actor_id != member.user_id and not owns(member, session):
            detail = f"Only {mail.actor.display_name} or the session's owner can withdraw this."
            raise Forbidden("not_yours", detail)
        mailbox.withdraw_mail(change, mail)


def cancel_turn(member: Member, turn: Turn) -> None:
    """Cancelling twice, or too late, does no harm."""
    require_own_work(member, turn)
    _cancel_turn(turn)


def cancel_as_operator(operator: User, turn: Turn) -> None:
    require_operator(operator)
    _cancel_turn(turn)
    content = {"username": turn.actor.username, "session": turn.session_id}
    record(
        turn.session.team_id, "turn.cancelled_by_operator", content, actor=operator, subject=turn.id
    )


def _cancel_turn(turn: Turn) -> None:
    with open_change(turn.session_id, "cancel_turn") as change:
        cancelling.cancel_turn(change, Turn.objects.get(id=turn.id))


def retry_turn(member: Member, turn: Turn) -> Turn:
    """A new turn goes on with the work of the session's last one, which did not finish it."""
    require_part(member, turn.session)
    if turn.actor_id != member.user_id:
        detail = f"Only {turn.actor.display_name}, whose turn it was, can retry it."
        raise Forbidden("not_yours", detail)
    with open_change(turn.session_id, "retry_turn") as change:
        require_part(member, turn.session)  # Again under the lock, as for a message.
        return retrying.retry_turn(change, Turn.objects.get(id=turn.id))


def cancel_task(member: Member, task: Task) -> None:
    require_own_work(member, task.turn)
    with open_change(task.session_id, "cancel_task") as change:
        cancelling.cancel_task(change, Task.objects.get(id=task.id))


def request_compaction(member: Member, session: Session) -> None:
    """It starts at the root frame's next round, or at once if the frame is not working."""
    require_part(member, session)
    with open_change(session.id, "request_compaction") as change:
        root = mailbox.root_frame(change)
        if root.turn and root.turn.actor_id != member.user_id:
            name = root.turn.actor.display_name
            detail = f"{name} had the latest turn, and would pay for this. Send a message first."
            raise Forbidden("not_yours", detail)
        if root.turn_id and not root.compacting:
            change.update(root, compaction_requested=True)
            change.wake(root.runner_id)


def set_profile(member: Member, session: Session, profile: str) -> None:
    """It holds for every call that has not started. An empty name lifts it."""
    require_part(member, session)
    profile = _checked_profile(member, profile)
    with open_change(session.id, "set_profile") as change:
        # Any profile is stricter than none, but of two neither need be the stricter.
        if change.session.profile not in ("", profile) and not owns(member, session):
            detail = f"Only {session.owner.display_name} can lift or replace the session's profile."
            raise Forbidden("not_owner", detail, field="profile")
        if change.session.profile not in ("", profile):
            member.require_scope(Scope.DECIDE)
        session_updates.set_profile(change, profile, member.user.username)


def rename_session(member: Member, session: Session, title: str) -> None:
    require_owner(member, session)
    if not (title := _checked_title(title)):
        raise Invalid("invalid_field", "title: The title is empty.", field="title")
    with open_change(session.id, "update_session") as change:
        session_updates.set_title(change, title, member.user.username)


def switch_model(member: Member, session: Session, name: str) -> None:
    """It holds for the root frame from its next round. An empty name is the agent's own model."""
    require_part(member, session)
    name = checked_model(session.agent, name)
    with open_change(session.id, "update_session") as change:
        require_part(member, session)  # Again under the lock, as for a message.
        if name != change.session.model and (turn := turns_of_others(member, session).first()):
            payer = turn.actor.display_name
            detail = f"{payer} has a turn under way, and pays for it. Switch when it has ended."
            raise Forbidden("not_yours", detail, field="model")
        if session_updates.set_model(change, name, member.user.username):
            own = session.agent.model.name if session.agent.model else "the agent's own"
            message = f"{member.user.username} switched the model to {name or own}."
            notice = {"code": "model_switched", "message": message, "user": member.user.username}
            change.report(EventType.NOTICE, mailbox.root_frame(change), notice)


def _compose(
    member: Member, text: str, ids: Sequence[str], kind: str
) -> tuple[str, list[Attachment]]:
    text = clean_text(text)
    check_text(text, may_be_empty=bool(ids))
    return (text, []) if kind == Message.Typed.SHELL else enclose(member, text, ids)


def _deliver(
    member: Member,
    session: Session,
    mail: Mail,
    files: list[Attachment],
    steer: bool,
    extras: mailbox.Extras,
    sending: Sending,
) -> None:
    with open_change(session.id, "post_message") as change:
        require_part(member, session)  # Again under the lock, which removing a share holds too.
        mail.session, mail.created_at = change.session, change.now
        mail.attachments = put_to_use(files)
        turn = mailbox.deliver_message(change, mail, steer=steer, **extras)
        change.update(change.session, last_message_at=change.now)
        if not change.session.title:
            derive_title(change, mail, files)
        sending.session, sending.message_id, sending.turn_id = session, mail.id, turn.id
        if sending.key:
            sending.save()


def derive_title(change: Change, mail: Mail, files: Sequence[Attachment] = ()) -> None:
    words = " ".join(mail.text[:1000].split()) or ", ".join(file.name for file in files)
    titler = title_endpoints(change.session.team_id, change.locked.team_revision)
    title = shorten(words, _DERIVED_TITLE_CHARACTERS)
    change.update(
        change.session, title=title, wants_title=bool(titler) and mail.kind != Message.Typed.SHELL
    )


def _checked_title(title: str) -> str:
    title = " ".join(clean_text(title).split())
    if len(title) > TITLE_CHARACTERS:
        detail = f"title: A title has at most {TITLE_CHARACTERS} characters."
        raise Invalid("invalid_field", detail, field="title")
    return title


def _no_such_agent(member: Member, name: str) -> Invalid:
    names = list(agents_of(member).values_list("name", flat=True))
    if close := get_close_matches(name[:100], names, n=1):
        advice = f"Did you mean {close[0]}?"
    else:
        advice = f"The agents are: {', '.join(names[:20])}." if names else "The team has none yet."
    detail = f"agent: There is no agent named {shorten(clean_text(name), 80)!r}. {advice}"
    return Invalid("unknown_agent", detail, field="agent")


def _checked_profile(member: Member, name: str) -> str:
    if name and name not in (known := gate().profiles(member.team_id)):
        shown = shorten(clean_text(name), 80)
        detail = f"profile: There is no profile named {shown!r}. Use one of: {', '.join(known)}."
        raise Invalid("unknown_profile", detail, field="profile")
    return name


def check_text(text: str, *, may_be_empty: bool) -> None:
    limit = settings.LIMITS.message_bytes
    if len(text.encode()) > limit:
        detail = f"text: A message may be at most {limit:,} bytes."
        raise TooLarge("message_too_large", detail, field="text")
    if not (may_be_empty or text.strip()):
        raise Invalid("invalid_field", "text: The message is empty.", field="text")


def _check_schema(source: dict[str, Any]) -> None:
    try:
        Schema(source)
    except ValueError as error:
        detail = f"output_schema: This is not a valid JSON Schema. {error}"
        raise Invalid("invalid_schema", detail, field="output_schema") from None
