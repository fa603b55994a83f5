from django.urls import path

from agents.memory import api, pages

urlpatterns = [
    path("api/v1/notes", api.Notes.as_view()),
    path("api/v1/notes/<id>", api.OneNote.as_view()),
    path("memory", pages.notes, name="notes"),
    path("memory/new", pages.add_note, name="add_note"),
    path("memory/<note_id>", pages.edit_note, name="edit_note"),
    path("memory/<note_id>/delete", pages.delete_note, name="delete_note"),
]
