"""An attachment is its owner's alone. To anyone else it looks missing."""

from uuid import UUID

from django.db.models import QuerySet

from agents.access import find
from agents.attachments.models import Attachment
from signoff.accounts.models import Member


def attachments_of(member: Member) -> QuerySet[Attachment]:
    return Attachment.objects.filter(team=member.team_id, owner=member.user_id)


def access_attachment(member: Member, attachment_id: str | UUID) -> Attachment:
    return find(attachments_of(member), attachment_id, "attachment")
