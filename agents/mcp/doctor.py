"""``signoff doctor`` lists each server's tools. It calls none, and stores nothing."""

import asyncio
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import TextIO

from agents.mcp.catalogue import links
from agents.mcp.credentials import redact
from agents.mcp.definitions import define
from agents.mcp.errors import Trouble
from agents.mcp.models import Link, Server
from agents.mcp.pool import Listing, load_client
from signoff.doctor.findings import Finding, broken, note, ok, quote
from signoff.network import outbound

PATIENCE_SECONDS = 20
_LAST_WORDS_BYTES = 20_000


def check_servers() -> Iterator[Finding]:
    for server in Server.objects.filter(per_user=True).select_related("team").order_by("name"):
        own = server.links.all()
        failing = own.exclude(problem="").count()
        text = f"It takes people's own tokens: {own.count()} given, {failing} failing at last use."
        yield note(_subject(server), f"{text} Each sees theirs under Connections.")
    if shared := list(links().filter(member=None).select_related("server__team")):
        yield from asyncio.run(_ask_all(shared))


async def _ask_all(shared: list[Link]) -> list[Finding]:
    try:
        return await asyncio.gather(*map(_ask, shared))
    finally:
        await outbound.close_clients()


async def _ask(link: Link) -> Finding:
    subject = _subject(link.server)
    with TemporaryFile("w+", errors="replace") as errors:
        try:
            listing, protocol = await _list(link, errors)
        except Trouble as trouble:
            advice = "Start it, or mend its settings."
            return broken(subject, f"{trouble}{_last_words(link, errors)} {advice}")
    tools, left_out = define(link.server.name, listing, [])
    text = f"It offers {len(tools)} tools, by revision {protocol}."
    if left_out:
        return note(subject, f"{text} {len(left_out)} cannot be used: see its settings page.")
    return ok(subject, text)


async def _list(link: Link, errors: TextIO) -> tuple[Listing, str]:
    link.server.connect_timeout_seconds = min(link.server.connect_timeout_seconds, PATIENCE_SECONDS)
    connection = (await load_client())(link, errors=errors)
    try:
        return await connection.list_tools(), connection.protocol
    finally:
        connection.close()
        await connection.task


def _last_words(link: Link, errors: TextIO) -> str:
    errors.seek(max(0, errors.seek(0, 2) - _LAST_WORDS_BYTES))
    last = redact(link, errors.read()).strip().rpartition("\n")[2]
    return f" It printed: {quote(''.join(filter(str.isprintable, last)))}." if last else ""


def _subject(server: Server) -> str:
    return f"mcp {server.team.name}/{server.name}"
