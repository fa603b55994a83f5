from dataclasses import asdict
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.workspaces import actions
from agents.workspaces.downloads import Download
from agents.workspaces.paths import resolve
from agents.workspaces.shapes import FileData, FolderListingData, show_entry
from signoff.accounts.scopes import Scope
from signoff.api.bodies import BYTES, Upload
from signoff.api.operations import operation
from signoff.api.queries import Flag, Query, Slicing
from signoff.api.views import ApiView


class NewFolder(serializers.Serializer[Any]):
    path = serializers.CharField(trim_whitespace=False)


class Move(NewFolder):
    to = serializers.CharField(trim_whitespace=False)


class AtPath(Query):
    path = serializers.CharField(
        default="", trim_whitespace=False, help_text="In the workspace. By default its top."
    )


class InFolder(AtPath, Slicing):
    pass


class Destination(AtPath):
    replace = Flag(default=False, help_text="Let it take the place of a file of its name.")


_READING = {
    400: "invalid_path invalid_name outside_workspace not_a_file not_a_folder unusable_path",
    403: "no_workspace no_permission",
    404: "not_found",
}
_WRITING = _READING | {
    400: f"{_READING[400]} fixed_folder other_folder no_file",
    409: "name_taken",
    413: "quota_exceeded",
    503: "folder_busy",
}


class _AtPath(ApiView):
    @property
    def path(self) -> str:
        return resolve(self.query["path"])


class Files(_AtPath):
    scope = Scope.WRITE

    @operation("list_files", FolderListingData, query=InFolder, errors=_READING)
    def get(self, request: Request) -> Response:
        """List a folder."""
        workspace = actions.workspace_for(self.member)
        entries, volume = workspace.entries(self.path), workspace.volume_of(self.path)
        return Response(
            {
                **self.slice(entries, show_entry),
                "writable": bool(volume and volume.writable),
                "quota": asdict(workspace.usage(self.path)) if volume else None,
            }
        )

    @operation("upload_file", FileData, status=201, query=Destination, form=Upload, errors=_WRITING)
    def post(self, request: Request) -> Response:
        """Upload a file.

        `path` is the folder to put it in.
        """
        files = request._request.FILES.getlist("file")
        entry = actions.upload(self.member, self.path, files, replace=self.query["replace"])
        return Response(show_entry(entry), status=201)

    @operation("delete_file", query=AtPath, errors=_WRITING)
    def delete(self, request: Request) -> Response:
        """Delete a file or a folder.

        A folder goes with all that is in it.
        """
        actions.delete(self.member, self.path)
        return Response(status=204)


class Details(_AtPath):
    @operation("get_file", FileData, query=AtPath, errors=_READING)
    def get(self, request: Request) -> Response:
        """Get a file's or a folder's details."""
        return Response(show_entry(actions.workspace_for(self.member).entry(self.path)))


class Content(_AtPath):
    @operation("download_file", media=[BYTES], query=AtPath, errors=_READING)
    def get(self, request: Request) -> Download:
        """Download a file."""
        return Download(actions.workspace_for(self.member), self.path)


class Folders(ApiView):
    scope = Scope.WRITE

    @operation("make_folder", FileData, status=201, body=NewFolder, errors=_WRITING)
    def post(self, request: Request) -> Response:
        """Make a folder."""
        entry = actions.make_folder(self.member, **self.parse(NewFolder))
        return Response(show_entry(entry), status=201)


class Moves(ApiView):
    scope = Scope.WRITE

    @operation("move_file", FileData, body=Move, errors=_WRITING)
    def post(self, request: Request) -> Response:
        """Move or rename.

        Within the home, or within one team folder. Nothing may be at `to` yet.
        """
        return Response(show_entry(actions.move(self.member, **self.parse(Move))))
