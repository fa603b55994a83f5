"""What a session can be started with: agents, models and profiles."""

from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from agents import shapes
from agents.access import agents_of
from agents.kernel.gate import gate
from agents.model_choice import offered_models
from signoff.api.operations import Page, operation
from signoff.api.queries import Slicing
from signoff.api.views import ApiView, each


class ProfileData(TypedDict):
    name: str
    description: str


class Agents(ApiView):
    @operation("list_agents", Page[shapes.AgentData])
    def get(self, request: Request) -> Response:
        """List agents."""
        return self.page(agents_of(self.member), each(shapes.show_agent))


class Models(ApiView):
    @operation("list_models", Page[shapes.ModelData])
    def get(self, request: Request) -> Response:
        """List models.

        Those that a session can be switched to.
        """
        return self.page(offered_models(self.member.team_id), each(shapes.show_model))


class Profiles(ApiView):
    @operation("list_profiles", Page[ProfileData], query=Slicing)
    def get(self, request: Request) -> Response:
        """List profiles.

        The sets of rules that a session can be put under.
        """
        profiles = list(gate().profiles(self.member.team_id).items())
        return Response(self.slice(profiles, lambda p: ProfileData(name=p[0], description=p[1])))
