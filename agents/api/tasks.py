"""Background tasks."""

from typing import Any
from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from agents import actions, shapes
from agents.access import access_session, access_task
from agents.api.filters import OfTurn
from agents.models import Task
from signoff.accounts.scopes import Scope
from signoff.api.operations import Page, operation
from signoff.api.queries import choice
from signoff.api.views import ApiView, each


class TaskFilters(OfTurn):
    status = choice(Task.Status.values)
    lookups = {**OfTurn.lookups, "status": "status"}


class Tasks(ApiView):
    @operation("list_tasks", Page[shapes.TaskData], query=TaskFilters)
    def get(self, request: Request, id: str) -> Response:
        """List background tasks."""
        return self.page(access_session(self.member, id).tasks.all(), each(shapes.show_task))


class OneTask(ApiView):
    @operation("get_task", shapes.TaskData)
    def get(self, request: Request, id: str) -> Response:
        """Get a background task."""
        return Response(shapes.show_task(access_task(self.member, id)))


class CancelTask(ApiView):
    scope = Scope.WRITE

    @operation("cancel_task", shapes.TaskData, status=202, errors={403: "not_yours"})
    def post(self, request: Request, id: str) -> Response:
        """Cancel a background task."""
        actions.cancel_task(self.member, access_task(self.member, id))
        return Response(shapes.show_task(access_task(self.member, id)), status=202)

    def subjects_of(self, answer: Any) -> list[UUID]:
        return list(Task.objects.filter(id=answer["id"]).values_list("session", flat=True))
