"""Reads a request's query parameters, and refuses those that its route does not take."""

from typing import Any, ClassVar

from django.http import QueryDict
from rest_framework import serializers

from signoff.api.bodies import first_error, hint_for
from signoff.errors import Invalid
from signoff.text import clean_text, shorten

PAGE_SIZE = 100
LARGEST_PAGE_SIZE = 1000


class Query(serializers.Serializer[Any]):
    """``lookups`` maps parameters to Django lookups, by which ``ApiView.page`` filters."""

    lookups: ClassVar[dict[str, str]] = {}


class Limited(Query):
    limit = serializers.IntegerField(
        default=PAGE_SIZE,
        min_value=1,
        max_value=LARGEST_PAGE_SIZE,
        help_text="The most results on a page.",
    )


class Paging(Limited):
    order = serializers.ChoiceField(
        ["oldest", "newest"], required=False, help_text="Which come first."
    )
    cursor = serializers.CharField(required=False, help_text="As it is in a page's `next` link.")


def read_query(query_class: type[Query], given: QueryDict) -> dict[str, Any]:
    """An empty parameter counts as left out, as it does in a form."""
    texts = {name: clean_text(text) for name, text in given.dict().items() if text.strip()}
    query = query_class(data=texts)
    for name, values in given.lists():
        if name not in query.fields:
            hint = hint_for(name, query.fields, "parameters") or "This route takes none."
            name = shorten(name, 60)
            detail = f"{name}: There is no such parameter. {hint}"
            raise Invalid("unknown_parameter", detail, field=name)
        if len(values) > 1:
            raise Invalid("invalid_parameter", f"{name}: Give this only once.", field=name)
    if not query.is_valid():
        error = first_error(query.errors)
        raise Invalid("invalid_parameter", error.detail, field=error.field)
    return dict(query.validated_data)
