"""Telling the user of images that a model was not shown: once for each image and session."""

from collections.abc import Sequence

from agents.attachments.models import Attachment
from agents.kernel.change import Change
from agents.kernel.lease import Lease
from agents.kernel.state import FrameState
from agents.models import Event, EventType
from agents.providers.types import Image

_NAMED = 5


class Notices:
    def __init__(self, lease: Lease, state: FrameState) -> None:
        self._lease = lease
        self._state = state
        self._told: set[tuple[str, str]] = set()

    async def left_out(self, images: Sequence[Image], model: str) -> None:
        await self._tell("images_left_out", images, f"To make room, {model} is not shown", "")

    async def described(self, images: Sequence[Image], cause: str) -> None:
        await self._tell("images_described", images, f"{cause} It was given a description of", "")

    async def unseen(self, images: Sequence[Image], cause: str, trouble: str) -> None:
        await self._tell("images_unseen", images, f"{cause} It was told only the name of", trouble)

    async def _tell(self, code: str, images: Sequence[Image], before: str, after: str) -> None:
        if ids := {image.id for image in images if (code, image.id) not in self._told}:
            await self._lease.commit(self._report_images, code, ids, before, after)
            self._told |= {(code, id) for id in ids}

    def _report_images(
        self, change: Change, code: str, ids: set[str], before: str, after: str
    ) -> None:
        notices = Event.objects.filter(session=change.session.id, type=EventType.NOTICE)
        earlier = (data for data in notices.values_list("data", flat=True) if data["code"] == code)
        if new := sorted(ids.difference(*(data["attachments"] for data in earlier))):
            message = f"{before} {_names(new)}. {after}".strip()
            data = {"code": code, "message": message, "attachments": new}
            change.report(EventType.NOTICE, self._state.frame, data)


def _names(ids: list[str]) -> str:
    named = Attachment.objects.filter(id__in=ids[:_NAMED]).order_by("id")
    more = f" and {len(ids) - _NAMED} more" if len(ids) > _NAMED else ""
    return ", ".join(named.values_list("name", flat=True)) + more
