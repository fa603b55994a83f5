"""``/v1``. A plain view takes the request, and an async one waits for the reply."""

import json
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from functools import partial
from typing import Any

from asgiref.sync import sync_to_async
from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.views.decorators.csrf import csrf_exempt
from rest_framework.request import Request
from rest_framework.response import Response

from agents.access import access_session, agents_of, find
from agents.completions import wire
from agents.completions.actions import open_exchange
from agents.completions.asking import read_asking
from agents.completions.models import Exchange
from agents.completions.replying import Replier, Reply
from signoff.accounts.models import Member
from signoff.accounts.scopes import Scope
from signoff.api.streams import event_stream
from signoff.api.views import ApiView
from signoff.errors import NotFound, Problem
from signoff.formats.digests import json_digest
from signoff.sockets import identify
from signoff.text import clean_text
from signoff.web.problems import as_problem, problem_response
from signoff.web.revoking import forward_while_allowed

# The official clients send the first, and heed the second.
_RETRY_COUNT = "X-Stainless-Retry-Count"
_SHOULD_RETRY = "X-Should-Retry"


class _View(ApiView):
    def handle_exception(self, exc: Exception) -> Any:
        return _in_their_words(super().handle_exception(exc))


class Models(_View):
    def get(self, request: Request) -> Response:
        agents = agents_of(self.member).select_related("team").order_by("name")
        return Response({"object": "list", "data": [wire.show_agent(agent) for agent in agents]})


class OneModel(_View):
    def get(self, request: Request, name: str) -> Response:
        if agent := agents_of(self.member).filter(name=clean_text(name)).first():
            return Response(wire.show_agent(agent))
        raise NotFound("agent")


class _Accept(_View):
    """Its answer is only a ticket, so an ``Idempotency-Key`` replays a stream as well."""

    scope = Scope.WRITE

    def post(self, request: Request) -> Response:
        self.member.require_scope(Scope.READ)
        asking = read_asking(self.body)
        is_retry = request.headers.get(_RETRY_COUNT, "0") != "0"
        exchange = open_exchange(self.member, asking, json_digest(self.body), is_retry=is_retry)
        usage = asking.stream_options and asking.stream_options.include_usage
        return Response({"exchange": exchange.id, "stream": asking.stream, "usage": usage})

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        response: Any = super().dispatch(request, *args, **kwargs)
        if isinstance(response, Response):
            response.render()
        if response.status_code == 200:
            response.member, response.ticket = self.member, json.loads(response.content)
            exchanges = Exchange.objects.select_related("session__agent")
            response.exchange = find(exchanges, response.ticket["exchange"], "session")
            connection.close()  # Back to the pool for the length of the turn.
        return response  # type: ignore[no-any-return]


_accept = sync_to_async(_Accept.as_view())


@csrf_exempt  # ``ApiView`` checks a browser's token itself.
async def complete_chat(request: HttpRequest) -> HttpResponseBase:
    try:
        accepted: Any = await _accept(request)
        if accepted.status_code != 200:
            return accepted  # type: ignore[no-any-return]
        response = await _answer(request, accepted.member, accepted.exchange, accepted.ticket)
    except Exception as error:
        if (problem := as_problem(error)) is None:
            raise
        return _in_their_words(problem_response(problem))
    for name, value in accepted.items():
        response.setdefault(name, value)
    return response


@csrf_exempt
def nothing_else(request: HttpRequest) -> HttpResponse:
    detail = "Under /v1 there are only /models and /chat/completions."
    return JsonResponse(wire.show_error(404, "not_found", detail), status=404)


async def _answer(
    request: HttpRequest, member: Member, exchange: Exchange, ticket: dict[str, Any]
) -> HttpResponseBase:
    site_url = settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")
    pieces = Replier(exchange, site_url, streams=bool(ticket["stream"])).pieces()
    check = partial(_check_access, request, exchange)
    if ticket["stream"]:
        chunks = _as_chunks(exchange, pieces, usage=bool(ticket["usage"]))
        return event_stream(chunks, member, check, _as_error_event)
    reply = await _last_of(pieces, member, check)
    if error := reply.get("error"):  # Asking again would run the turn's calls again.
        body = wire.show_error(502, **error) | {"signoff": reply["signoff"]}
        return JsonResponse(body, status=502, headers={_SHOULD_RETRY: "false"})
    return JsonResponse(wire.show_completion(exchange, reply))


async def _last_of(pieces: AsyncGenerator[Any], member: Member, check: Callable[[], None]) -> Reply:
    taken: list[Reply] = []

    async def take(piece: Reply) -> None:
        taken.append(piece)

    await forward_while_allowed(pieces, take, member.user_id, check, until=member.access_ends_at)
    return taken[-1]


async def _as_chunks(
    exchange: Exchange, pieces: AsyncGenerator[str | Reply], *, usage: bool
) -> AsyncGenerator[str]:
    yield wire.chunk(exchange, role="assistant")
    sent = 0
    async with aclosing(pieces):
        async for piece in pieces:
            if isinstance(piece, str):
                sent += len(piece)
                yield wire.chunk(exchange, content=piece)
            else:
                yield "".join(wire.last_chunks(exchange, piece, sent, usage=usage))


def _check_access(request: HttpRequest, exchange: Exchange) -> None:
    access_session(identify(request.headers), exchange.session_id)


def _as_error_event(problem: Problem) -> str:
    return wire.as_event(wire.show_error(problem.status, problem.code, problem.detail))


def _in_their_words(response: HttpResponse) -> HttpResponse:
    problem = json.loads(response.content)
    status = 404 if problem["code"] == "unknown_agent" else response.status_code
    body = wire.show_error(status, problem["code"], problem["detail"], problem.get("field"))
    headers = {name: value for name, value in response.items() if name != "Content-Type"}
    headers[_SHOULD_RETRY] = json.dumps(problem["retryable"])
    return JsonResponse(body, status=status, headers=headers)
