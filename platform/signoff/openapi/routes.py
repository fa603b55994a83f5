"""Finds the API's routes among the site's addresses."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from django.urls import URLPattern, URLResolver, get_resolver

from signoff.accounts.scopes import Scope
from signoff.api.operations import Operation
from signoff.api.views import ApiView

ROOT = "/api/v1"
_METHODS = ("get", "post", "put", "patch", "delete")


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    scope: Scope | None  # None if it takes no token.
    operation: Operation

    @property
    def path_parameters(self) -> list[str]:
        return re.findall(r"{(\w+)}", self.path)


def declared_routes() -> Iterator[Route]:
    for path, view in api_views():
        for method in _METHODS:
            if declared := getattr(getattr(view, method, None), "operation", None):
                for its_path, operation in view.variants(path, declared):
                    scope = view.scope_for(method) if view.takes_token else None
                    yield Route(method, its_path, scope, operation)


def api_views() -> Iterator[tuple[str, type[ApiView]]]:
    for address, pattern in _walk(get_resolver("signoff.urls").url_patterns, "/"):
        if address.startswith(f"{ROOT}/") and (view := getattr(pattern.callback, "cls", None)):
            yield re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", address.removeprefix(ROOT)), view


def _walk(
    patterns: Iterable[URLPattern | URLResolver], prefix: str
) -> Iterator[tuple[str, URLPattern]]:
    for each in patterns:
        if isinstance(each, URLResolver):
            yield from _walk(each.url_patterns, f"{prefix}{each.pattern}")
        else:
            yield f"{prefix}{each.pattern}", each
