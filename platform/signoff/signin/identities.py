"""Whose account an identity at the provider is. An identity is an issuer and a subject."""

import itertools

from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.hashers import make_password
from django.db import IntegrityError, transaction
from django.db.models import Q

from signoff.accounts import links
from signoff.accounts.access import may_use_password
from signoff.accounts.models import User
from signoff.audit.trail import record_for_user
from signoff.errors import Conflict, Forbidden
from signoff.signin.claims import Person
from signoff.signin.config import Provider
from signoff.signin.mapping import apply_standings, standings_for

_STEM_CHARACTERS = 140


class NotAdmitted(Forbidden):
    def __init__(self, provider: Provider) -> None:
        super().__init__(
            "not_admitted",
            f"{provider.name} knows you, but none of your groups there has a team on this site. "
            "Ask whoever runs it for access, or an admin of your team for an invitation.",
        )


class Namesake(Conflict):
    def __init__(self) -> None:
        detail = "An account with your username or email address is here already."
        super().__init__("namesake", detail)


def is_linked(user: User, provider: Provider) -> bool:
    return bool(SocialAccount.objects.filter(user=user, provider=provider.issuer).exists())


def admit(
    provider: Provider, person: Person, *, invited: bool, apart: bool, time_zone: str
) -> User:
    """Their account, in the teams that the mapping gives them now. It may be deactivated.

    With ``apart`` they have said that an account with a like name is not theirs.
    """
    standings = standings_for(person.groups)
    if (user := _owner(provider, person)) is None:
        if not (standings or invited):
            raise NotAdmitted(provider)
        _check_namesakes(provider, person, apart=apart)
        user = _create(provider, person, time_zone)
    apply_standings(user, standings)
    if user.is_active and not (invited or user.is_superuser or user.memberships.exists()):
        raise NotAdmitted(provider)
    return user


def link(user: User, provider: Provider, person: Person) -> None:
    # Someone who has only the provider is asked for nothing, so a borrowed browser would do.
    if is_linked(user, provider) and _owner(provider, person) != user:
        detail = f"Your account is linked to another at {provider.name}. Unlink that first."
        raise Conflict("already_linked", detail)
    with transaction.atomic():
        _bind(user, provider, person)
    apply_standings(user, standings_for(person.groups))


def link_by_token(token: str, provider: Provider, person: Person) -> User:
    """While passwords are off, this is what the operator's one-time link does."""
    with transaction.atomic():
        user = links.spend_link(token)
        _bind(user, provider, person)
    apply_standings(user, standings_for(person.groups))
    return user


def can_unlink(user: User) -> bool:
    return user.has_usable_password() and may_use_password(user)


def unlink(user: User, provider: Provider) -> None:
    if not can_unlink(user):
        raise Conflict("only_way_in", f"Without {provider.name}, you could not sign in.")
    with transaction.atomic():
        deleted, _ = SocialAccount.objects.filter(user=user, provider=provider.issuer).delete()
        if deleted:
            record_for_user(user, "user.identity_unlinked", {"issuer": provider.issuer}, actor=user)
    # Or unlinking would be a way to keep what the provider is about to take.
    apply_standings(user, {})


def _owner(provider: Provider, person: Person) -> User | None:
    identity = {"socialaccount__provider": provider.issuer, "socialaccount__uid": person.subject}
    return User.objects.filter(**identity).first()


def _check_namesakes(provider: Provider, person: Person, *, apart: bool) -> None:
    alike = Q(username=person.username) | (Q(email__iexact=person.email) if person.email else Q())
    namesakes = User.objects.filter(alike).exclude(socialaccount__provider=provider.issuer)
    if namesakes.filter(is_active=False).exists():
        raise Forbidden(
            "namesake_deactivated",
            "An account with your username or email address is deactivated. Ask whoever runs "
            "this site.",
        )
    if not apart and namesakes.exists():
        raise Namesake


def _create(provider: Provider, person: Person, time_zone: str) -> User:
    fields = {"first_name": person.name, "email": person.email, "time_zone": time_zone}
    try:
        with transaction.atomic():
            username = _free_username(person.username)
            user = User.objects.create(username=username, password=make_password(None), **fields)
            SocialAccount.objects.create(user=user, provider=provider.issuer, uid=person.subject)
    except IntegrityError:
        if winner := _owner(provider, person):
            return winner
        raise Conflict("username_taken", "Someone took your username just now.") from None
    return user


def _free_username(wanted: str) -> str:
    stem = wanted[:_STEM_CHARACTERS]
    taken = set(User.objects.filter(username__startswith=stem).values_list("username", flat=True))
    names = itertools.chain([wanted], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)


def _bind(user: User, provider: Provider, person: Person) -> None:
    """It takes the place of the identity that they had."""
    User.objects.select_for_update(no_key=True).get(id=user.id)
    identities = SocialAccount.objects.filter(provider=provider.issuer)
    identity, is_new = identities.get_or_create(
        {"user": user}, provider=provider.issuer, uid=person.subject
    )
    if identity.user_id != user.id:
        detail = f"That {provider.name} account is linked to another account on this site."
        raise Conflict("identity_taken", detail)
    identities.filter(user=user).exclude(id=identity.id).delete()
    if is_new:
        content = {"issuer": provider.issuer, "subject": person.subject}
        record_for_user(user, "user.identity_linked", content, actor=user)
