"""Holds the API's answers to its OpenAPI document."""

import json
import re
from functools import cache

import jsonschema_rs
from django.urls import Resolver404

from signoff.openapi.document import document
from signoff.openapi.routes import ROOT
from tests.rig.schemas import closed


@cache
def closed_document():
    return closed(document())


@cache
def _validator(schema):
    whole = json.loads(schema) | {"components": closed_document()["components"]}
    return jsonschema_rs.Draft202012Validator(whole, validate_formats=True)


def check_value(value, schema, what):
    for error in _validator(json.dumps(schema)).iter_errors(value):
        where = ".".join(map(str, error.instance_path))
        raise AssertionError(f"{what} is not as declared, at {where!r}: {error.message[:2000]}")


def check_event(event):
    mapping = closed_document()["components"]["schemas"]["Event"]["discriminator"]["mapping"]
    check_value(event, {"$ref": mapping[event["type"]]}, event["type"])


def check_answer(response):
    """For a response of Django's test client."""
    operation = _operation_of(response)
    if operation is None or response.status_code == 500:
        return
    what = f"The answer {response.status_code} of {operation['operationId']}"
    declared = operation["responses"].get(str(response.status_code))
    assert declared, f"{what} is not declared: {getattr(response, 'content', b'')[:300]}"
    if response.status_code == 204:
        return
    media_type = response["Content-Type"].partition(";")[0]
    assert media_type in declared.get("content", {}), f"{what} is {media_type}."
    if not response.streaming and (schema := declared["content"][media_type].get("schema")):
        check_value(json.loads(response.content), schema, what)


def _operation_of(response):
    try:
        route, given = response.resolver_match.route, response.resolver_match.kwargs
    except Resolver404:
        return None
    path = re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", f"/{route}").removeprefix(ROOT)
    paths, method = closed_document()["paths"], response.request["REQUEST_METHOD"].lower()
    variant = path.replace("{key}", given.get("key", ""))
    return paths.get(path, paths.get(variant, {})).get(method)
