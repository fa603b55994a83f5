"""What the provider says about a person, read without trusting its shape."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from signoff.accounts.members import checked_personal_username
from signoff.accounts.profile import checked_display_name, checked_email
from signoff.errors import Invalid, Problem
from signoff.text import clean_text

_SUBJECT = re.compile(r"[ -~]{1,191}")  # django-allauth stores no more.


class ProviderFault(Problem):
    """The provider did not answer, or not as OpenID Connect says."""

    status = 502

    def __init__(self, detail: str) -> None:
        super().__init__("provider_fault", detail)


@dataclass(frozen=True)
class Person:
    """Only ``subject`` says who they are. The names are suggestions for a new account."""

    subject: str
    groups: frozenset[str]
    username: str
    name: str
    email: str

    @classmethod
    def read(cls, claims: dict[str, Any], groups_claim: str) -> Self:
        subject = claims.get("sub")
        if not (isinstance(subject, str) and _SUBJECT.fullmatch(subject)):
            raise ProviderFault("Its ID token has no subject of at most 191 ASCII characters.")
        email = _checked(checked_email, claims.get("email"))
        username = _checked(checked_personal_username, claims.get("preferred_username"))
        return cls(
            subject,
            _groups(claims, groups_claim),
            username or _checked(checked_personal_username, email.partition("@")[0]) or "user",
            _checked(checked_display_name, claims.get("name")),
            email,
        )


def _checked(check: Callable[[str], str], value: object) -> str:
    try:
        return check(clean_text(value)) if isinstance(value, str) else ""
    except Invalid:
        return ""


def _groups(claims: dict[str, Any], name: str) -> frozenset[str]:
    """Providers leave the claim out for someone who is in no group."""
    found: Any = claims
    # A claim's name may be a URL, with dots of its own.
    for key in [name] if name in claims else name.split("."):
        found = found.get(key) if isinstance(found, dict) else None
    elsewhere = claims.get("_claim_names")
    if found is None and isinstance(elsewhere, dict) and name in elsewhere:
        raise ProviderFault("It left your groups out, because there are too many.")
    groups = [found] if isinstance(found, str) else [] if found is None else found
    if not (isinstance(groups, list) and all(isinstance(group, str) for group in groups)):
        raise ProviderFault(f"Its claim {name} is not a list of names.")
    return frozenset(unicodedata.normalize("NFC", group) for group in groups)
