"""The document itself, and the reference that shows it to people."""

import json
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import path
from django.utils.text import slugify
from django.views.decorators.http import require_safe

from signoff.accounts.access import member_required
from signoff.accounts.models import Member
from signoff.accounts.scopes import Scope
from signoff.errors import NotFound
from signoff.openapi import outlines
from signoff.openapi.document import JSON, STREAM, document
from signoff.openapi.refusals import CODES
from signoff.openapi.routes import ROOT
from signoff.openapi.serializers import Schema
from signoff.openapi.types import reference
from signoff.web.problems import CONTENT_TYPE

_PLACES = {"query": "Parameters", "header": "Headers"}


@require_safe
def openapi_json(request: HttpRequest) -> HttpResponse:
    """It holds nothing of any team, so a generator of clients needs no token."""
    return JsonResponse(document() | {"servers": [{"url": request.build_absolute_uri(ROOT)}]})


@require_safe
@member_required
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    context = {
        "introduction": outlines.unwrap(document()["info"]["description"]),
        "scopes": Scope.choices,
        "problem": outlines.fields_of(reference("Problem")),
    }
    return _render(request, "overview", context)


@require_safe
@member_required
def topic(request: HttpRequest, member: Member, slug: str) -> HttpResponse:
    tag = next((tag for tag in document()["tags"] if slugify(tag["name"]) == slug), None)
    if tag is None:
        raise NotFound("part of the reference")
    routes = [
        _route(request, method, address, operation)
        for address, methods in document()["paths"].items()
        for method, operation in methods.items()
        if tag["name"] in operation["tags"]
    ]
    return _render(request, "topic", {"topic": tag, "routes": routes})


@require_safe
@member_required
def events(request: HttpRequest, member: Member) -> HttpResponse:
    kinds = [
        {
            "types": schema["properties"]["type"]["enum"],
            "description": outlines.unwrap(schema["description"]),
            "data": outlines.type_of(schema["properties"]["data"]),
            "is_live": schema["properties"]["seq"]["type"] == "null",
        }
        for schema in map(outlines.resolve, _events())
    ]
    return _render(request, "events", {"kinds": kinds})


@require_safe
@member_required
def objects(request: HttpRequest, member: Member) -> HttpResponse:
    return _render(request, "objects", {"names": _object_names()})


@require_safe
@member_required
def one_object(request: HttpRequest, member: Member, name: str) -> HttpResponse:
    if name not in _object_names():
        raise NotFound("object")
    schema = outlines.resolve(reference(name))
    description = outlines.unwrap(schema.get("description", ""))
    context = {"name": name, "description": description, "fields": outlines.fields_of(schema)}
    return _render(request, "object", context)


def _object_names() -> list[str]:
    shown_elsewhere = {"Event", *map(outlines.name_of, _events())}
    return [
        name
        for name, schema in document()["components"]["schemas"].items()
        if name not in shown_elsewhere and not outlines.item_of(schema)
    ]


def _events() -> list[Schema]:
    return list(outlines.resolve(reference("Event"))["oneOf"])


def _route(request: HttpRequest, method: str, address: str, operation: Schema) -> dict[str, Any]:
    inputs: dict[str, list[outlines.Field]] = {}
    for given in operation.get("parameters", []):
        if place := _PLACES.get(given["in"]):
            field = outlines.as_field(given["name"], given | given["schema"], given["required"])
            inputs.setdefault(place, []).append(field)
    for media_type, body in operation.get("requestBody", {}).get("content", {}).items():
        inputs["Body" if media_type == JSON else "Form"] = outlines.fields_of(body["schema"])
    responses = operation["responses"]
    statuses = [status for status in responses if status < "400"]
    return {
        **operation,
        "method": method.upper(),
        "address": address,
        "description": outlines.unwrap(operation.get("description", "")),
        "scope": operation["security"] and operation["security"][0]["token"][0],
        "example": _curl(method, request.build_absolute_uri(ROOT) + address, operation),
        "inputs": sorted(inputs.items(), key=lambda pair: pair[0] == "Headers"),
        "statuses": statuses,
        **_answer(responses[statuses[0]].get("content", {})),
        "refusals": [
            (status, response["content"][CONTENT_TYPE]["schema"]["properties"]["code"][CODES])
            for status, response in responses.items()
            if status not in statuses
        ],
    }


def _answer(content: Schema) -> dict[str, Any]:
    shown: dict[str, Any] = {"media_types": [each for each in content if each != JSON]}
    if schema := (content.get(JSON) or content.get(STREAM) or {}).get("schema"):
        item = outlines.item_of(schema)
        schema = item or schema
        shown |= {"is_page": bool(item), "answer": outlines.type_of(schema)}
        shown["answer_fields"] = outlines.fields_of(schema)
    return shown


def _curl(method: str, url: str, operation: Schema) -> str:
    url = url.translate({ord("{"): "$", ord("}"): None})
    lines = [f'curl "{url}"' if method == "get" else f'curl -X {method.upper()} "{url}"']
    lines += ['-H "Authorization: Bearer $TOKEN"'] * len(operation["security"])
    content = operation.get("requestBody", {}).get("content", {})
    if JSON in content:
        lines.append(f"-d '{json.dumps(outlines.example_of(content[JSON]['schema']))}'")
    elif content:
        lines.append("-F file=@FILE")
    return "```sh\n{}\n```".format(" \\\n  ".join(lines))


def _render(request: HttpRequest, name: str, context: dict[str, Any]) -> HttpResponse:
    context |= {"topics": document()["tags"], "root": request.build_absolute_uri(ROOT)}
    return render(request, f"reference/{name}.html", context)


urlpatterns = [
    path("api/v1/openapi.json", openapi_json, name="openapi"),
    path("reference", overview, name="reference"),
    path("reference/events", events, name="reference_events"),
    path("reference/objects", objects, name="reference_objects"),
    path("reference/objects/<name>", one_object, name="reference_object"),
    path("reference/routes/<slug>", topic, name="reference_topic"),
]
