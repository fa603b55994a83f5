"""Files and folders as programs see them."""

from typing import Annotated

from typing_extensions import TypedDict

from agents.shapes import show_time
from agents.workspaces.descent import Entry, Kind
from signoff.api.hints import among


class FileData(TypedDict):
    path: str
    name: str
    kind: Annotated[str, among(Kind)]
    size: int
    modified_at: str | None


class QuotaData(TypedDict):
    used_bytes: int
    limit_bytes: int


class FolderListingData(TypedDict):
    results: list[FileData]
    next: str | None
    writable: bool
    quota: QuotaData | None


def show_entry(entry: Entry) -> FileData:
    return FileData(
        path=entry.path,
        name=entry.name,
        kind=entry.kind,
        size=entry.size,
        modified_at=show_time(entry.modified_at),
    )
