from rest_framework.request import Request
from rest_framework.response import Response

from agents.access import access_session
from agents.planning.actions import clear_plan
from agents.planning.shapes import PlanData, show_plan
from signoff.accounts.scopes import Scope
from signoff.api.operations import operation
from signoff.api.views import ApiView


class Plan(ApiView):
    scope = Scope.WRITE

    @operation("get_plan", PlanData)
    def get(self, request: Request, id: str) -> Response:
        """Get a session's plan.

        The agent writes it while the session's `planning` is true. It submits it by calling
        `submit_plan`, which waits for an approval.
        """
        return Response(show_plan(access_session(self.member, id)))

    @operation("clear_plan", errors={403: "not_owner", 409: "still_planning"})
    def delete(self, request: Request, id: str) -> Response:
        """Clear a session's plan.

        The agent is no longer reminded of it. Its events and its receipt stay.
        """
        clear_plan(self.member, access_session(self.member, id))
        return Response(status=204)
