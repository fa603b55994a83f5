from typing import Any

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from agents.skills import actions, downloads
from agents.skills.access import access_skill, skills_of
from agents.skills.bundles import bundle_of_text
from agents.skills.models import Skill
from agents.skills.sources import read_upload
from signoff.accounts.scopes import Scope
from signoff.api.bodies import validate
from signoff.api.views import ApiView, each
from signoff.errors import Invalid

_BOOLEANS = {"true": True, "false": False}


class SkillData(TypedDict):
    id: str
    name: str
    description: str
    shared: bool
    # It is personal, and the team's skill of the same name is used in its place.
    overridden: bool
    warnings: list[str]
    version: str
    updated_at: str


class Placing(serializers.Serializer[Any]):
    shared = serializers.BooleanField(default=False)
    replace = serializers.BooleanField(default=False)


class NewSkill(Placing):
    text = serializers.CharField(trim_whitespace=False)


class SkillChange(serializers.Serializer[Any]):
    text = serializers.CharField(trim_whitespace=False)
    version = serializers.CharField(default=None)


class SkillView(ApiView):
    def whole(self, skill: Skill, status: int = 200) -> Response:
        skill = access_skill(self.member, skill.id)
        files = [{"path": path, "size": size} for path, size in skill.sizes().items()]
        return Response({**show_skill(skill), "text": skill.text(), "files": files}, status=status)


class Skills(SkillView):
    scope = Scope.WRITE

    def get(self, request: Request) -> Response:
        return self.page(skills_of(self.member), each(show_skill))

    def post(self, request: Request) -> Response:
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

    def get(self, request: Request, id: str) -> Response:
        return self.whole(access_skill(self.member, id))

    def patch(self, request: Request, id: str) -> Response:
        skill = access_skill(self.member, id)
        actions.edit_skill(self.member, skill, **self.parse(SkillChange))
        return self.whole(skill)

    def delete(self, request: Request, id: str) -> Response:
        actions.delete_skill(self.member, access_skill(self.member, id))
        return Response(status=204)


class Archive(ApiView):
    def get(self, request: Request, id: str) -> HttpResponse:
        return downloads.download_zip(access_skill(self.member, id))


class OneFile(ApiView):
    def get(self, request: Request, id: str, path: str) -> HttpResponse:
        return downloads.download_file(access_skill(self.member, id), path)


def show_skill(skill: Skill) -> SkillData:
    return SkillData(
        id=str(skill.id),
        name=skill.name,
        description=skill.description,
        shared=skill.shared,
        overridden=skill.overridden,
        warnings=skill.warnings,
        version=skill.version,
        updated_at=skill.updated_at.isoformat(),
    )
