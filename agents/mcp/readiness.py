"""Before a frame first asks its model: list its servers' tools, but wait only briefly.

A listing that takes longer goes on, and its tools are offered from the round after it.
"""

import asyncio
import time
from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from agents.mcp import texts
from agents.mcp.models import Link
from agents.mcp.pool import Check, load_client, pool

FRESH_SECONDS = 60
# For a server that was never asked under its present settings, and for any other.
FIRST_WAIT_SECONDS = 10.0
WAIT_SECONDS = 2.0


class Outage(NamedTuple):
    for_model: str
    for_user: str
    # Whether it lasts until a person acts, so that once in a session is enough.
    lasting: bool = False


async def find_outages(links: Sequence[Link], user_id: UUID) -> list[Outage]:
    outages = await asyncio.gather(*(_outage_of(link, user_id) for link in links))
    return [outage for outage in outages if outage]


async def _outage_of(link: Link, user_id: UUID) -> Outage | None:
    server = link.server.name
    if link.lacks_token:
        notice = texts.NO_TOKEN.format(server=server)
        return Outage(texts.NO_TOKEN_FOR_MODEL.format(server=server), notice, lasting=True)
    if not (problem := await _problem_of(link, user_id)):
        return None
    notice = texts.DOWN.format(server=server, problem=problem)
    return Outage(texts.DOWN_FOR_MODEL.format(notice=notice, server=server), notice)


async def _problem_of(link: Link, user_id: UUID) -> str:
    await load_client()
    check = pool().checks.get(link.key)
    if check is None or (check.task.done() and not _still_holds(check, link)):
        check = pool().checks[link.key] = Check(asyncio.create_task(pool().check(link, user_id)))
    seconds = WAIT_SECONDS if link.checked_at else FIRST_WAIT_SECONDS
    await asyncio.wait([check.task], timeout=max(0, check.began + seconds - time.monotonic()))
    if check.task.done():
        return check.task.result()
    return link.problem or ("" if link.is_listed else texts.SLOW)


def _still_holds(check: Check, link: Link) -> bool:
    went_well = not (check.task.exception() or check.task.result() or link.problem)
    return went_well and link.is_listed and time.monotonic() < check.began + FRESH_SECONDS
