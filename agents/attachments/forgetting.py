"""What becomes of a deleted session's attachments. Their files stay in their workspaces."""

from collections.abc import Set

from agents.attachments.models import Attachment
from agents.models import Call, Mail, Message


def forget_unless_used(ids: Set[str]) -> None:
    """With each goes its stored image and its description.

    Only its owner can attach one again, so only their turns are looked through.
    """
    owners = set(Attachment.objects.filter(id__in=ids).values_list("owner", flat=True))
    unused = set(ids)
    for rows in (
        Mail.objects.filter(actor__in=owners, attachments__isnull=False),
        Message.objects.filter(turn__actor__in=owners, attachments__isnull=False),
        Call.objects.filter(turn__actor__in=owners).exclude(attachments=[]),
    ):
        kept = rows.exclude(turn__session__deleted=True)
        for files in kept.values_list("attachments", flat=True).iterator():
            unused.difference_update(file["id"] for file in files)
    Attachment.objects.filter(id__in=unused).delete()
