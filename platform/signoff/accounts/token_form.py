"""The form that makes a token, on a person's page and on a service account's."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest

from signoff.accounts.models import Member
from signoff.accounts.scopes import Scope
from signoff.errors import Conflict, Invalid

_LIFETIMES = ("1 day", "7 days", "30 days", "90 days", "365 days", "never")
_DEFAULTS = {"name": "", "scopes": [Scope.READ, Scope.WRITE], "expires_after": "90 days"}


def tokens_context(
    request: HttpRequest, holder: Member, create: Callable[..., str]
) -> tuple[dict[str, Any], int]:
    """Make the token that a POST asks for. Returns the page's context and its status.

    No redirect can follow: the secret would have to be kept somewhere on the way.
    """
    context = {
        "tokens": holder.tokens.order_by("-id"),
        "scopes": Scope.choices,
        "lifetimes": _LIFETIMES,
        "typed": _DEFAULTS,
    }
    if request.method != "POST":
        return context, 200
    typed = {name: request.POST.get(name, _DEFAULTS[name]) for name in ("name", "expires_after")}
    typed["scopes"] = request.POST.getlist("scopes")
    try:
        return context | {"secret": create(**typed)}, 200
    except (Invalid, Conflict) as problem:
        problem.detail = problem.detail.removeprefix(f"{problem.field}: ")
        return context | {"typed": typed, "problem": problem}, problem.status
