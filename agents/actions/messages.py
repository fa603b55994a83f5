"""Sending a message, and taking it back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.conf import settings

from agents.access import find, owns, require_agent, require_part
from agents.attachments.enclosing import enclose, put_to_use
from agents.attachments.models import Attachment
from agents.extras.declarations import Declaration, checked_context, checked_tools
from agents.json_schemas import Schema
from agents.kernel import mailbox
from agents.kernel.change import Change, open_change
from agents.kernel.titling import title_endpoints
from agents.models import Mail, Message, Session
from agents.sending.keys import send_once
from agents.sending.models import Sending
from signoff.accounts.models import Member
from signoff.errors import Conflict, Forbidden, Invalid, TooLarge
from signoff.ids import parse_id
from signoff.text import clean_text, shorten

_DERIVED_TITLE_CHARACTERS = 60


@dataclass(frozen=True, slots=True)
class Accepted:
    message_id: UUID
    turn_id: UUID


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
    require_agent(session)

    def send(sending: Sending) -> None:
        said, files = _compose(member, text, attachment_ids, kind)
        mail = Mail(actor=member.user, kind=kind, text=said)
        _deliver(member, session, mail, files, steer, extras, sending)

    sent = send_once(member, key, (session.id, text, list(attachment_ids), extras), send)
    assert sent.turn_id is not None
    return Accepted(sent.message_id, sent.turn_id)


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


def check_text(text: str, *, may_be_empty: bool) -> None:
    limit = settings.LIMITS.message_bytes
    if len(text.encode()) > limit:
        detail = f"text: A message may be at most {limit:,} bytes."
        raise TooLarge("message_too_large", detail, field="text")
    if not (may_be_empty or text.strip()):
        raise Invalid("invalid_field", "text: The message is empty.", field="text")


def derive_title(change: Change, mail: Mail, files: Sequence[Attachment] = ()) -> None:
    words = " ".join(mail.text[:1000].split()) or ", ".join(file.name for file in files)
    titler = title_endpoints(change.session.team_id, change.locked.team_revision)
    title = shorten(words, _DERIVED_TITLE_CHARACTERS)
    change.update(
        change.session, title=title, wants_title=bool(titler) and mail.kind != Message.Typed.SHELL
    )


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


def _check_schema(source: dict[str, Any]) -> None:
    try:
        Schema(source)
    except ValueError as error:
        detail = f"output_schema: This is not a valid JSON Schema. {error}"
        raise Invalid("invalid_schema", detail, field="output_schema") from None
