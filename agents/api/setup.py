"""What the set-up page does, beyond saving settings."""

from rest_framework.request import Request
from rest_framework.response import Response

from agents.config.models import ModelEntry
from agents.config.starters import Trial, start_demo, try_model
from agents.listing.lists import as_listed
from agents.listing.shapes import ListedSessionData, show_listed
from signoff.accounts.scopes import Scope
from signoff.accounts.teams import require_admin
from signoff.api.operations import operation
from signoff.api.views import ApiView
from signoff.teamfile.entries import draft_entry


class ModelTest(ApiView):
    scope = Scope.ALL

    @operation(
        "test_model",
        Trial,
        body=ModelEntry,
        errors={400: "invalid_configuration", 403: "admins_only"},
    )
    def post(self, request: Request) -> Response:
        """Test a connection to a model.

        It makes one small request with this entry, and saves nothing. With the `name` and the
        address of a stored model, it uses the stored key.
        """
        require_admin(member := self.member)
        entry = {"name": "(untested)"} | self.body
        draft = draft_entry(member, "models", entry, as_operator=member.user.is_superuser)
        return Response(try_model(draft))


class Demo(ApiView):
    scope = Scope.ALL

    @operation("start_demo", ListedSessionData, status=201, errors={403: "admins_only"})
    def post(self, request: Request) -> Response:
        """Start the demo.

        A scripted agent, which needs no model, asks for an approval. It is added to the team if it
        is not there yet. For admins.
        """
        require_admin(self.member)
        session = start_demo(self.member)
        return Response(show_listed(as_listed(self.member, [session]))[0], status=201)
