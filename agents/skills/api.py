from typing import Any

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.skills import actions, downloads
from agents.skills.access import access_skill, skills_of
from agents.skills.bundles import bundle_of_text
from agents.skills.models import Skill
from agents.skills.shapes import SkillData, WholeSkillData, show_skill
from agents.skills.sources import read_upload
from signoff.accounts.scopes import Scope
from signoff.api.bodies import BYTES, Upload, validate
from signoff.api.operations import Page, operation
from signoff.api.queries import Paging, text
from signoff.api.views import ApiView, each
from signoff.errors import Invalid

_BOOLEANS = {"true": True, "false": False}


class SkillFilters(Paging):
    name = text("A skill's name.")
    lookups = {"name": "name"}


class Placing(serializers.Serializer[Any]):
    shared = serializers.BooleanField(default=False, help_text="Make it the team's.")
    replace = serializers.BooleanField(
        default=False, help_text="Let it take the place of one of its name."
    )


class NewSkill(Placing):
    text = serializers.CharField(trim_whitespace=False, help_text="Its SKILL.md.")


class SkillUpload(Upload, Placing):
    pass


class SkillChange(serializers.Serializer[Any]):
    text = serializers.CharField(trim_whitespace=False)
    version = serializers.CharField(default=None, help_text="Refuse if it has another.")


class SkillView(ApiView):
    def whole(self, skill: Skill, status: int = 200) -> Response:
        skill = access_skill(self.member, skill.id)
        files = [{"path": path, "size": size} for path, size in skill.sizes().items()]
        return Response({**show_skill(skill), "text": skill.text(), "files": files}, status=status)


class Skills(SkillView):
    scope = Scope.WRITE

    @operation("list_skills", Page[SkillData], query=SkillFilters)
    def get(self, request: Request) -> Response:
        """List skills.

        The team's and the caller's own.
        """
        return self.page(skills_of(self.member), each(show_skill))

    @operation(
        "add_skill",
        WholeSkillData,
        status=(201, 200),
        body=NewSkill,
        form=SkillUpload,
        errors={
            400: "invalid_skill",
            403: "admins_only",
            409: "name_taken too_many_skills",
            413: "skill_too_large",
        },
    )
    def post(self, request: Request) -> Response:
        """Add a skill.

        Send its text as JSON, or a SKILL.md or a zip in a form: `curl -F file=@report.zip -F
        shared=true`. The answer is 200 if it replaced one.
        """
        form = request._request
        if form.content_type != "multipart/form-data":
            placing = self.parse(NewSkill)
            bundle = bundle_of_text(placing.pop("text"))
        elif len(uploads := form.FILES.getlist("file")) == 1:
            fields = {key: _BOOLEANS.get(str(text), text) for key, text in form.POST.items()}
            placing, bundle = validate(Placing, fields), read_upload(uploads[0])
        else:
            raise Invalid("invalid_field", "file: Send one SKILL.md or one zip.", field="file")
        skill, is_new = actions.add_skill(self.member, bundle, **placing)
        return self.whole(skill, 201 if is_new else 200)


class OneSkill(SkillView):
    scope = Scope.WRITE

    @operation("get_skill", WholeSkillData)
    def get(self, request: Request, id: str) -> Response:
        """Get a skill."""
        return self.whole(access_skill(self.member, id))

    @operation(
        "change_skill",
        WholeSkillData,
        body=SkillChange,
        errors={
            400: "invalid_skill",
            403: "admins_only",
            409: "stale name_taken",
            413: "skill_too_large",
        },
    )
    def patch(self, request: Request, id: str) -> Response:
        """Change a skill."""
        skill = access_skill(self.member, id)
        actions.edit_skill(self.member, skill, **self.parse(SkillChange))
        return self.whole(skill)

    @operation("delete_skill", errors={403: "admins_only"})
    def delete(self, request: Request, id: str) -> Response:
        """Delete a skill."""
        actions.delete_skill(self.member, access_skill(self.member, id))
        return Response(status=204)


class Archive(ApiView):
    @operation("download_skill", media=[BYTES])
    def get(self, request: Request, id: str) -> HttpResponse:
        """Download a skill as a zip."""
        return downloads.download_zip(access_skill(self.member, id))


class OneFile(ApiView):
    @operation("download_skill_file", media=[BYTES])
    def get(self, request: Request, id: str, path: str) -> HttpResponse:
        """Download one of a skill's files."""
        return downloads.download_file(access_skill(self.member, id), path)
