"""The files that a session was given, or has made with its tools."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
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
from agents.workspaces.descent import Entry, Kind
from agents.workspaces.paths import resolve
from agents.workspaces.places import Workspace, workspace_of
from agents.workspaces.surveying import NOT_ENTERED
from signoff.accounts.models import Member
from signoff.errors import Problem

FILES_LISTED = 50
COMMANDS_TRACED = 200
ENTRIES_SEARCHED = 2000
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


def files_of(session: Session, member: Member) -> list[File]:
    """Each once, the latest first. A write that a rewind took back does not count."""
    found = [*_attached(session), *_made(session), *_left_by_commands(session, member)]
    files = sorted(found, key=lambda file: file.at)
    latest = {(file.user_id, file.path): file for file in files}
    return sorted(latest.values(), key=lambda file: file.at, reverse=True)[:FILES_LISTED]


def has_run_commands(session: Session) -> bool:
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
            yield File(path, _HOW[tool], at, user_id, _download_address(path))


def _left_by_commands(session: Session, member: Member) -> Iterator[File]:
    """Those that last changed while one of the member's own commands ran.

    Another of their sessions may have made the change, so nobody else is shown these names.
    """
    calls = Call.objects.filter(frame__session=session.id, tool=shell.name)
    calls = calls.filter(turn__actor=member.user_id, started_at__isnull=False).order_by("-id")
    spans = list(calls.values_list("started_at", "ended_at")[:COMMANDS_TRACED])
    if not spans or not member.may_act:
        return
    with suppress(Problem):
        for entry in islice(_walk(workspace_of(member.team_id, member.user_id)), ENTRIES_SEARCHED):
            at = entry.modified_at if entry.kind == Kind.FILE else None
            if at and any(start and start <= at <= (end or at) for start, end in spans):
                yield File(entry.path, "Shell", at, member.user_id, _download_address(entry.path))


def _walk(workspace: Workspace) -> Iterator[Entry]:
    """Level by level, so that a search which is cut short has seen the top."""
    folders = deque([""])
    while folders:
        with suppress(Problem):
            for entry in workspace.entries(folders.popleft()):
                yield entry
                if entry.kind == Kind.FOLDER and entry.name not in NOT_ENTERED:
                    folders.append(entry.path)


def _download_address(path: str) -> str:
    return f"{reverse('download_file')}?{urlencode({'path': path})}"


def _attachment(file: dict[str, Any], how: str, at: datetime, user_id: UUID) -> File:
    address = reverse("attachment_file", args=[file["id"]])
    return File(file["path"] or file["name"], how, at, user_id, address)
