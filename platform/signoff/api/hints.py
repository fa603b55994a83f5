"""For ``Annotated``: what the OpenAPI document says of a value, beyond its type."""

from collections.abc import Iterable
from typing import Any

NAMED = "x-named"


class Hint:
    def __init__(self, **keywords: Any) -> None:
        self.keywords = keywords

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> dict[str, Any]:
        return {**handler(schema), **self.keywords}


def among(values: Iterable[object]) -> Hint:
    return Hint(enum=[str(value) for value in values])


def named(component: str) -> Hint:
    """One of the document's schemas, for a module that may not import its type."""
    return Hint(**{NAMED: component})
