from collections.abc import AsyncIterator, Iterator

from django.db import connection
from django.http import StreamingHttpResponse

from agents.exporting.as_json import write_json
from agents.exporting.as_markdown import write_markdown
from agents.models import Session
from agents.sql import SessionGone
from agents.workspaces.downloads import download_headers
from signoff.db import threads
from signoff.errors import Invalid

_NAME_CHARACTERS = 50
_FORMATS = {
    "json": (write_json, "json", "application/json"),
    "markdown": (write_markdown, "md", "text/markdown; charset=utf-8"),
}


class Export(StreamingHttpResponse):
    def __init__(self, session: Session, format: str) -> None:
        if format not in _FORMATS:
            raise Invalid("invalid_parameter", "format: Use json or markdown.", field="format")
        write, suffix, media_type = _FORMATS[format]
        words = "".join(c if c.isalnum() else " " for c in session.title).split()
        name = f"{'-'.join(words)[:_NAME_CHARACTERS] or 'session'}.{suffix}"
        headers = download_headers(name) | {"Content-Type": media_type}
        connection.close()  # Back to the pool: the pieces are read on other threads.
        super().__init__(_while_it_exists(session, write(session)), headers=headers)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        """Not ``threads.read``, whose second try would take a failed writer for a finished one."""
        pieces = iter(self)
        while (piece := await threads.READERS.run(next, pieces, None)) is not None:
            yield piece


def _while_it_exists(session: Session, pieces: Iterator[str]) -> Iterator[str]:
    """A download must break off, rather than pass for whole, if its rows were deleted under it."""
    yield from pieces
    if not Session.objects.filter(id=session.id, deleted=False).exists():
        raise SessionGone
