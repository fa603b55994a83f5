from rest_framework.request import Request
from rest_framework.response import Response

from agents.access import find
from approvals.grants.access import grants_of, in_force
from approvals.grants.actions import revoke_grant
from approvals.grants.shapes import GrantData, show_grant
from signoff.accounts.scopes import Scope
from signoff.api.operations import Page, operation
from signoff.api.queries import Id, Paging, Username, text
from signoff.api.views import ApiView, each


class GrantFilters(Paging):
    user = Username(required=False)
    agent = text("An agent's name.")
    tool = text("A tool's name.")
    session = Id(required=False)
    lookups = {"user": "user__username", "agent": "agent", "tool": "tool", "session": "session_id"}


class Grants(ApiView):
    @operation("list_grants", Page[GrantData], query=GrantFilters)
    def get(self, request: Request) -> Response:
        """List grants.

        Those in force: the caller's own, or the team's for admins and auditors.
        """
        return self.page(in_force(grants_of(self.member)), each(show_grant), newest_first=True)


class OneGrant(ApiView):
    scope = Scope.DECIDE

    @operation("get_grant", GrantData)
    def get(self, request: Request, id: str) -> Response:
        """Get a grant."""
        return Response(show_grant(find(grants_of(self.member), id, "grant")))

    @operation("revoke_grant")
    def delete(self, request: Request, id: str) -> Response:
        """Revoke a grant."""
        revoke_grant(self.member, find(grants_of(self.member), id, "grant"))
        return Response(status=204)
