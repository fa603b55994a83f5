"""An attachment is its owner's alone, but for an image in a session that others read."""

from collections.abc import Iterator
from uuid import UUID

from django.db.models import QuerySet

from agents.access import access_session, find
from agents.attachments.models import Attachment
from agents.models import Call, Message, Session
from signoff.accounts.models import Member
from signoff.errors import NotFound
from signoff.ids import parse_id


def attachments_of(member: Member) -> QuerySet[Attachment]:
    return Attachment.objects.filter(team=member.team_id, owner=member.user_id)


def access_attachment(member: Member, attachment_id: str | UUID) -> Attachment:
    return find(attachments_of(member), attachment_id, "attachment")


def access_image(member: Member, attachment_id: str, session_id: str | None) -> Attachment:
    """Serve only its stored image. The file is in a private workspace, and may have changed."""
    wanted, own = parse_id(attachment_id, "attachment"), attachments_of(member)
    if not session_id or own.filter(id=wanted).exists():
        return find(own, wanted, "attachment")
    if str(wanted) not in attached_in(access_session(member, session_id)):
        raise NotFound("attachment")
    return find(Attachment.objects.all(), wanted, "attachment")


def attached_in(session: Session) -> Iterator[str]:
    of_frames = (model.objects.filter(frame__session=session) for model in (Message, Call))
    for rows in (*of_frames, session.mailbox.all()):
        for files in rows.filter(attachments__isnull=False).values_list("attachments", flat=True):
            yield from (file["id"] for file in files)
