from rest_framework.request import Request
from rest_framework.response import Response

from agents.access import find
from approvals.grants import grants_of, in_force, revoke_grant, show_grant
from signoff.accounts.scopes import Scope
from signoff.api.views import ApiView, each


class Grants(ApiView):
    def get(self, request: Request) -> Response:
        return self.page(in_force(grants_of(self.member)), each(show_grant), newest_first=True)


class OneGrant(ApiView):
    scope = Scope.DECIDE

    def get(self, request: Request, id: str) -> Response:
        return Response(show_grant(find(grants_of(self.member), id, "grant")))

    def delete(self, request: Request, id: str) -> Response:
        revoke_grant(self.member, find(grants_of(self.member), id, "grant"))
        return Response(status=204)
