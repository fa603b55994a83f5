"""A column's values in a form that belongs to neither database.

No field's own conversion is applied: a secret stays encrypted, and JSON stays the text that it is.
"""

from base64 import b64decode, b64encode
from collections.abc import Callable
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db.backends.base.base import BaseDatabaseWrapper

from signoff.backup.manifest import Kind

Convert = Callable[[Any], Any]

_KINDS: dict[str, Kind] = {
    "BinaryField": "bytes",
    "BooleanField": "boolean",
    "CharField": "text",
    "DateField": "date",
    "DateTimeField": "time",
    "DecimalField": "decimal",
    "FloatField": "float",
    "JSONField": "text",
    "TextField": "text",
    "UUIDField": "uuid",
}
_TO_JSON: dict[Kind, Convert] = {
    "bytes": lambda value: b64encode(value).decode(),
    "date": date.isoformat,
    "decimal": lambda value: format(value, "f"),
    "time": lambda value: value.astimezone(UTC).isoformat(timespec="microseconds"),
    "uuid": str,
}


def kind_of(field: Any) -> Kind:
    name = _stored_as(field).get_internal_type()
    return "integer" if name.endswith(("IntegerField", "AutoField")) else _KINDS[name]


def encoder_of(field: Any, connection: BaseDatabaseWrapper) -> Convert:
    """From what the driver returns to JSON. It is not given NULL."""
    field = _stored_as(field)
    column = field.get_col(field.model._meta.db_table)
    converters = connection.ops.get_db_converters(column)
    to_json = _TO_JSON.get(kind_of(field), _same)

    def encode(value: Any) -> Any:
        for convert in converters:
            value = convert(value, column, connection)
        return to_json(value)

    return encode


def decoder_of(kind: Kind, connection: BaseDatabaseWrapper) -> Convert:
    """From JSON to what the driver takes. It is not given null."""
    ops = connection.ops
    decoders: dict[Kind, Convert] = {
        "bytes": b64decode,
        "date": lambda text: ops.adapt_datefield_value(date.fromisoformat(text)),
        "decimal": Decimal,
        "time": lambda text: ops.adapt_datetimefield_value(datetime.fromisoformat(text)),
        "uuid": lambda text: UUID(text).hex,
    }
    return decoders.get(kind, _same)


def _stored_as(field: Any) -> Any:
    return _stored_as(field.target_field) if field.is_relation else field


def _same(value: Any) -> Any:
    return value
