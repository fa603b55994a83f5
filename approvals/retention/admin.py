"""Gives the admin's users a Delete button, which erases them everywhere."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from approvals.retention import actions
from signoff.accounts.models import User
from signoff.admin.accounts import Users
from signoff.admin.site import operator_of, site
from signoff.errors import Conflict, Invalid, NotFound

site.unregister(User)


@admin.register(User, site=site)
class ErasableUsers(Users):
    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return True

    def delete_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        if (user := self.get_object(request, object_id)) is None:
            raise NotFound("user")
        if request.method == "POST":
            confirm, audit = request.POST.get("confirm", ""), "audit" in request.POST
            try:
                done = actions.erase_everywhere(operator_of(request), user, confirm, audit=audit)
            except (Invalid, Conflict) as problem:
                messages.error(request, f"Nothing was deleted. {problem.detail}")
            else:
                messages.success(request, actions.outcome_in_words(user.username, done=done))
                return redirect("admin:accounts_user_changelist")
        context = {
            "title": f"Delete {user.username} and their data?",
            "person": user,
            "teams": actions.preview_everywhere(user),
        }
        return TemplateResponse(request, "admin/erase.html", site.each_context(request) | context)
