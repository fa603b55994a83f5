"""API tokens. A secret is shown once, and only its hash is stored."""

import hashlib
import secrets

from django.db import transaction

from signoff.accounts.models import ApiToken, Member, User
from signoff.audit.trail import record
from signoff.errors import Invalid, NotFound
from signoff.ids import parse_id
from signoff.text import clean_text

PREFIX = "signoff_"  # Lets secret scanners recognise a leaked token.
NAME_CHARACTERS = 64


def digest_of(secret: str) -> str:
    """A fast hash is enough: unlike a password, 256 random bits cannot be guessed."""
    return hashlib.sha256(clean_text(secret).encode()).hexdigest()


@transaction.atomic
def create_token(member: Member, name: str = "", *, by_operator: bool = False) -> str:
    name = clean_text(name).strip()
    if len(name) > NAME_CHARACTERS:
        raise Invalid(
            "invalid_name",
            f"A token's name has at most {NAME_CHARACTERS} characters.",
            field="name",
        )
    secret = PREFIX + secrets.token_urlsafe(32)
    token = member.tokens.create(name=name, digest=digest_of(secret), ending=secret[-4:])
    _record(member, "token.created", token, None if by_operator else member.user)
    return secret


def token_for(secret: str) -> ApiToken:
    return ApiToken.objects.get(digest=digest_of(secret))


def member_for_token(secret: str) -> Member | None:
    members = Member.objects.select_related("user", "team")
    return members.filter(tokens__digest=digest_of(secret), user__is_active=True).first()


@transaction.atomic
def revoke_token(member: Member, token_id: str) -> None:
    found = member.tokens.filter(id=parse_id(token_id, "token"))
    token = found.select_for_update().first()
    if token is None:
        raise NotFound("token")
    found.delete()
    _record(member, "token.revoked", token, member.user)


def _record(member: Member, type: str, token: ApiToken, actor: User | None) -> None:
    content = {"username": member.user.username, "token": token.id, "name": token.name}
    record(member.team_id, type, content, actor=actor, subject=member.user_id)
