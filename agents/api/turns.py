import asyncio
from contextlib import suppress
from typing import Any
from uuid import UUID

from asgiref.sync import sync_to_async
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.http.response import HttpResponseBase
from django.views.decorators.csrf import csrf_exempt
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents import actions
from agents.access import access_session, access_turn, find
from agents.events.pushes import SESSIONS
from agents.models import Outcome, Turn
from agents.shapes import TurnData, show_turns
from signoff.accounts.scopes import Scope
from signoff.api.operations import Page, documented_as, operation
from signoff.api.queries import Paging, Query, choice
from signoff.api.views import ApiView
from signoff.db import threads
from signoff.errors import Problem
from signoff.sockets import identify
from signoff.web.problems import problem_response

LONGEST_WAIT_SECONDS = 300
_AT_REST = (Turn.Status.WAITING, Turn.Status.ENDED)


class TurnFilters(Paging):
    status = choice(Turn.Status.values)
    outcome = choice(Outcome.values)
    origin = choice(Turn.Origin.values)
    lookups = {"status": "status", "outcome": "outcome", "origin": "origin"}


class Patience(Query):
    wait = serializers.FloatField(
        default=0,
        min_value=0,
        help_text=f"Seconds. More than {LONGEST_WAIT_SECONDS} counts as that.",
    )


class Turns(ApiView):
    @operation("list_turns", Page[TurnData], query=TurnFilters)
    def get(self, request: Request, id: str) -> Response:
        """List turns."""
        turns = access_session(self.member, id).turns.defer("context", "caller_tools")
        return self.page(turns.select_related("actor"), show_turns)


class CancelTurn(ApiView):
    scope = Scope.WRITE

    @operation("cancel_turn", TurnData, status=202, errors={403: "not_yours"})
    def post(self, request: Request, id: str) -> Response:
        """Cancel a turn.

        Its tasks are stopped too.
        """
        turn = access_turn(self.member, id)
        actions.cancel_turn(self.member, turn)
        return Response(_read_turn(turn.id), status=202)


class RetryTurn(ApiView):
    scope = Scope.WRITE

    @operation(
        "retry_turn",
        TurnData,
        status=202,
        errors={403: "not_yours", 409: "not_latest not_retryable agent_removed"},
    )
    def post(self, request: Request, id: str) -> Response:
        """Retry a turn.

        The answer is a new turn that goes on from the history, with the same `output_schema`,
        `context` and `tools`. Only the actor may retry, and only the latest turn, if it ended as
        `failed`, `max_rounds` or `truncated`. A tool with a call in doubt in any of these turns
        needs approval.
        """
        retry = actions.retry_turn(self.member, access_turn(self.member, id))
        return Response(_read_turn(retry.id), status=202)


class _Unfinished(Response):
    """The turn as it is now, for a caller who is willing to wait for more."""

    def __init__(self, turn: TurnData, seconds: float) -> None:
        super().__init__(turn)
        self.seconds = seconds


class _OneTurn(ApiView):
    @operation("get_turn", TurnData, query=Patience)
    def get(self, request: Request, id: str) -> Response:
        """Get a turn, or wait for it.

        With `wait`, the answer comes as soon as the turn waits or has ended, or when the time is
        up.
        """
        turn = show_turns([access_turn(self.member, id)])[0]
        seconds = min(self.query["wait"], LONGEST_WAIT_SECONDS)
        if not seconds or turn["status"] in _AT_REST:
            return Response(turn)
        connection.close()  # Back to the pool for the length of the wait.
        return _Unfinished(turn, seconds)


_one_turn = sync_to_async(_OneTurn.as_view())


@documented_as(_OneTurn)
@csrf_exempt  # ``ApiView`` checks a browser's token itself.
async def one_turn(request: HttpRequest, id: str) -> HttpResponseBase:
    response: Any = await _one_turn(request, id=id)
    if not isinstance(response, _Unfinished):
        return response  # type: ignore[no-any-return]
    turn_id = UUID(response.data["id"])
    with suppress(TimeoutError):
        async with asyncio.timeout(response.seconds):
            await _come_to_rest(UUID(response.data["session"]), turn_id)
    try:
        return JsonResponse(dict(await threads.read(_read_if_allowed, request, turn_id)))
    except Problem as problem:
        return problem_response(problem)


async def _come_to_rest(session_id: UUID, turn_id: UUID) -> None:
    under_way = Turn.objects.filter(id=turn_id).exclude(status__in=_AT_REST)
    with SESSIONS.subscribe(session_id) as subscription:
        while await threads.read(under_way.exists):
            while not any("seq" in push or "gone" in push for push in await subscription.take()):
                pass


def _read_turn(turn_id: UUID) -> TurnData:
    return show_turns([find(Turn.objects.select_related("actor"), turn_id, "turn")])[0]


def _read_if_allowed(request: HttpRequest, turn_id: UUID) -> TurnData:
    """Access may have ended during the wait."""
    return show_turns([access_turn(identify(request.headers), turn_id)])[0]
