"""The secrets that a server is given, and people's own tokens."""

import os
from typing import Any

from django.db import transaction
from django.utils import timezone

from agents.mcp.errors import Trouble
from agents.mcp.models import Link, Server
from signoff.accounts.models import Member
from signoff.accounts.teams import lock_team
from signoff.audit import trail
from signoff.errors import Conflict, Forbidden, Invalid, NotFound

TOKEN_CHARACTERS = 8192
# Anything shorter would be found in ordinary text, and is no secret.
_SHORTEST_SECRET = 6
_PROSE = ("title", "description", "default", "examples")


def headers_for(link: Link) -> dict[str, str]:
    server = link.server
    token = _variable(server.token_env) if server.token_env else link.token or server.token
    if token and server.header.lower() == "authorization" and " " not in token:
        token = f"Bearer {token}"
    return {server.header: token} if token else {}


def environment_for(server: Server) -> dict[str, str]:
    return {**server.env, **{name: _variable(name) for name in server.pass_env}}


def redact(link: Link, text: str) -> str:
    server = link.server
    variables = (os.environ.get(name, "") for name in (server.token_env, *server.pass_env))
    for value in (link.token, server.token, *variables):
        secret = value.strip().rpartition(" ")[2]  # Without a scheme, such as Basic.
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[redacted]")
    return text


def redact_prose(link: Link, value: Any, *, is_prose: bool = False) -> Any:
    """For definitions, which admins and the audit trail see. Names and types must stay."""
    if isinstance(value, dict):
        return {k: redact_prose(link, v, is_prose=k in _PROSE) for k, v in value.items()}
    if isinstance(value, list):
        return [redact_prose(link, item, is_prose=is_prose) for item in value]
    return redact(link, value) if is_prose and isinstance(value, str) else value


def connections_of(member: Member) -> list[tuple[Server, Link | None]]:
    """The servers that want a token of the member's own."""
    own = {link.server_id: link for link in Link.objects.filter(member=member)}
    servers = Server.objects.filter(team=member.team_id, per_user=True).order_by("name")
    return [(server, own.get(server.id)) for server in servers]


@transaction.atomic
def give_token(member: Member, name: str, token: str, url: str | None) -> Link:
    """``url`` is the address that the member was shown."""
    if not member.may_act:
        raise Forbidden("read_only", "Auditors run no agents, so they need no token.")
    server, token = _locked_server(member, name), token.strip()
    if url is not None and url != server.url:
        detail = f"url: The server has moved to {server.url}. Check that you trust this address."
        raise Conflict("address_changed", detail, field="url")
    if not (0 < len(token) <= TOKEN_CHARACTERS and token.isascii() and token.isprintable()):
        detail = "token: It is empty, or longer or stranger than any token. Copy it again."
        raise Invalid("invalid_field", detail, field="token")
    fresh = {"checked_at": None, "problem": "", "due_at": timezone.now()}
    link, _ = Link.objects.update_or_create(
        {"token": token, "given_to": server.url, **fresh},
        team_id=member.team_id,
        server=server,
        member=member,
    )
    _record(member, "mcp.token_given", server)
    return link


@transaction.atomic
def remove_token(member: Member, name: str) -> None:
    server = _locked_server(member, name)
    if Link.objects.filter(server=server, member=member).delete()[0]:
        _record(member, "mcp.token_removed", server)


def _locked_server(member: Member, name: str) -> Server:
    team = lock_team(member.team)
    for server in Server.objects.filter(team=team, per_user=True):
        if server.name == name:
            return server
    raise NotFound("connection")


def _record(member: Member, type: str, server: Server) -> None:
    content = {"server": server.name, "url": server.url}
    trail.record(member.team_id, type, content, actor=member.user)


def _variable(name: str) -> str:
    if value := os.environ.get(name, "").strip():
        return value
    raise Trouble(f"The operator has not set {name}.")
