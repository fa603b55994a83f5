"""API tokens. A secret is shown once, and only its hash is stored."""

import hashlib
import secrets
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache

from django.conf import settings
from django.db import DatabaseError, transaction
from django.utils import timezone

from signoff.accounts.models import ApiToken, Member, Team, User
from signoff.accounts.scopes import Scope, checked_scopes
from signoff.audit.trail import record
from signoff.db import rows
from signoff.errors import Conflict, Forbidden, Invalid, NotFound
from signoff.formats.durations import parse_duration
from signoff.ids import parse_id
from signoff.text import clean_text

PREFIX = "signoff_"  # Lets secret scanners recognise a leaked token.
NAME_CHARACTERS = 64
USE_NOTED_EVERY = timedelta(minutes=5)

_CALLER = (ApiToken, Member, User, Team)


def digest_of(secret: str) -> str:
    """A fast hash is enough: unlike a password, 256 random bits cannot be guessed."""
    return hashlib.sha256(clean_text(secret).encode()).hexdigest()


def create_token(
    member: Member,
    name: str = "",
    *,
    scopes: Iterable[str] | None = None,
    expires_after: str | None = None,
) -> str:
    """For themselves. Unless narrowed, it can do as much, for as long, as what they came with."""
    member.user.require_person("make tokens")
    return issue_token(member, member, name, scopes=scopes, expires_after=expires_after)


@transaction.atomic
def issue_token(
    member: Member,
    maker: Member | None,
    name: str = "",
    *,
    scopes: Iterable[str] | None = None,
    expires_after: str | None = None,
) -> str:
    """Without a ``maker``, it is the operator."""
    if maker:
        maker.require_scope(Scope.ALL)
    secret = PREFIX + secrets.token_urlsafe(32)
    token = ApiToken(
        member=member,
        name=_checked_name(name),
        digest=digest_of(secret),
        ending=secret[-4:],
        scopes=checked_scopes([Scope.ALL] if scopes is None else scopes),
        expires_at=_expiry(expires_after, maker.access_ends_at if maker else None),
    )
    _make_room(member)
    token.save(force_insert=True)
    _record("token.created", token, maker.user if maker else None)
    return secret


def token_for(secret: str) -> ApiToken:
    return ApiToken.objects.get(digest=digest_of(secret))


def member_for_token(secret: str) -> Member | None:
    """With their ``token``, which may have expired. Every request to the API starts here."""
    found = rows.run((_caller_query(), [digest_of(secret)]))
    if not found:
        return None
    token, member, user, team = rows.build_joined(_CALLER, found[0])
    member.user, member.team, member.token = user, team, token
    return member if user.is_active else None


def note_use(token: ApiToken) -> None:
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at >= USE_NOTED_EVERY:
        writes = rows.Writes()
        writes.update(token, {"last_used_at": now})
        with suppress(DatabaseError):  # A full disk must not stop anyone from reading.
            writes.flush()


def revoke_token(member: Member, token_id: str) -> None:
    withdraw_token(member, token_id, member.user)


@transaction.atomic
def withdraw_token(member: Member, token_id: str, actor: User | None) -> None:
    found = member.tokens.filter(id=parse_id(token_id, "token"))
    token = found.select_for_update().first()
    if token is None:
        raise NotFound("token")
    found.delete()
    _record("token.revoked", token, actor)


@cache
def _caller_query() -> str:
    return (
        f"SELECT {rows.joined_columns(_CALLER)} FROM accounts_apitoken "
        "JOIN accounts_member ON accounts_member.id = accounts_apitoken.member_id "
        "JOIN accounts_user ON accounts_user.id = accounts_member.user_id "
        "JOIN accounts_team ON accounts_team.id = accounts_member.team_id "
        "WHERE accounts_apitoken.digest = %s"
    )


def _checked_name(text: str) -> str:
    name = " ".join(clean_text(text).split())
    if len(name) > NAME_CHARACTERS:
        detail = f"A token's name has at most {NAME_CHARACTERS} characters."
        raise Invalid("invalid_name", detail, field="name")
    return name


def _expiry(expires_after: str | None, latest: datetime | None) -> datetime | None:
    if not (text := (expires_after or "").strip()):
        return latest
    try:
        seconds = None if text.lower() == "never" else parse_duration(text)
    except ValueError as error:
        raise Invalid("invalid_field", f"expires_after: {error}", field="expires_after") from None
    wanted = timezone.now() + timedelta(seconds=seconds) if seconds else None
    if latest and (wanted is None or wanted > latest):
        detail = (
            "expires_after: A token cannot outlive the one that makes it, which expires at "
            f"{latest.isoformat(timespec='seconds')}."
        )
        raise Forbidden("outlives_maker", detail, field="expires_after")
    return wanted


def _make_room(member: Member) -> None:
    """Tokens that have expired stay in the list until their places are needed."""
    limit = settings.LIMITS.tokens_per_member
    if not Member.objects.select_for_update(no_key=True).filter(id=member.id).exists():
        raise NotFound("member")
    if member.tokens.count() >= limit:
        member.tokens.filter(expires_at__lte=timezone.now()).delete()
        if member.tokens.count() >= limit:
            detail = (
                f"A member may have {limit:,} tokens (SIGNOFF_LIMIT_TOKENS_PER_MEMBER). "
                "Revoke one first."
            )
            raise Conflict("too_many_tokens", detail)


def _record(type: str, token: ApiToken, actor: User | None) -> None:
    member = token.member
    content = {
        "username": member.user.username,
        "token": token.id,
        "name": token.name,
        "scopes": token.scopes,
        "expires_at": token.expires_at and token.expires_at.isoformat(),
    }
    record(member.team_id, type, content, actor=actor, subject=member.user_id)
