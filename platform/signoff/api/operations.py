"""How a handler says what it takes and gives. The OpenAPI document is made from this.

A declaration is in force, so it cannot drift: the query is read by it, no other body can be
parsed, and the tests check each answer that they get against it.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, Generic, TypeVar, cast, get_origin

from rest_framework.serializers import Serializer
from typing_extensions import TypedDict

from signoff.api.queries import Paging, Query, read_query

Item = TypeVar("Item")
Handler = TypeVar("Handler", bound=Callable[..., Any])


class Page(TypedDict, Generic[Item]):
    results: list[Item]
    next: str | None
    """The address of the next page, or null on the last."""


@dataclass(frozen=True)
class Operation:
    id: str
    summary: str
    description: str
    answer: Any
    statuses: Sequence[int]
    media: Sequence[str]
    query: type[Query]
    body: Any
    form: type[Serializer[Any]] | None
    headers: Mapping[str, str]
    errors: Mapping[int, str]


def operation(
    id: str,
    answer: Any = None,
    *,
    status: int | Sequence[int] | None = None,
    media: Sequence[str] = (),
    query: type[Query] | None = None,
    body: Any = None,
    form: type[Serializer[Any]] | None = None,
    headers: Mapping[str, str] | None = None,
    errors: Mapping[int, str] | None = None,
) -> Callable[[Handler], Handler]:
    """Declare a handler, whose docstring is a title and then a description in Markdown.

    ``id``: a verb and a noun. Generated clients name a method after it, so it never changes.
    ``answer``: the type of the JSON answer. ``media``: the types of answers that are not JSON.
    ``status``: by default 200, or 204 if there is no answer.
    ``query``: what ``self.query`` holds. By default nothing, or ``Paging`` for a ``Page``.
    ``body``: the serializer for ``self.parse``, or a type for a handler that reads ``self.body``.
    ``form``: the fields of a multipart body. ``headers``: what those that it reads are for.
    ``errors``: by status, the codes of its own refusals, with spaces between them.
    """
    status = status or (200 if answer or media else 204)

    def declare(handler: Handler) -> Handler:
        summary, _, description = (inspect.getdoc(handler) or "").partition("\n")
        declared = Operation(
            id=id,
            summary=summary.rstrip("."),
            description=description.strip(),
            answer=answer,
            statuses=[status] if isinstance(status, int) else status,
            media=media,
            query=query or (Paging if get_origin(answer) is Page else Query),
            body=body,
            form=form,
            headers=headers or {},
            errors=errors or {},
        )

        @wraps(handler)
        def handle(view: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
            if view.operation is None:  # One handler may answer by calling another.
                view.operation = declared
                view.query = read_query(declared.query, request.query_params)
            return handler(view, request, *args, **kwargs)

        handle.operation = declared  # type: ignore[attr-defined]
        return cast(Handler, handle)

    return declare


def documented_as(view: type) -> Callable[[Handler], Handler]:
    """For a plain function that hands its requests to that view."""

    def mark(function: Handler) -> Handler:
        function.cls = view  # type: ignore[attr-defined]
        return function

    return mark
