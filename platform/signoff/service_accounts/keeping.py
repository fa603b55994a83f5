"""Which accounts are in one person's hands, and so must not count as two."""

from collections.abc import Iterable

from django.db.models import Q

from signoff.accounts.models import ServiceAccount, User


def tied_to(users: Iterable[User]) -> set[str]:
    """The usernames of their keepers, of what they keep, and of what their keepers also keep."""
    ids = [user.id for user in users]
    keepings = ServiceAccount.keepers.through.objects
    keepers = keepings.filter(serviceaccount__in=ids).values("user")
    pairs = keepings.filter(Q(user__in=ids) | Q(user__in=keepers)).values_list(
        "serviceaccount__user__username", "user__username"
    )
    return {name for pair in pairs for name in pair} if ids else set()


def is_tied(user: User, others: list[User]) -> bool:
    """Among people alone, this takes no query."""
    return any(each.is_service for each in (user, *others)) and user.username in tied_to(others)
