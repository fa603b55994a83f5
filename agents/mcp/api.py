from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.mcp import credentials, oversight
from agents.mcp.models import Link, Server
from signoff.accounts.scopes import Scope
from signoff.api.views import ApiView


class Token(serializers.Serializer[Any]):
    token = serializers.CharField(allow_blank=True)
    url = serializers.CharField(default=None)


class Review(serializers.Serializer[Any]):
    through = serializers.CharField()


def show_connection(server: Server, link: Link | None) -> dict[str, Any]:
    state = oversight.show_state(link)
    return {"server": server.name, "url": server.url, "has_token": link is not None, **state}


class Connections(ApiView):
    def get(self, request: Request) -> Response:
        own = credentials.connections_of(self.member)
        return Response({"results": [show_connection(*pair) for pair in own], "next": None})


class OneConnection(ApiView):
    scope = Scope.ALL

    def put(self, request: Request, name: str) -> Response:
        link = credentials.give_token(self.member, name, **self.parse(Token))
        return Response(show_connection(link.server, link))

    def delete(self, request: Request, name: str) -> Response:
        credentials.remove_token(self.member, name)
        return Response(status=204)


class OneServer(ApiView):
    def get(self, request: Request, name: str) -> Response:
        return Response(oversight.show_server(oversight.access_server(self.member, name)))


class CheckServer(ApiView):
    scope = Scope.ALL

    def post(self, request: Request, name: str) -> Response:
        server = oversight.access_server(self.member, name)
        oversight.check_soon(self.member, server)
        return Response(oversight.show_server(server), status=202)


class ReviewChanges(ApiView):
    scope = Scope.ALL

    def post(self, request: Request, name: str) -> Response:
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
