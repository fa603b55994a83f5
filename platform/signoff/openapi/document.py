"""Puts the OpenAPI 3.1 document together."""

from collections.abc import Mapping, Sequence
from functools import cache
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from django.conf import settings
from django.utils.module_loading import import_string
from rest_framework.serializers import SerializerMetaclass

from signoff.accounts.scopes import Scope
from signoff.api.operations import Operation
from signoff.formats.statuses import status_phrase
from signoff.idempotency import keys
from signoff.openapi.refusals import ProblemData, refusals_of
from signoff.openapi.routes import ROOT, Route, declared_routes
from signoff.openapi.serializers import Schema, schema_of
from signoff.openapi.topics import place_of, topic_of
from signoff.openapi.types import SCHEMAS, reference, schemas_of

JSON = "application/json"
STREAM = "text/event-stream"
IDEMPOTENCY_KEY = (
    f"Up to {keys.KEY_CHARACTERS} ASCII characters, such as a UUID. The same request, sent again "
    "with the same key, gets the first answer and is carried out once."
)
INTRODUCTION = """\
Send `Authorization: Bearer TOKEN`. A token acts as the member who made it, within its scopes.

Ids are opaque, and times are in UTC. What the caller may not see answers 404. A list is
`{"results": [...], "next": URL or null}`: follow `next` until it is null. An error is an RFC 9457
problem with a stable `code` and, where one is to blame, `field`. A parameter or a field that a
route does not take is refused. Answers may gain fields, and errors may gain codes.
"""
_TEXT = {"type": "string"}


@cache
def document() -> dict[str, Any]:
    routes = sorted(declared_routes(), key=lambda route: place_of(route.path))
    events = [event for path in settings.API_EVENTS for event in import_string(path)]
    bodies = [r.operation.body for r in routes if not _is_serializer(r.operation.body)]
    answers = [route.operation.answer for route in routes]
    payload = import_string(settings.WEBHOOK_PAYLOAD)
    types = list(filter(None, dict.fromkeys([ProblemData, payload, *events, *answers, *bodies])))
    generated, schemas = schemas_of(types)
    by_type = dict(zip(types, generated, strict=True))
    schemas["Event"] = _any_event([by_type[event] for event in events], schemas)
    paths: dict[str, dict[str, Any]] = {}
    for route in routes:
        paths.setdefault(route.path, {})[route.method] = _operation(route, by_type)
    topics = dict.fromkeys(topic_of(path) for path in paths)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Signoff", "version": version("signoff"), "description": INTRODUCTION},
        "servers": [{"url": ROOT}],
        "tags": [{"name": topic.name, "description": topic.description} for topic in topics],
        "paths": paths,
        "webhooks": {"event": {"post": _webhook(by_type[payload])}},
        "components": {"securitySchemes": {"token": _token()}, "schemas": schemas},
    }


def _token() -> dict[str, str]:
    scopes = "\n".join(f"- `{scope.value}`: {scope.label}" for scope in Scope)
    description = f"Each route names the scope that a token needs for it.\n\n{scopes}"
    return {"type": "http", "scheme": "bearer", "description": description}


def _any_event(kinds: Sequence[Schema], schemas: Mapping[str, Schema]) -> Schema:
    mapping = {
        type: kind["$ref"]
        for kind in kinds
        for type in schemas[kind["$ref"].removeprefix(SCHEMAS)]["properties"]["type"]["enum"]
    }
    return {
        "description": "What happened in a session. Pass over types that you do not know.",
        "oneOf": kinds,
        "discriminator": {"propertyName": "type", "mapping": mapping},
    }


def _webhook(payload: Schema) -> dict[str, Any]:
    is_whole = {"properties": {"content": {"const": "full"}, "session": {"type": "string"}}}
    schema = payload | {"if": is_whole, "then": reference("Event")}
    return {
        "operationId": "receive_event",
        "summary": "Receive an event",
        "description": "Signed as the Standard Webhooks specification has it.",
        "security": [],
        "parameters": [
            {"name": f"webhook-{name}", "in": "header", "required": True, "schema": _TEXT}
            for name in ("id", "timestamp", "signature")
        ],
        "requestBody": {"required": True, "content": {JSON: {"schema": schema}}},
        "responses": {"2XX": {"description": "It was received."}},
    }


def _operation(route: Route, by_type: Mapping[Any, Schema]) -> dict[str, Any]:
    operation = route.operation
    described = {
        "operationId": operation.id,
        "tags": [topic_of(route.path).name],
        "summary": operation.summary,
        "description": operation.description,
        "parameters": _parameters(route),
        "requestBody": _body(operation, by_type),
        "responses": _answers(operation, by_type) | refusals_of(route),
    }
    security = [{"token": [route.scope.value]}] if route.scope else []
    return {key: value for key, value in described.items() if value} | {"security": security}


def _parameters(route: Route) -> list[dict[str, Any]]:
    def parameter(place: str, name: str, schema: Schema, required: bool = False) -> dict[str, Any]:
        note = {"description": schema.pop("description")} if "description" in schema else {}
        return {"name": name, "in": place, **note, "required": required, "schema": schema}

    operation = route.operation
    headers = dict(operation.headers)
    if route.method == "post" and route.scope:
        headers.setdefault(keys.HEADER, IDEMPOTENCY_KEY)
    query = operation.query().fields.items()
    return [
        *(
            parameter("path", name, _TEXT | {"minLength": 1}, True)
            for name in route.path_parameters
        ),
        *(parameter("query", name, schema_of(field), field.required) for name, field in query),
        *(parameter("header", name, _TEXT | {"description": h}) for name, h in headers.items()),
    ]


def _body(operation: Operation, by_type: Mapping[Any, Schema]) -> dict[str, Any] | None:
    content = {}
    if body := operation.body:
        content[JSON] = {"schema": schema_of(body()) if _is_serializer(body) else by_type[body]}
    if operation.form:
        content["multipart/form-data"] = {"schema": schema_of(operation.form())}
    return {"required": True, "content": content} if content else None


def _answers(operation: Operation, by_type: Mapping[Any, Schema]) -> dict[str, Any]:
    content = {JSON: {"schema": by_type[operation.answer]}} if operation.answer else {}
    for media_type in operation.media:
        content[media_type] = {"schema": reference("Event")} if media_type == STREAM else {}
    return {
        str(status): {"description": status_phrase(status)}
        | ({"content": content} if content and status != HTTPStatus.NO_CONTENT else {})
        for status in operation.statuses
    }


def _is_serializer(body: Any) -> bool:
    return isinstance(body, SerializerMetaclass)
