from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect

from agents.workspaces import actions
from agents.workspaces.descent import Kind
from agents.workspaces.downloads import Download
from agents.workspaces.paths import SHARED, checked_name, join, resolve, split
from agents.workspaces.places import Workspace
from signoff.accounts.access import member_required
from signoff.accounts.models import Member

ENTRIES_PER_PAGE = 200


@require_safe
@member_required
def browse(request: HttpRequest, member: Member) -> HttpResponse:
    workspace, path = actions.workspace_for(member), _path(request)
    if workspace.entry(path).kind != Kind.FOLDER:
        return _entry_page(request, workspace, path)
    entries = Paginator(workspace.entries(path), ENTRIES_PER_PAGE)
    context = _place(workspace, path)
    context |= {
        "page": entries.get_page(request.GET.get("page")),
        "mounts": workspace.mounts if path == SHARED else None,
        "usage": context["volume"] and workspace.usage(path),
        "upload_bytes": settings.LIMITS.upload_bytes,
    }
    return render(
        request, "files/_listing.html" if _is_htmx(request) else "files/folder.html", context
    )


@require_safe
@member_required
def details(request: HttpRequest, member: Member) -> HttpResponse:
    workspace, path = actions.workspace_for(member), _path(request)
    workspace.writable_place(path)
    return _entry_page(request, workspace, path)


@require_safe
@member_required
def download(request: HttpRequest, member: Member) -> Download:
    return Download(actions.workspace_for(member), _path(request))


@require_POST
@member_required
def make_folder(request: HttpRequest, member: Member) -> HttpResponse:
    name = checked_name(request.POST.get("name", ""))
    return _go_to(request, actions.make_folder(member, join(_path(request), name)).path)


@require_POST
@member_required
def rename(request: HttpRequest, member: Member) -> HttpResponse:
    folder, _, old = _path(request).rpartition("/")
    name = checked_name(request.POST.get("name", ""))
    actions.move(member, _path(request), join(folder, name))
    messages.success(request, f"Renamed {old} to {name}.")
    return _go_to(request, folder)


@require_POST
@member_required
def delete(request: HttpRequest, member: Member) -> HttpResponse:
    folder, _, name = _path(request).rpartition("/")
    actions.delete(member, _path(request))
    messages.success(request, f"Deleted {name}.")
    return _go_to(request, folder)


def _entry_page(request: HttpRequest, workspace: Workspace, path: str) -> HttpResponse:
    context = _place(workspace, path) | {"entry": workspace.entry(path)}
    return render(request, "files/entry.html", context)


def _place(workspace: Workspace, path: str) -> dict[str, Any]:
    steps = split(path)
    return {
        "section": "files",
        "path": path,
        "name": steps[-1] if steps else "Files",
        "above": [("/".join(steps[:n]), name) for n, name in enumerate(("Files", *steps[:-1]))],
        "volume": workspace.volume_of(path),
    }


def _path(request: HttpRequest) -> str:
    return resolve(request.GET.get("path", ""))


def _is_htmx(request: HttpRequest) -> bool:
    return bool(getattr(request, "htmx", None))


def _go_to(request: HttpRequest, folder: str) -> HttpResponse:
    query = f"?{urlencode({'path': folder}, safe='/')}" if folder else ""
    there = reverse("files") + query
    return HttpResponseClientRedirect(there) if _is_htmx(request) else redirect(there)
