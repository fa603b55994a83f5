"""JSON Schemas that people bring: a tool's parameters, or the shape of an answer.

jsonschema-rs bounds the backtracking of a ``pattern``. Python's ``re`` does not, and one bad
pattern would stall every turn in the process.
"""

from functools import cached_property
from itertools import islice
from typing import Any, NoReturn

import jsonschema_rs

from signoff.text import shorten

_FAULTS_SHOWN = 5


class Schema:
    def __init__(self, source: dict[str, Any], *, formats: bool = False) -> None:
        """Raises ``ValueError``, saying what is wrong and where, if ``source`` is no schema."""
        self.source = source
        self._validator = _compile(source, formats)

    def faults(self, value: Any) -> str:
        """Why ``value`` does not fit, or "" if it does."""
        errors = islice(self._validator.iter_errors(value), _FAULTS_SHOWN)
        return "; ".join(_describe(error) for error in errors)


class StoredSchema(Schema):
    """One that was checked when it was saved. Of many tools, few are ever called."""

    def __init__(self, source: dict[str, Any]) -> None:
        self.source = source

    @cached_property
    def _validator(self) -> Any:
        return _compile(self.source, formats=False)


def _compile(source: dict[str, Any], formats: bool) -> Any:
    try:
        return jsonschema_rs.validator_for(
            source, retriever=_refuse_to_fetch, validate_formats=formats or None
        )
    except jsonschema_rs.ValidationError as error:
        raise ValueError(_describe(error)) from None
    except jsonschema_rs.ReferencingError as error:
        raise ValueError(str(error)) from None


def _describe(error: jsonschema_rs.ValidationError) -> str:
    message = error.message
    if len(message) > 300:  # It starts with the value and ends with the reason.
        message = f"{message[:100]}…{message[-200:]}"
    place = ".".join(str(step) for step in error.instance_path)
    return f"{shorten(place, 200)}: {message}" if place else message


def _refuse_to_fetch(uri: str) -> NoReturn:
    raise ValueError("remote references are never fetched; copy the definition into $defs")
