"""Server-sent events, for as long as the caller may have them."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable

from django.http import StreamingHttpResponse

from signoff.accounts.models import Member
from signoff.errors import Problem, Unavailable
from signoff.web.problems import as_problem
from signoff.web.revoking import forward_while_allowed

logger = logging.getLogger(__name__)

KEEP_ALIVE_SECONDS = 15


def event_stream(
    chunks: AsyncGenerator[str],
    member: Member,
    check: Callable[[], None],
    last_words: Callable[[Problem], str],
) -> StreamingHttpResponse:
    """If ``check`` refuses or anything fails, the stream ends with ``last_words``."""
    return StreamingHttpResponse(
        _kept_alive(chunks, member, check, last_words),
        content_type="text/event-stream",
        headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"},
    )


async def _kept_alive(
    chunks: AsyncGenerator[str],
    member: Member,
    check: Callable[[], None],
    last_words: Callable[[Problem], str],
) -> AsyncIterator[str]:
    queue: asyncio.Queue[str] = asyncio.Queue(maxsize=100)

    async def fill() -> None:
        until = member.access_ends_at
        try:
            await forward_while_allowed(chunks, queue.put, member.user_id, check, until=until)
        except Exception as error:
            if (problem := as_problem(error)) is None:  # Silence would pass for a whole answer.
                logger.exception("A stream failed.")
                problem = Unavailable("stream_failed", "The server failed. Its log has the cause.")
            await queue.put(last_words(problem))
        await queue.put("")

    filling = asyncio.create_task(fill())
    try:
        chunk = ": connected\n\n"
        while chunk:
            yield chunk
            try:
                chunk = await asyncio.wait_for(queue.get(), KEEP_ALIVE_SECONDS)
            except TimeoutError:
                chunk = ": keep-alive\n\n"
    finally:
        filling.cancel()
