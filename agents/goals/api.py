from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.access import access_session
from agents.goals import actions
from agents.goals.shapes import GoalData, read_goal, show_goal
from signoff.accounts.scopes import Scope
from signoff.api.operations import operation
from signoff.api.views import ApiView
from signoff.errors import NotFound


def _tokens(help_text: str) -> serializers.IntegerField:
    return serializers.IntegerField(
        default=None,
        allow_null=True,
        min_value=1,
        max_value=actions.MAX_TOKENS,
        help_text=help_text,
    )


class NewGoal(serializers.Serializer[Any]):
    objective = serializers.CharField(help_text="What must be true when the work is done.")
    token_budget = _tokens("Input and output, of its turns, sub-agents, tasks and checks.")


class Resumption(serializers.Serializer[Any]):
    more_tokens = _tokens("On top of what is left. A goal without a budget then has one.")


class SessionGoal(ApiView):
    scope = Scope.WRITE

    @operation("get_goal", GoalData)
    def get(self, request: Request, id: str) -> Response:
        """Get a session's goal.

        An achieved one stays until it is cleared, or another is set.
        """
        if goal := read_goal(access_session(self.member, id).goal_id):
            return Response(goal)
        raise NotFound("goal")

    @operation(
        "set_goal",
        GoalData,
        status=201,
        body=NewGoal,
        errors={409: "goal_exists goal_cannot_run", 413: "objective_too_large"},
    )
    def post(self, request: Request, id: str) -> Response:
        """Set a goal.

        The agent works on it turn after turn, under the caller's authority. Follow the session's
        events until `goal.achieved` or `goal.paused`.
        """
        session, body = access_session(self.member, id), self.parse(NewGoal)
        goal, _ = actions.set_goal(self.member, session, body["objective"], body["token_budget"])
        return Response(show_goal(goal), status=201)

    @operation("clear_goal", errors={403: "not_yours"})
    def delete(self, request: Request, id: str) -> Response:
        """Clear a goal.

        For whoever set it, or the session's owner. Its work ends before the next round.
        """
        actions.clear_goal(self.member, access_session(self.member, id))
        return Response(status=204)


class PauseGoal(ApiView):
    scope = Scope.WRITE

    @operation("pause_goal", GoalData, errors={403: "not_yours"})
    def post(self, request: Request, id: str) -> Response:
        """Pause a goal.

        For whoever set it, or the session's owner. Its turn ends before the next round, and its
        tasks go on. To stop at once, cancel the turn.
        """
        goal = actions.pause_goal(self.member, access_session(self.member, id))
        return Response(show_goal(goal))


class ResumeGoal(ApiView):
    scope = Scope.WRITE

    @operation(
        "resume_goal",
        GoalData,
        body=Resumption,
        errors={403: "not_yours", 409: "not_paused goal_budget_spent goal_cannot_run"},
    )
    def post(self, request: Request, id: str) -> Response:
        """Resume a goal.

        Only for whoever set it.
        """
        session, body = access_session(self.member, id), self.parse(Resumption)
        goal, _ = actions.resume_goal(self.member, session, body["more_tokens"])
        return Response(show_goal(goal))
