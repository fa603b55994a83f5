"""``@path``: a file of the sender's workspace as an attachment, left where it is."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from django.conf import settings

from agents.attachments.actions import media_type_of
from agents.attachments.enclosing import check_count
from agents.attachments.keeping import add_image
from agents.attachments.models import Attachment
from agents.attachments.room import save_making_room
from agents.commands.parsing import read_mentions
from agents.kernel.gate import gate
from agents.models import Session
from agents.tools.base import Clearance
from agents.workspaces.descent import Entry, Kind
from agents.workspaces.places import Workspace, workspace_of
from signoff.accounts.models import Member
from signoff.errors import Forbidden, Problem

# In one message. Any further ``@`` stays text.
MOST_LOOKED_UP = 200

_START_BYTES = 4096


def find_files(member: Member, text: str, edit_of: str = "") -> list[Attachment]:
    """Nothing is stored yet. It reads images, so call it outside a transaction.

    A mention that ``edit_of`` has too was attached then, or was meant to stay text.
    """
    earlier = {path for paths in read_mentions(edit_of) for path in paths}
    new = (paths for paths in read_mentions(text) if earlier.isdisjoint(paths))
    if not (mentions := list(islice(dict.fromkeys(new), MOST_LOOKED_UP))):
        return []
    workspace = workspace_of(member.team_id, member.user_id)
    found = {file.path: file for paths in mentions if (file := _first_file(workspace, paths))}
    check_count(len(found))
    return [_as_attachment(member, workspace, file) for file in found.values()]


def attach(member: Member, session: Session, files: Sequence[Attachment]) -> list[str]:
    """Naming a file gets it past no rule. Only an image goes into a prompt without a call."""
    clearance = gate().clearance_in(session, member)
    for file in files:
        if (verdict := clearance(file.path)) is Clearance.DENIED:
            detail = f"text: The team's rules do not let {session.agent.name} read {file.path}."
            raise Forbidden(
                "file_withheld", f"{detail} Remove the @ to only name it.", field="text"
            )
        if verdict is Clearance.ASKS:
            file.image, file.image_size, file.notice = None, 0, ""
        save_making_room(file)
    return [str(file.id) for file in files]


def _first_file(workspace: Workspace, paths: Sequence[str]) -> Entry | None:
    for path in paths:
        with suppress(Problem):
            if (entry := workspace.entry(path)).kind == Kind.FILE:
                return entry
    return None


def _as_attachment(member: Member, workspace: Workspace, entry: Entry) -> Attachment:
    """It is ``in_use`` from the start, since discarding an attachment deletes its file."""
    from agents.attachments.pictures import is_image  # Pillow is slow to load.

    attachment = Attachment(
        team_id=member.team_id,
        owner_id=member.user_id,
        name=entry.name,
        path=entry.path,
        size=entry.size,
        media_type=media_type_of(entry.name),
        in_use=True,
    )
    # An image that cannot be used is a file like any other.
    with suppress(Problem), workspace.open(entry.path) as file:
        fits = entry.size <= settings.LIMITS.upload_bytes
        if fits and is_image(file.read(_START_BYTES), entry.name):
            add_image(attachment, file)
    return attachment
