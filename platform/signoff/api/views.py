"""The base of every API view."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, ClassVar, TypeVar
from uuid import UUID

from django.core.exceptions import ValidationError as FieldValidationError
from django.db.models import Model, QuerySet
from django.http.response import HttpResponseBase
from rest_framework.exceptions import APIException, ValidationError
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.permissions import SAFE_METHODS
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from signoff.accounts.models import Member
from signoff.accounts.scopes import Scope
from signoff.api.authentication import authenticate
from signoff.api.bodies import first_error, read_json, validate
from signoff.api.operations import Operation
from signoff.api.rates import count_request
from signoff.errors import Invalid, Problem
from signoff.idempotency import keys
from signoff.idempotency.attempts import answer_once
from signoff.web.problems import as_problem, method_not_allowed, problem_response

Row = TypeVar("Row", bound=Model)
Item = TypeVar("Item")


class _AlwaysJson(BaseContentNegotiation):
    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class ApiView(APIView):
    """A handler finds the caller in ``self.member``, and raises a ``Problem`` to refuse.

    A token needs ``read_scope`` for GET. A view that takes any other method declares its ``scope``.
    """

    read_scope: ClassVar[Scope] = Scope.READ
    scope: ClassVar[Scope]
    # If not, it has no member and no scope, and finds the request's authority itself.
    takes_token: ClassVar[bool] = True
    # Whether its POST may run again after a crash, because it stores ``attempt_id`` in the
    # action's own transaction. That id is set only for a request with an idempotency key.
    repeatable: ClassVar[bool] = False
    attempt_id = ""

    authentication_classes = ()
    permission_classes = ()
    # Read ``self.body``. The framework's own parsers see nothing of a chunked request.
    parser_classes = ()
    renderer_classes = (JSONRenderer,)
    content_negotiation_class = _AlwaysJson
    metadata_class = None

    member: Member
    # Set by ``@operation``.
    operation: Operation | None = None
    query: dict[str, Any]

    def perform_authentication(self, request: Request) -> None:
        if not self.takes_token:
            return
        self.member = authenticate(request._request)
        request.user = self.member.user
        self.headers.update(count_request(self.member))
        if (method := request.method or "") in self.allowed_methods:
            self.member.require_scope(self.scope_for(method))

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        is_keyed = self.takes_token and keys.HEADER in request.headers
        if request.method == "POST" and is_keyed and hasattr(self, "post"):
            vars(self)["post"] = partial(self._post_once, self.post)

    def _post_once(
        self, post: Callable[..., Response], request: Request, **kwargs: Any
    ) -> HttpResponseBase:
        subjects: set[UUID] = set()

        def act(attempt_id: str) -> HttpResponseBase:
            self.attempt_id = attempt_id
            try:
                response = post(request, **kwargs)
            except Exception as error:
                response = self.handle_exception(error)
            response = self.finalize_response(request, response)
            if isinstance(response, Response):
                response.render()
                for named in (kwargs.get("id"), *self.subjects_of(response.data or {})):
                    with suppress(ValueError):
                        subjects.add(UUID(str(named)))
            return response

        return answer_once(
            self.member, request._request, act, repeatable=self.repeatable, subjects=subjects
        )

    def subjects_of(self, answer: Any) -> Iterable[object]:
        """With the path's id, these must include each session that the answer quotes from."""
        return answer.get("id"), answer.get("session")

    @classmethod
    def scope_for(cls, method: str) -> Scope:
        if method.upper() in SAFE_METHODS:
            return cls.read_scope
        return getattr(cls, "scope", Scope.ALL)  # A test names the view that declares none.

    @classmethod
    def variants(cls, path: str, operation: Operation) -> Iterable[tuple[str, Operation]]:
        """A view whose shapes depend on a part of its path is documented once for each value."""
        return [(path, operation)]

    @cached_property
    def body(self) -> dict[str, Any]:
        return read_json(self.request._request)

    def parse(self, serializer_class: type[Serializer[Any]]) -> dict[str, Any]:
        if self.operation and self.operation.body is not serializer_class:
            raise TypeError(f"{self.operation.id} does not declare {serializer_class.__name__}.")
        return validate(serializer_class, self.body)

    def page(
        self,
        queryset: QuerySet[Row],
        present: Callable[[list[Row]], Sequence[Mapping[str, Any]]],
        *,
        newest_first: bool = False,
        key: str = "id",
    ) -> Response:
        """One page of a list, in order of ``key``. The caller may set ``limit`` and ``order``."""
        limit, queryset = self.page_size, self.filtered(queryset)
        descending = self.query.get("order", "newest" if newest_first else "oldest") == "newest"
        if cursor := self._cursor(queryset.model, key):
            queryset = queryset.filter(**{f"{key}__{'lt' if descending else 'gt'}": cursor})
        rows = list(queryset.order_by(f"-{key}" if descending else key)[: limit + 1])
        following = self.link(cursor=getattr(rows[limit - 1], key)) if len(rows) > limit else None
        return Response({"results": present(rows[:limit]), "next": following})

    def slice(self, items: Sequence[Item], show: Callable[[Item], Any]) -> dict[str, Any]:
        """One page of a list that is not a table's."""
        cursor = self.query.get("cursor", "0")
        if not (cursor.isdecimal() and len(cursor) < 10):
            raise _bad_cursor()
        stop = int(cursor) + self.page_size
        following = self.link(cursor=stop) if stop < len(items) else None
        return {"results": [show(item) for item in items[int(cursor) : stop]], "next": following}

    def filtered(self, queryset: QuerySet[Row]) -> QuerySet[Row]:
        lookups = self.operation.query.lookups if self.operation else {}
        given = {lookup: self.query[name] for name, lookup in lookups.items() if name in self.query}
        return queryset.filter(**given) if given else queryset

    @property
    def page_size(self) -> int:
        return int(self.query["limit"])

    def link(self, **parameters: object) -> str:
        """This request's URL with other query parameters."""
        url = self.request.build_absolute_uri()
        for name, value in parameters.items():
            url = replace_query_param(url, name, str(value))
        return url

    def http_method_not_allowed(self, request: Any, *args: Any, **kwargs: Any) -> Response:
        raise method_not_allowed(self.allowed_methods)

    def options(self, request: Any, *args: Any, **kwargs: Any) -> Response:
        return Response(status=204)

    def handle_exception(self, exc: Exception) -> Any:
        problem = _translate(exc) if isinstance(exc, APIException) else as_problem(exc)
        if problem is None:
            raise exc
        return problem_response(problem)

    def _cursor(self, model: type[Model], key: str) -> Any:
        text = self.query.get("cursor")
        try:
            return model._meta.get_field(key).to_python(text) if text else None  # type: ignore[union-attr]
        except FieldValidationError:
            raise _bad_cursor() from None


def each(
    show: Callable[[Row], Mapping[str, Any]],
) -> Callable[[list[Row]], list[Mapping[str, Any]]]:
    """For ``ApiView.page``, where rows can be shown one by one."""
    return lambda rows: [show(row) for row in rows]


def _bad_cursor() -> Invalid:
    detail = "cursor: This is not a cursor. Follow the list's `next` link as it is."
    return Invalid("invalid_parameter", detail, field="cursor")


def _translate(error: APIException) -> Problem:
    if isinstance(error, ValidationError):
        return first_error(error.detail)
    kind: type[Problem] = type("Refused", (Problem,), {"status": error.status_code})
    return kind(error.default_code, str(error.detail))
