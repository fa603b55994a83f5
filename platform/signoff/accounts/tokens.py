"""API tokens. A secret is shown once, and only its hash is stored."""

import hashlib
import secrets

from signoff.accounts.models import ApiToken, Member
from signoff.errors import Invalid, NotFound
from signoff.ids import parse_id
from signoff.text import clean_text

PREFIX = "signoff_"  # Lets secret scanners recognise a leaked token.
NAME_CHARACTERS = 64


def digest_of(secret: str) -> str:
    """A fast hash is enough: unlike a password, 256 random bits cannot be guessed."""
    return hashlib.sha256(clean_text(secret).encode()).hexdigest()


def create_token(member: Member, name: str = "") -> str:
    name = clean_text(name).strip()
    if len(name) > NAME_CHARACTERS:
        raise Invalid(
            "invalid_name",
            f"A token's name has at most {NAME_CHARACTERS} characters.",
            field="name",
        )
    secret = PREFIX + secrets.token_urlsafe(32)
    ApiToken.objects.create(member=member, name=name, digest=digest_of(secret), ending=secret[-4:])
    return secret


def member_for_token(secret: str) -> Member | None:
    members = Member.objects.select_related("user", "team")
    return members.filter(tokens__digest=digest_of(secret), user__is_active=True).first()


def revoke_token(member: Member, token_id: str) -> None:
    deleted, _ = member.tokens.filter(id=parse_id(token_id, "token")).delete()
    if not deleted:
        raise NotFound("token")
