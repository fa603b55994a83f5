import errno

import kombu.exceptions
from django.db import OperationalError
from django.http import HttpResponse, JsonResponse
from django.urls import include, path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_GET
from rest_framework import exceptions, serializers
from rest_framework.response import Response

from signoff.accounts.access import member_required
from signoff.accounts.models import Group
from signoff.api.operations import Page, operation
from signoff.api.views import ApiView
from signoff.errors import Conflict
from signoff.urls import handler400, handler403, handler404, handler500  # noqa: F401
from tests.platform_.probe.background import probe

FAILURES = {
    "conflict": Conflict("settled", "It is <b>settled</b>."),
    "database": OperationalError("database or disk is full"),
    "disk": OSError(errno.ENOSPC, "No space left on device"),
    "framework": exceptions.PermissionDenied(),
    "bug": RuntimeError("an internal detail"),
}


class Line(serializers.Serializer):
    count = serializers.IntegerField(min_value=1)


class Order(serializers.Serializer):
    title = serializers.CharField()
    urgent = serializers.BooleanField(default=False)
    mode = serializers.ChoiceField(["steer", "queue"], required=False)
    tags = serializers.ListField(child=serializers.CharField(), required=False)
    lines = Line(many=True, required=False)
    extra = serializers.JSONField(required=False)


class Echo(ApiView):
    def get(self, request):
        return Response({"user": self.member.user.username, "team": self.member.team.name})

    def post(self, request):
        return Response(self.parse(Order))


class Groups(ApiView):
    @operation("list_groups", Page[dict])
    def get(self, request):
        groups = Group.objects.filter(team=self.member.team)
        return self.page(groups, lambda rows: [{"name": row.name} for row in rows])


class Publish(ApiView):
    def post(self, request):
        try:
            probe.delay(self.body["word"])
        except kombu.exceptions.OperationalError:
            return Response({"published": False})
        return Response({"published": True})


class Failing(ApiView):
    def get(self, request, name):
        raise FAILURES[name]


@csrf_exempt
@require_GET
async def failing_async(request, name):
    raise FAILURES[name]


@member_required
def failing_page(request, member, name):
    raise FAILURES[name]


@csrf_exempt
def form(request):
    sizes = {name: file.size for name, file in request.FILES.items()}
    return JsonResponse({**request.POST.dict(), **sizes})


@member_required
def home(request, member):
    return HttpResponse(f"{member.user.username} in {member.team.name}")


urlpatterns = [
    path("", home),
    path("form", form),
    path("fail/<name>", failing_page),
    path("api/v1/echo", Echo.as_view()),
    path("api/v1/publish", Publish.as_view()),
    path("api/v1/groups", Groups.as_view()),
    path("api/v1/fail/<name>", Failing.as_view()),
    path("api/v1/fail-async/<name>", failing_async),
    path("", include("signoff.urls")),
]
