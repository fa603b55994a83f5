from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.memory import actions
from agents.memory.access import access_note, notes_of, search_notes
from agents.memory.shapes import NoteData, show_note
from signoff.accounts.scopes import Scope
from signoff.api.operations import Page, operation
from signoff.api.queries import Paging
from signoff.api.views import ApiView, each


class NewNote(serializers.Serializer[Any]):
    text = serializers.CharField()
    shared = serializers.BooleanField(default=False)


class NoteChange(serializers.Serializer[Any]):
    text = serializers.CharField(required=False)
    shared = serializers.BooleanField(required=False)
    checked = serializers.BooleanField(required=False, help_text="Clears `untrusted`.")
    version = serializers.IntegerField(required=False, help_text="Refuse if it has another.")


class NoteFilters(Paging):
    q = serializers.CharField(default="", help_text="Words to search for. The best come first.")
    author = serializers.CharField(required=False, help_text="A username. Not for a search.")
    lookups = {"author": "author__username"}


class Notes(ApiView):
    scope = Scope.WRITE

    @operation("list_notes", Page[NoteData], query=NoteFilters)
    def get(self, request: Request) -> Response:
        """List notes.

        The caller's own and the team's, newest first. A search has one page.
        """
        member, query = self.member, self.query["q"]
        if not query:
            return self.page(notes_of(member), each(show_note), newest_first=True)
        found = search_notes(member.team_id, member.user_id, query, self.page_size)
        return Response({"results": [show_note(note) for note in found], "next": None})

    @operation(
        "add_note",
        NoteData,
        status=(201, 200),
        body=NewNote,
        errors={409: "too_many_notes", 413: "note_too_large"},
    )
    def post(self, request: Request) -> Response:
        """Add a note.

        If there is one with this text already, the answer is 200 and that note.
        """
        note, is_new = actions.add_note(self.member, **self.parse(NewNote))
        return Response(show_note(note), status=201 if is_new else 200)


class OneNote(ApiView):
    scope = Scope.WRITE

    @operation("get_note", NoteData)
    def get(self, request: Request, id: str) -> Response:
        """Get a note."""
        return Response(show_note(access_note(self.member, id)))

    @operation(
        "change_note",
        NoteData,
        body=NoteChange,
        errors={403: "not_yours", 409: "stale", 413: "note_too_large"},
    )
    def patch(self, request: Request, id: str) -> Response:
        """Change a note."""
        note = access_note(self.member, id)
        return Response(show_note(actions.edit_note(self.member, note, **self.parse(NoteChange))))

    @operation("delete_note", errors={403: "not_yours"})
    def delete(self, request: Request, id: str) -> Response:
        """Delete a note."""
        actions.delete_note(self.member, access_note(self.member, id))
        return Response(status=204)
