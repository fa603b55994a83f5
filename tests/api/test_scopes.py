"""What a token may do, on every route."""

import re

from django.urls import get_resolver

from signoff.accounts.scopes import Scope
from signoff.accounts.tokens import create_token
from signoff.api.views import ApiView
from tests.rig.cast import JsonClient

CHANGES = ("post", "put", "patch", "delete")


def routes(resolver=None, prefix=""):
    for entry in (resolver or get_resolver()).url_patterns:
        route = prefix + str(entry.pattern)
        if hasattr(entry, "url_patterns"):
            yield from routes(entry, route)
        elif route.startswith("api/"):
            yield route, getattr(entry.callback, "cls", None)


def views(base=ApiView):
    for view in base.__subclasses__():
        yield view
        yield from views(view)


def holder(member, *scopes, **terms):
    secret = create_token(member, scopes=scopes, **terms)
    return JsonClient(headers={"Authorization": f"Bearer {secret}"})


def test_every_view_that_changes_something_declares_its_scope():
    assert list(routes())  # Imports the views.
    changing = [view for view in views() if any(hasattr(view, method) for method in CHANGES)]
    own = [view for view in changing if not view.__module__.startswith("tests.")]

    assert [view for view in own if not hasattr(view, "scope")] == []


def test_each_route_refuses_an_admins_token_that_has_every_other_scope(cast):
    narrow = set(Scope) - {Scope.ALL}
    lacking = {scope: holder(cast.admin, *narrow - {scope}) for scope in Scope}
    asked = [
        (method, route, view.scope_for(method))
        for route, view in routes()
        for method in ("get", *CHANGES)
        if hasattr(view, method)
    ]
    asked += [
        ("get", "api/v1/turns/<id>", "read"),
        ("post", "api/v1/settings/rules/r/replay", "read"),
    ]

    for method, route, scope in asked:
        answer = getattr(lacking[scope], method)("/" + re.sub("<.*?>", "x", route))
        assert answer.status_code == 403, (method, route)
        assert (answer.json()["code"], answer.json()["scope"]) == ("insufficient_scope", scope)
