from typing import Any, TypedDict

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.memory import actions
from agents.memory.access import access_note, notes_of, search_notes
from agents.memory.models import Note
from signoff.accounts.scopes import Scope
from signoff.api.views import ApiView, each


class NoteData(TypedDict):
    id: str
    text: str
    shared: bool
    author: str
    agent: str | None
    edited_by: str | None
    untrusted: list[str]
    version: int
    created_at: str
    updated_at: str


class NewNote(serializers.Serializer[Any]):
    text = serializers.CharField()
    shared = serializers.BooleanField(default=False)


class NoteChange(serializers.Serializer[Any]):
    text = serializers.CharField(required=False)
    shared = serializers.BooleanField(required=False)
    checked = serializers.BooleanField(required=False)
    version = serializers.IntegerField(required=False)


class Notes(ApiView):
    scope = Scope.WRITE

    def get(self, request: Request) -> Response:
        member, query = self.member, request.query_params.get("q", "").strip()
        if not query:
            return self.page(notes_of(member), each(show_note), newest_first=True)
        found = search_notes(member.team_id, member.user_id, query, self.page_size)
        return Response({"results": [show_note(note) for note in found], "next": None})

    def post(self, request: Request) -> Response:
        note, is_new = actions.add_note(self.member, **self.parse(NewNote))
        return Response(show_note(note), status=201 if is_new else 200)


class OneNote(ApiView):
    scope = Scope.WRITE

    def get(self, request: Request, id: str) -> Response:
        return Response(show_note(access_note(self.member, id)))

    def patch(self, request: Request, id: str) -> Response:
        note = access_note(self.member, id)
        return Response(show_note(actions.edit_note(self.member, note, **self.parse(NoteChange))))

    def delete(self, request: Request, id: str) -> Response:
        actions.delete_note(self.member, access_note(self.member, id))
        return Response(status=204)


def show_note(note: Note) -> NoteData:
    return NoteData(
        id=str(note.id),
        text=note.text,
        shared=note.shared,
        author=note.author.username,
        agent=note.agent or None,
        edited_by=note.editor.username if note.editor else None,
        untrusted=note.untrusted,
        version=note.version,
        created_at=note.created_at.isoformat(),
        updated_at=note.updated_at.isoformat(),
    )
