"""The files that a session was given, or has made with the file and image tools."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.db.models import Q
from django.urls import reverse

from agents.attachments.tools import GENERATE_IMAGE
from agents.models import Call, Message, Session
from agents.rewinding.effects import taken_back
from agents.shell.tools import shell
from agents.tools.editing import edit_file, write_file
from agents.tools.files import read_file
from agents.web.items import Item
from agents.workspaces.paths import resolve

FILES_LISTED = 50
_HOW = {write_file.name: "Written", edit_file.name: "Edited"}


@dataclass(frozen=True, slots=True)
class File:
    path: str
    how: str
    at: datetime
    # Whose workspace it is in. The address works for them alone.
    user_id: UUID
    address: str

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


def files_of(session: Session) -> list[File]:
    """Each once, the latest first. A write that a rewind took back does not count."""
    files = sorted([*_attached(session), *_made(session)], key=lambda file: file.at)
    latest = {(file.user_id, file.path): file for file in files}
    return sorted(latest.values(), key=lambda file: file.at, reverse=True)[:FILES_LISTED]


def has_run_commands(session: Session) -> bool:
    """What they wrote cannot be told from what other sessions wrote in the same workspace."""
    calls = Call.objects.filter(frame__session=session.id, tool=shell.name)
    return calls.filter(started_at__isnull=False).exists()


def may_add_files(items: Sequence[Item]) -> bool:
    return any(
        item.attachments or item.context.get("revision") or _is_command(item) for item in items
    )


def _is_command(item: Item) -> bool:
    return "call" in item.context and item.context["call"].tool == shell.name


def _attached(session: Session) -> Iterator[File]:
    messages = Message.objects.filter(frame=session.id, attachments__isnull=False)
    rows = messages.order_by("-position").values_list("attachments", "created_at", "turn__actor")
    for files, at, user_id in rows[:FILES_LISTED]:
        yield from (_attachment(file, "Attached", at, user_id) for file in files)


def _made(session: Session) -> Iterator[File]:
    calls = Call.objects.filter(frame__session=session.id, status=Call.Status.SUCCEEDED)
    calls = calls.filter(Q(tool__in=list(_HOW)) | ~Q(attachments=[])).exclude(tool=read_file.name)
    calls = calls.exclude(taken_back([*_HOW, GENERATE_IMAGE]))
    rows = calls.order_by("-id").values_list(
        "tool", "arguments", "attachments", "ended_at", "turn__actor"
    )
    for tool, arguments, files, at, user_id in rows[: 2 * FILES_LISTED].iterator(chunk_size=10):
        assert at is not None
        yield from (_attachment(file, "Made", at, user_id) for file in files)
        if tool in _HOW:
            path = resolve(arguments["path"])
            address = f"{reverse('download_file')}?{urlencode({'path': path})}"
            yield File(path, _HOW[tool], at, user_id, address)


def _attachment(file: dict[str, Any], how: str, at: datetime, user_id: UUID) -> File:
    address = reverse("attachment_file", args=[file["id"]])
    return File(file["path"] or file["name"], how, at, user_id, address)
