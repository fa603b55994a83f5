from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agents.skills import actions
from agents.skills.access import access_skill, may_change, skills_of
from agents.skills.bundles import bundle_of_text
from agents.skills.sources import read_upload
from agents.web.posts import typed
from signoff.accounts.access import form_page, member_required
from signoff.accounts.models import Member
from signoff.errors import Invalid, Problem

OUTLINE = "---\nname: \ndescription: \n---\n\n"


@never_cache
@require_safe
@member_required
def skills(request: HttpRequest, member: Member) -> HttpResponse:
    found = sorted(skills_of(member), key=lambda skill: (not skill.shared, skill.name))
    return render(request, "skills/list.html", {"skills": found})


@never_cache
@require_safe
@member_required
def skill(request: HttpRequest, member: Member, skill_id: str) -> HttpResponse:
    found = access_skill(member, skill_id)
    context = {
        "skill": found,
        "files": found.sizes().items(),
        "may_change": may_change(member, shared=found.shared),
    }
    return render(request, "skills/skill.html", context)


@never_cache
@form_page
@member_required
def add_skill(request: HttpRequest, member: Member, *, uploading: bool) -> HttpResponse:
    actions.require_may_change(member, shared=False)
    if request.method != "POST":
        return _form(request, {"uploading": uploading, "text": OUTLINE})
    text, upload = typed(request, "text"), request.FILES.get("file")
    placing = {name: name in request.POST for name in ("shared", "replace")}
    try:
        if uploading and not upload:
            raise Invalid("invalid_field", "Choose a SKILL.md or a zip to upload.")
        bundle = read_upload(upload) if upload else bundle_of_text(text)
        added, is_new = actions.add_skill(member, bundle, **placing)
    except Problem as problem:
        return _form(request, {"uploading": uploading, "text": text, **placing}, problem)
    messages.success(request, f"The skill is {'added' if is_new else 'replaced'}.")
    return redirect("skill", added.id)


@never_cache
@form_page
@member_required
def edit_skill(request: HttpRequest, member: Member, skill_id: str) -> HttpResponse:
    found = access_skill(member, skill_id)
    actions.require_may_change(member, shared=found.shared)
    if request.method != "POST":
        return _form(request, {"skill": found, "text": found.text(), "version": found.version})
    text, version = typed(request, "text"), typed(request, "version")
    try:
        actions.edit_skill(member, found, text, version)
    except Problem as problem:
        seen = found.version if problem.code == "stale" else version
        return _form(request, {"skill": found, "text": text, "version": seen}, problem)
    messages.success(request, "The skill is saved.")
    return redirect("skill", found.id)


@never_cache
@form_page
@member_required
def delete_skill(request: HttpRequest, member: Member, skill_id: str) -> HttpResponse:
    found = access_skill(member, skill_id)
    actions.require_may_change(member, shared=found.shared)
    if request.method != "POST":
        return render(request, "skills/delete.html", {"skill": found})
    actions.delete_skill(member, found)
    messages.success(request, f"The skill {found.name} is deleted.")
    return redirect("skills")


def _form(
    request: HttpRequest, form: dict[str, Any], problem: Problem | None = None
) -> HttpResponse:
    context = form | {"problem": problem}
    return render(request, "skills/form.html", context, status=problem.status if problem else 200)
