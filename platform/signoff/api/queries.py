"""Reads a request's query parameters, and refuses those that its route does not take."""

from collections.abc import Iterable
from typing import Any, ClassVar

from django.http import QueryDict
from rest_framework import serializers

from signoff.accounts.models import User
from signoff.api.bodies import first_error, hint_for, say_more
from signoff.errors import Invalid
from signoff.text import clean_text, shorten

PAGE_SIZE = 100
LARGEST_PAGE_SIZE = 1000


class Query(serializers.Serializer[Any]):
    """``lookups`` maps parameters to Django lookups, by which ``ApiView.page`` filters."""

    lookups: ClassVar[dict[str, str]] = {}


class Id(serializers.UUIDField):
    default_error_messages = {"invalid": "This is not an id."}


class Username(serializers.CharField):
    def to_internal_value(self, data: Any) -> str:
        return User.normalize_username(super().to_internal_value(data)).lower()


class Flag(serializers.BooleanField):
    TRUE_VALUES, FALSE_VALUES = {"true", "1"}, {"false", "0"}
    default_error_messages = {"invalid": "Use true or false."}


def text(description: str) -> serializers.CharField:
    return serializers.CharField(required=False, help_text=description)


def choice(values: Iterable[str], description: str = "") -> serializers.ChoiceField:
    return serializers.ChoiceField(list(values), required=False, help_text=description)


class Limited(Query):
    limit = serializers.IntegerField(
        default=PAGE_SIZE,
        min_value=1,
        max_value=LARGEST_PAGE_SIZE,
        help_text="The most results on a page.",
    )


class Slicing(Limited):
    """For a list that has an order of its own."""

    cursor = text("As it is in a page's `next` link.")


class Paging(Slicing):
    order = choice(["oldest", "newest"], "Which come first.")


def read_query(query_class: type[Query], given: QueryDict) -> dict[str, Any]:
    """An empty parameter counts as left out, as it does in a form."""
    texts = {name: clean_text(each[0]) for name, each in given.lists() if each[0].strip()}
    query = query_class(data=texts)
    for name, values in given.lists():
        if name not in query.fields:
            hint = hint_for(name, query.fields, "parameters") or "This route takes none."
            name = shorten(name, 60)
            detail = f"{name}: There is no such parameter. {hint}"
            raise Invalid("unknown_parameter", detail, field=name)
        if len(values) > 1:
            raise Invalid("invalid_parameter", f"{name}: Give this only once.", field=name)
        if isinstance(query.fields[name], Flag | serializers.ChoiceField) and name in texts:
            texts[name] = texts[name].strip().lower()
    say_more(query)
    if not query.is_valid():
        error = first_error(query.errors)
        raise Invalid("invalid_parameter", error.detail, field=error.field)
    return dict(query.validated_data)
