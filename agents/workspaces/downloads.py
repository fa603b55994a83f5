"""Sending a file so that a browser saves it, and never runs it as a page of this site."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator
from typing import BinaryIO

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from agents.workspaces.paths import split, tidy_name
from agents.workspaces.places import Workspace

_CHUNK_BYTES = 256 * 1024
_HEADERS = {
    "Content-Type": "application/octet-stream",
    "Content-Security-Policy": "sandbox; default-src 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private, no-store",
}


def download_headers(name: str) -> dict[str, str]:
    disposition = content_disposition_header(True, tidy_name(name)) or "attachment"
    return _HEADERS | {"Content-Disposition": disposition}


class Download(StreamingHttpResponse):
    def __init__(self, workspace: Workspace, path: str) -> None:
        file = workspace.open(path)
        size = os.fstat(file.fileno()).st_size
        super().__init__(_chunks(file, size), headers=download_headers(split(path)[-1]))
        self._file = file
        self["Content-Length"] = size

    async def __aiter__(self) -> AsyncIterator[bytes]:
        """Django's own would read all of a blocking iterator into memory first."""
        chunks = iter(self)
        with self._file:  # Django does not close a response whose client has left.
            while chunk := await asyncio.to_thread(next, chunks, b""):
                yield chunk

    def close(self) -> None:
        self._file.close()
        super().close()


def _chunks(file: BinaryIO, size: int) -> Iterator[bytes]:
    """No more than was announced, though a command may still be writing."""
    while chunk := file.read(min(_CHUNK_BYTES, size - file.tell())):
        yield chunk
