"""The ``folders`` section of the team file."""

import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field, field_validator

from agents.workspaces.models import Access, Folder
from signoff.teamfile.faults import Fault, quoted
from signoff.teamfile.groups import GroupName
from signoff.teamfile.layout import Layout, Look
from signoff.teamfile.scope import Scope
from signoff.teamfile.sections import Section
from signoff.teamfile.specs import Entry, refers_to
from signoff.teamfile.values import ONE_OR_MANY, Name, Text, one_of

_NAME = re.compile(r"\w[\w .-]*")
_EVERYONE = {"none": "No access", "read": "May read", "write": "May read and write"}

Groups = Annotated[list[Annotated[GroupName, refers_to("groups")]], ONE_OR_MANY]


class FolderEntry(Entry):
    name: Name = Field(description="People and agents find it as shared/NAME.")
    description: Text = Field("", description="What belongs in it.")
    readers: Groups = Field([], title="Groups that may read")
    writers: Groups = Field([], title="Groups that may read and write")
    everyone: Annotated[str, one_of(Access.values)] = Field(
        "none", title="Everyone else in the team"
    )

    @field_validator("name")
    @classmethod
    def _one_step_of_a_path(cls, name: str) -> str:
        if not _NAME.fullmatch(name) or len(name.encode()) > 255:
            raise ValueError(
                f"{quoted(name)} cannot name a folder. Use letters, digits, spaces, dots, dashes "
                "and underscores, and start with a letter or a digit."
            )
        return name


class Folders(Section[FolderEntry, Folder]):
    key = "folders"
    noun = "folder"
    spec = FolderEntry
    table = Folder
    layout = Layout(
        blurb="Files that groups share with each other and with their agents. Each appears in a "
        "workspace under shared.",
        icon="folder",
        order=10,
        empty="Add a folder for a handbook, templates or reports.",
        removal="Nobody can reach its files any more, but they are kept: a folder of the same name "
        "brings them back.",
        looks={"everyone": Look(labels=_EVERYONE)},
    )

    def exists(self, row: Folder) -> bool:
        return not row.removed

    def fill(self, entry: FolderEntry, row: Folder, scope: Scope) -> None:
        super().fill(entry, row, scope)
        row.is_back, row.removed = row.removed, False

    def warn(self, entry: FolderEntry, scope: Scope) -> Iterator[Fault]:
        if scope[self.key].rows[entry.name].is_back:
            yield Fault((), "A folder of this name was removed earlier. Its files are back.")
        if not (entry.readers or entry.writers) and entry.everyone == Access.NONE:
            yield Fault((), "Nobody can open this folder until it names readers or writers.")

    def remove(self, row: Folder) -> None:
        row.removed = True
        row.save()
