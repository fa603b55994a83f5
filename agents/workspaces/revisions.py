"""A change to a text file, worked out first and made afterwards."""

import os
from dataclasses import dataclass, field
from hashlib import sha256
from io import BytesIO
from typing import Self

from django.conf import settings

from agents.documents import is_document
from agents.workspaces.descent import Missing
from agents.workspaces.diffs import unified_diff
from agents.workspaces.encodings import Encoding, NotText, as_read, line_end_of, with_lf
from agents.workspaces.places import Workspace
from agents.workspaces.volumes import ABSENT, Stamp, stamp_of
from signoff.errors import Problem, TooLarge
from signoff.text import file_size

NEW_FILE = "\\ This makes a new file."
UNCHANGED = "\\ The text stays as it is."
REPLACES_UNSEEN = "\\ This replaces a file of {size} that cannot be shown as text."


@dataclass(frozen=True, kw_only=True)
class Original:
    path: str
    stamp: Stamp = ABSENT
    # What an approval is bound to. Saving the same bytes again does not change it.
    basis: str = "absent"
    size: int = 0
    encoding: Encoding = field(default_factory=Encoding)
    text: str = ""
    # Why there is no text.
    fault: Problem | None = None

    @classmethod
    def at(cls, workspace: Workspace, path: str) -> Self:
        workspace.writable_place(path)
        limit = settings.LIMITS.result_bytes
        try:
            with workspace.open(path) as file:
                details = os.fstat(file.fileno())
                data = file.read(limit + 1)
        except Missing as missing:
            return cls(path=path, fault=missing)
        stamp, size = stamp_of(details), details.st_size
        if len(data) > limit:
            detail = f"{path} is larger than {file_size(limit)}, the most that can be edited."
            fault = TooLarge("file_too_large", detail)
            return cls(path=path, stamp=stamp, basis=f"{size}@{stamp[2]}", size=size, fault=fault)
        basis = sha256(data).hexdigest()
        try:
            if is_document(path, data[:8192]):
                raise NotText(path)
            encoding = Encoding.of(BytesIO(data), path)
            text = encoding.decode(data, path)
        except NotText as fault:
            return cls(path=path, stamp=stamp, basis=basis, size=size, fault=fault)
        return cls(path=path, stamp=stamp, basis=basis, size=size, encoding=encoding, text=text)

    def in_its_style(self, content: str) -> str:
        line_end = line_end_of(self.text)
        content = content.removeprefix("\ufeff") if self.encoding.mark else content
        return with_lf(content).replace("\n", line_end) if line_end else content

    def encode(self, text: str) -> bytes:
        return self.encoding.encode(text, self.path)

    def diff_to(self, text: str) -> str:
        diff = unified_diff(as_read(self.text), as_read(text))
        if self.fault is None:
            return diff or UNCHANGED
        unseen = REPLACES_UNSEEN.format(size=file_size(self.size))
        return f"{NEW_FILE if self.stamp == ABSENT else unseen}\n{diff}".removesuffix("\n")
