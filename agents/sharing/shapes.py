"""Shares as programs see them."""

from typing import Annotated

from typing_extensions import TypedDict

from agents.sharing.models import Access, Share
from signoff.api.hints import among


class ShareData(TypedDict):
    id: str
    user: str | None
    team: bool
    access: Annotated[str, among(Access)]
    created_at: str


def show_share(share: Share) -> ShareData:
    return {
        "id": str(share.id),
        "user": share.username,
        "team": share.member_id is None,
        "access": str(share.access),
        "created_at": share.created_at.isoformat(),
    }
