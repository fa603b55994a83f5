"""What people do with their files, from a page or through the API."""

from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from agents.workspaces.descent import Entry
from agents.workspaces.paths import SHARED, join, resolve, split, tidy_name
from agents.workspaces.places import Workspace, workspace_of
from signoff.accounts.models import Member
from signoff.audit.summaries import Wording
from signoff.audit.trail import record
from signoff.errors import Invalid
from signoff.web.problems import body_too_large

WORDINGS = {
    "file.uploaded": Wording("{who} uploaded {path}"),
    "file.moved": Wording("{who} moved {path} to {to}"),
    "file.restored": Wording("{who} put back an earlier version of {path}"),
    "file.deleted": Wording("{who} deleted {path}"),
}


def workspace_for(member: Member) -> Workspace:
    return workspace_of(member.team_id, member.user_id)


def one_upload(files: list["UploadedFile[Any]"]) -> "UploadedFile[Any]":
    if len(files) != 1:
        detail = "file: Send one file, as the field `file` of a multipart form."
        raise Invalid("no_file", detail, field="file")
    if (files[0].size or 0) > settings.LIMITS.upload_bytes:
        raise body_too_large(upload=True)
    return files[0]


def upload(
    member: Member, folder: str, files: list["UploadedFile[Any]"], *, replace: bool
) -> Entry:
    """Unless it is to ``replace`` a file of its name, it gets a free one."""
    file, workspace = one_upload(files), workspace_for(member)
    if replace:
        path = join(resolve(folder), tidy_name(file.name or ""))
        workspace.write(path, file.chunks())
    else:
        path = workspace.save_as_new(folder, file.name or "", file.chunks())
    record_change(member, "file.uploaded", path, size=file.size)
    return workspace.entry(path)


def make_folder(member: Member, path: str) -> Entry:
    workspace = workspace_for(member)
    workspace.make_folder(path)
    return workspace.entry(path)


def move(member: Member, path: str, to: str) -> Entry:
    workspace = workspace_for(member)
    workspace.move(path, to)
    record_change(member, "file.moved", path, to=resolve(to))
    return workspace.entry(to)


def delete(member: Member, path: str) -> None:
    workspace_for(member).delete(path)
    record_change(member, "file.deleted", path)


def record_change(member: Member, type: str, path: str, **facts: object) -> None:
    """Other people's agents read a team folder. What is in a home is nobody else's business."""
    if split(path)[0] == SHARED:
        with transaction.atomic():
            record(member.team_id, type, {"path": resolve(path), **facts}, actor=member.user)
