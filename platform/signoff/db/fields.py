"""Columns for what users, models and tools wrote. They are the one place where it is cleaned.

Saving a row cleans the instance too, so that what stays in memory equals what was stored.
"""

import json
from typing import TYPE_CHECKING, Any

from django.db import models

from signoff.text import clean_json, clean_text, dump_json

if TYPE_CHECKING:
    _Text = models.TextField[str, str]
    _Any = models.Field[Any, Any]
else:
    _Text, _Any = models.TextField, models.Field


class CleanTextField(_Text):
    def pre_save(self, model_instance: models.Model, add: bool) -> Any:
        value = self.get_prep_value(getattr(model_instance, self.attname))
        setattr(model_instance, self.attname, value)
        return value

    def get_prep_value(self, value: Any) -> Any:
        return clean_text(value) if isinstance(value, str) else super().get_prep_value(value)


class OrderedJSONField(_Any):
    """JSON in a text column. ``jsonb`` would reorder keys, and the prompt cache would miss."""

    empty_strings_allowed = False

    def get_internal_type(self) -> str:
        return "TextField"

    def pre_save(self, model_instance: models.Model, add: bool) -> Any:
        value = clean_json(getattr(model_instance, self.attname))
        setattr(model_instance, self.attname, value)
        return value

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else clean_text(dump_json(value))

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> Any:
        return None if value is None else json.loads(value)
