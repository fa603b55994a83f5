from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.mcp import credentials, oversight
from agents.mcp.models import Link, Server
from signoff.accounts.scopes import Scope
from signoff.api.operations import Page, operation
from signoff.api.queries import Slicing
from signoff.api.views import ApiView


class Token(serializers.Serializer[Any]):
    token = serializers.CharField(allow_blank=True)
    url = serializers.CharField(
        default=None, help_text="Refuse if this is no longer the server's address."
    )


class Review(serializers.Serializer[Any]):
    through = serializers.CharField(help_text="The id of the last change that was reviewed.")


class ConnectionData(oversight.StateData):
    server: str
    url: str
    has_token: bool


def show_connection(server: Server, link: Link | None) -> ConnectionData:
    state = oversight.show_state(link)
    return {"server": server.name, "url": server.url, "has_token": link is not None, **state}


class Connections(ApiView):
    @operation("list_mcp_connections", Page[ConnectionData], query=Slicing)
    def get(self, request: Request) -> Response:
        """List your connections.

        The servers that take the caller's own token.
        """
        own = credentials.connections_of(self.member)
        return Response(self.slice(own, lambda pair: show_connection(*pair)))


class OneConnection(ApiView):
    scope = Scope.ALL

    @operation("connect_mcp_server", ConnectionData, body=Token, errors={409: "address_changed"})
    def put(self, request: Request, name: str) -> Response:
        """Give a server your token."""
        link = credentials.give_token(self.member, name, **self.parse(Token))
        return Response(show_connection(link.server, link))

    @operation("disconnect_mcp_server")
    def delete(self, request: Request, name: str) -> Response:
        """Remove your token."""
        credentials.remove_token(self.member, name)
        return Response(status=204)


class OneServer(ApiView):
    @operation("get_mcp_server", oversight.ServerData, errors={403: "admins_only"})
    def get(self, request: Request, name: str) -> Response:
        """Get a server's state and tools.

        For admins and auditors. Its entry is at `/settings/mcp_servers/{name}`.
        """
        return Response(oversight.show_server(oversight.access_server(self.member, name)))


class CheckServer(ApiView):
    scope = Scope.ALL

    @operation("check_mcp_server", oversight.ServerData, status=202, errors={403: "admins_only"})
    def post(self, request: Request, name: str) -> Response:
        """Check a server.

        Its tools are listed anew within a few seconds.
        """
        server = oversight.access_server(self.member, name)
        oversight.check_soon(self.member, server)
        return Response(oversight.show_server(server), status=202)


class ReviewChanges(ApiView):
    scope = Scope.ALL

    @operation("review_mcp_changes", oversight.ServerData, body=Review, errors={403: "admins_only"})
    def post(self, request: Request, name: str) -> Response:
        """Mark changes to its tools as reviewed."""
        server = oversight.access_server(self.member, name)
        oversight.review_changes(self.member, server, **self.parse(Review))
        return Response(oversight.show_server(server))


urlpatterns = [
    path("mcp/connections", Connections.as_view()),
    path("mcp/connections/<name>", OneConnection.as_view()),
    path("mcp/servers/<name>", OneServer.as_view()),
    path("mcp/servers/<name>/check", CheckServer.as_view()),
    path("mcp/servers/<name>/review", ReviewChanges.as_view()),
]
