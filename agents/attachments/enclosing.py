"""The attachments of a message: those that it names, and images pasted into its text."""

import re
from base64 import b64decode
from collections.abc import Sequence
from io import BytesIO
from typing import Any

from django.conf import settings

from agents.attachments import actions
from agents.attachments.access import access_attachment
from agents.attachments.models import Attachment
from agents.attachments.shapes import show_attachment
from signoff.accounts.models import Member
from signoff.errors import NotFound, Problem, TooLarge

# ``base64`` and mail programs break lines at 64 or 76 characters.
_DATA_URL = re.compile(
    r"data:image/(png|jpe?g|gif|webp|avif|tiff|bmp|hei[cf])(?:;[\w-]{1,20}=[\w.-]{1,80}){0,3}"
    r";base64,((?:(?:[a-z0-9+/]{76}|[a-z0-9+/]{64})\r?\n)*[a-z0-9+/]+)={0,2}",
    re.IGNORECASE | re.ASCII,
)
# A shorter one that is no image is an example, as in a question about code. It stays as text.
_EXAMPLE_CHARACTERS = 500


def enclose(member: Member, text: str, ids: Sequence[str]) -> tuple[str, list[Attachment]]:
    """The text with a name in place of each pasted image. Call it outside a transaction."""
    check_count(len(ids))
    named = {file.id: file for file in (access_attachment(member, id) for id in ids)}
    pasted: dict[str, tuple[Attachment, BytesIO]] = {}
    for match in _DATA_URL.finditer(text):
        if match[0] not in pasted and (image := _examine(member, match)):
            pasted[match[0]] = image
            check_count(len(named) + len(pasted))
    if not pasted:
        return text, list(named.values())
    for attachment, file in pasted.values():
        actions.store(attachment, file)
    paths = {url: attachment.path for url, (attachment, _) in pasted.items()}
    text = _DATA_URL.sub(lambda match: paths.get(match[0], match[0]), text)
    return text, [*named.values(), *(attachment for attachment, _ in pasted.values())]


def put_to_use(attachments: Sequence[Attachment]) -> list[dict[str, Any]] | None:
    """Inside the message's transaction, so that none of them can be discarded under it."""
    if not attachments:
        return None
    rows = Attachment.objects.filter(id__in=[attachment.id for attachment in attachments])
    if rows.update(in_use=True) < len(attachments):
        raise NotFound("attachment")
    return [show_attachment(attachment) for attachment in attachments]


def _examine(member: Member, match: re.Match[str]) -> tuple[Attachment, BytesIO] | None:
    digits = "".join(match[2].split())
    # One digit too many cannot be decoded. Without it, the image is found to be incomplete.
    file = BytesIO(b64decode(digits[: -1 if len(digits) % 4 == 1 else None] + "=="))
    try:
        return actions.examine(member, file, f"pasted-image.{match[1].lower()}"), file
    except Problem:
        if len(digits) < _EXAMPLE_CHARACTERS:
            return None
        raise


def check_count(count: int) -> None:
    limit = settings.LIMITS.attachments_per_message
    if count > limit:
        detail = f"attachments: A message may have at most {limit} attachments."
        raise TooLarge("too_many_attachments", detail, field="attachments")
