from django.urls import path

from agents.workspaces import api, pages

urlpatterns = [
    path("api/v1/files", api.Files.as_view(), name="api_files"),
    path("api/v1/files/details", api.Details.as_view()),
    path("api/v1/files/content", api.Content.as_view()),
    path("api/v1/files/folders", api.Folders.as_view()),
    path("api/v1/files/move", api.Moves.as_view()),
    path("files", pages.browse, name="files"),
    path("files/details", pages.details, name="file_details"),
    path("files/download", pages.download, name="download_file"),
    path("files/new-folder", pages.make_folder, name="make_folder"),
    path("files/rename", pages.rename, name="rename_file"),
    path("files/delete", pages.delete, name="delete_file"),
]
