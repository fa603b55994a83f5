from django.urls import path

from agents.skills import api, pages

urlpatterns = [
    path("api/v1/skills", api.Skills.as_view()),
    path("api/v1/skills/<id>", api.OneSkill.as_view()),
    path("api/v1/skills/<id>/archive", api.Archive.as_view(), name="skill_archive"),
    path("api/v1/skills/<id>/files/<path:path>", api.OneFile.as_view(), name="skill_file"),
    path("skills", pages.skills, name="skills"),
    path("skills/new", pages.add_skill, {"uploading": False}, name="add_skill"),
    path("skills/upload", pages.add_skill, {"uploading": True}, name="upload_skill"),
    path("skills/<skill_id>", pages.skill, name="skill"),
    path("skills/<skill_id>/edit", pages.edit_skill, name="edit_skill"),
    path("skills/<skill_id>/delete", pages.delete_skill, name="delete_skill"),
]
