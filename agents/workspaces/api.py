from dataclasses import asdict
from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from agents.shapes import show_time
from agents.workspaces import actions
from agents.workspaces.descent import Entry
from agents.workspaces.paths import resolve
from agents.workspaces.serving import Download
from signoff.accounts.scopes import Scope
from signoff.api.views import ApiView
from signoff.errors import Invalid


class EntryData(TypedDict):
    path: str
    name: str
    kind: str
    size: int
    modified_at: str | None


def show_entry(entry: Entry) -> EntryData:
    return EntryData(
        path=entry.path,
        name=entry.name,
        kind=entry.kind,
        size=entry.size,
        modified_at=show_time(entry.modified_at),
    )


class NewFolder(serializers.Serializer[Any]):
    path = serializers.CharField(trim_whitespace=False)


class Move(NewFolder):
    to = serializers.CharField(trim_whitespace=False)


class _AtPath(ApiView):
    @property
    def path(self) -> str:
        return resolve(self.request.query_params.get("path", ""))


class Files(_AtPath):
    scope = Scope.WRITE

    def get(self, request: Request) -> Response:
        workspace = actions.workspace_for(self.member)
        entries, volume = workspace.entries(self.path), workspace.volume_of(self.path)
        start = self.query_number("cursor", default=0)
        stop = start + self.page_size
        return Response(
            {
                "results": [show_entry(entry) for entry in entries[start:stop]],
                "next": self.link(cursor=stop) if stop < len(entries) else None,
                "writable": bool(volume and volume.writable),
                "quota": asdict(workspace.usage(self.path)) if volume else None,
            }
        )

    def post(self, request: Request) -> Response:
        replace = request.query_params.get("replace", "false")
        if replace not in ("true", "false"):
            raise Invalid("invalid_parameter", "replace: Use true or false.", field="replace")
        files = request._request.FILES.getlist("file")
        entry = actions.upload(self.member, self.path, files, replace=replace == "true")
        return Response(show_entry(entry), status=201)

    def delete(self, request: Request) -> Response:
        actions.delete(self.member, self.path)
        return Response(status=204)


class Content(_AtPath):
    def get(self, request: Request) -> Download:
        return Download(actions.workspace_for(self.member), self.path)


class Folders(ApiView):
    scope = Scope.WRITE

    def post(self, request: Request) -> Response:
        entry = actions.make_folder(self.member, **self.parse(NewFolder))
        return Response(show_entry(entry), status=201)


class Moves(ApiView):
    scope = Scope.WRITE

    def post(self, request: Request) -> Response:
        return Response(show_entry(actions.move(self.member, **self.parse(Move))))


urlpatterns = [
    path("files", Files.as_view(), name="api_files"),
    path("files/content", Content.as_view()),
    path("files/folders", Folders.as_view()),
    path("files/move", Moves.as_view()),
]
