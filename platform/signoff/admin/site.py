"""Who gets in, and what every page of the admin has in common."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern
from django.utils import timezone
from unfold.admin import ModelAdmin
from unfold.sites import UnfoldAdminSite

from signoff.accounts.access import require_operator, to_sign_in
from signoff.accounts.models import User
from signoff.errors import Problem


class OperatorSite(UnfoldAdminSite):  # type: ignore[misc]
    """Signing in and changing a password stay the site's own, with their limits and records."""

    index_title = "Site admin"
    index_template = "admin/overview.html"

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active and request.user.is_superuser

    def admin_view(self, view: Callable[..., HttpResponse], cacheable: bool = False) -> Any:
        guarded = super().admin_view(view, cacheable)

        @wraps(guarded)
        def wrapper(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            if not isinstance(request.user, User):
                return to_sign_in(request)
            require_operator(request.user)
            with timezone.override(request.user.zone):
                response: HttpResponse = guarded(request, *args, **kwargs)
                return response.render() if isinstance(response, TemplateResponse) else response

        return wrapper

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("admin:index")

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("account_change_password")

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        theme = operator_of(request).theme
        context: dict[str, Any] = super().each_context(request)
        return context | {"theme": None if theme == "system" else theme}


site = OperatorSite()
site.disable_action("delete_selected")


def operator_of(request: HttpRequest) -> User:
    assert isinstance(request.user, User)  # ``admin_view`` has let nobody else through.
    return request.user


class OperatorAdmin(ModelAdmin):  # type: ignore[misc]
    """Allows nothing but looking, until a subclass says otherwise and names the action."""

    list_per_page = 50
    show_full_result_count = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Django would filter by any column, and ``?output__contains=`` reads what is not shown."""
        offered = {getattr(each, "parameter_name", each) for each in self.list_filter}
        return lookup.removesuffix("__exact").removesuffix("__id") in offered

    def save_related(self, *args: Any) -> None:
        """The action has done it."""

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return _explaining(super().changeform_view, request, *args, **kwargs)

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return _explaining(super().delete_view, request, *args, **kwargs)

    def response_action(self, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse:
        return _explaining(super().response_action, request, queryset)


class Diagnosis(OperatorAdmin):
    """A list, and no other route. It reads only the ``columns`` that it names."""

    columns: tuple[str, ...]
    list_display_links = None
    list_fullwidth = True
    ordering = ("-id",)

    def get_urls(self) -> list[URLPattern]:
        return [url for url in super().get_urls() if (url.name or "").endswith("_changelist")]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows: QuerySet[Any] = super().get_queryset(request)
        related = {column.rpartition("__")[0] for column in self.columns} - {""}
        return rows.select_related(*related).only(*self.columns)


def _explaining(
    view: Callable[..., HttpResponse], request: HttpRequest, *args: Any, **kwargs: Any
) -> HttpResponse:
    try:
        return view(request, *args, **kwargs)
    except Problem as problem:
        messages.error(request, f"Nothing was changed. {problem.detail}")
        return HttpResponseRedirect(request.get_full_path())
