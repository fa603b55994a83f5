"""Reading and writing rows without the ORM's query compiler, for the few places that are hot.

Compiling a query costs several times as much CPU as running it, and so does each parameter and
each round trip. The SQL given here must work on both SQLite and PostgreSQL.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum
from functools import cache
from itertools import islice
from typing import Any, TypeVar
from uuid import UUID

import orjson
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.base import ModelState

from signoff.db.fields import CleanTextField, OrderedJSONField
from signoff.text import clean_json, clean_text, dump_json

Row = TypeVar("Row", bound=models.Model)
Statement = tuple[str, Sequence[Any]]


def run(*statements: Statement) -> list[tuple[Any, ...]]:
    """Return the rows of the last statement. PostgreSQL gets all of them in one round trip."""
    connection: Any = connections[DEFAULT_DB_ALIAS]
    if connection.vendor == "postgresql":
        everything = [value for _, values in statements for value in values]
        sql = "; ".join([sql for sql, _ in statements])
        rows: list[tuple[Any, ...]] = connection.execute_directly(sql, everything)
        return rows
    with connection.cursor() as cursor:
        for sql, values in statements:
            cursor.execute(sql, [v.hex if isinstance(v, UUID) else v for v in values])
        return list(cursor.cursor.fetchall())


@cache
def columns(model: type[models.Model]) -> str:
    """As ``build`` takes them."""
    return _quoted(tuple(_names(model)))


def fetch(model: type[Row], clauses: str, *values: Any) -> list[Row]:
    sql = f"SELECT {columns(model)} FROM {model._meta.db_table} {clauses}"
    return build(model, run((sql, values)))


def make(model: type[Row], /, **values: Any) -> Row:
    """As ``model(**values)``, for a row that is given by its columns' names."""
    constant, computed = _defaults(model)
    assert values.keys() <= constant.keys()
    instance = model.__new__(model)
    own = {name: default() for name, default in computed if name not in values}
    instance.__dict__.update(constant, _state=ModelState(), **own, **values)
    return instance


def build(model: type[Row], rows: Sequence[Sequence[Any]]) -> list[Row]:
    connection = connections[DEFAULT_DB_ALIAS]
    names, converters = _reading(model, connection.vendor)
    built = []
    for row in rows:
        values = dict(zip(names, row, strict=True))
        for name, convert, column in converters:
            values[name] = convert(values[name], column, connection)
        # As unpickling does. ``__init__`` would take five times as long.
        instance = model.__new__(model)
        instance.__dict__.update(values, _state=_stored())
        built.append(instance)
    return built


def joined_columns(tables: Sequence[type[models.Model]]) -> str:
    """As ``build_joined`` takes them."""
    return ", ".join(f'{t._meta.db_table}."{name}"' for t in tables for name in _names(t))


def build_joined(tables: Sequence[type[models.Model]], row: Sequence[Any]) -> list[Any]:
    values = iter(row)
    return [build(table, [list(islice(values, len(_names(table))))])[0] for table in tables]


@dataclass(slots=True)
class _Write:
    row: models.Model
    values: dict[str, Any]
    is_new: bool


class Writes:
    """Inserts and updates, kept until ``flush`` sends them in one round trip. No signal is sent.

    They reach each table in the order in which they were made. Foreign keys are checked at commit.
    """

    def __init__(self) -> None:
        self._tables: dict[type[models.Model], list[_Write]] = {}

    def insert(self, row: models.Model) -> None:
        model = type(row)
        given = row.__dict__
        values = {name: given[name] for name in _names(model)}
        self._tables.setdefault(model, []).append(_Write(row, _prepared(row, values), True))
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS

    def update(self, row: models.Model, changes: dict[str, Any]) -> None:
        model, values = type(row), {}
        for name, value in changes.items():
            setattr(row, name, value)
            attname = _attname(model, name)
            values[attname] = row.__dict__[attname]
        writes = self._tables.setdefault(model, [])
        if writes and writes[-1].row is row:
            writes[-1].values |= _prepared(row, values)
        else:
            writes.append(_Write(row, _prepared(row, values), False))

    def flush(self, *last: Statement, commit: bool = False) -> None:
        """With ``commit``, PostgreSQL ends the transaction in the same round trip."""
        if self._tables or last:
            tables, self._tables = self._tables, {}
            postgresql = connections[DEFAULT_DB_ALIAS].vendor == "postgresql"
            write = _through_json if postgresql else _through_parameters
            statements = [one for model, writes in tables.items() for one in write(model, writes)]
            run(*statements, *last, *[("COMMIT", ())] * (commit and postgresql))


def _through_json(model: type[models.Model], writes: list[_Write]) -> list[Statement]:
    """One parameter for a run of rows: psycopg spends far longer on a value than orjson does."""
    table = model._meta.db_table
    statements: list[Statement] = []
    inserts: list[dict[str, Any]] = []
    for write, following in zip(writes, [*writes[1:], None], strict=True):
        columns = _quoted(tuple(write.values))
        if not write.is_new:
            source = f"SELECT {columns} FROM json_populate_record(NULL::{table}, %s)"
            sql = f"UPDATE {table} SET ({columns}) = ({source}) WHERE id = %s"
            statements.append((sql, [_json(write.values), write.row.pk]))
            continue
        inserts.append(write.values)
        if not (following and following.is_new):
            source = f"SELECT {columns} FROM json_populate_recordset(NULL::{table}, %s)"
            statements.append((f"INSERT INTO {table} ({columns}) {source}", [_json(inserts)]))
            inserts = []
    return statements


def _through_parameters(model: type[models.Model], writes: list[_Write]) -> list[Statement]:
    table = model._meta.db_table
    statements: list[Statement] = []
    for write in writes:
        columns, values = _quoted(tuple(write.values)), list(write.values.values())
        values = [_for_sqlite(value) for value in values]
        marks = ", ".join(["%s"] * len(values))
        if write.is_new:
            statements.append((f"INSERT INTO {table} ({columns}) VALUES ({marks})", values))
        else:
            sql = f"UPDATE {table} SET ({columns}) = ({marks}) WHERE id = %s"
            statements.append((sql, [*values, write.row.pk]))
    return statements


def _for_sqlite(value: Any) -> Any:
    if isinstance(value, datetime):
        return str(value.astimezone(UTC).replace(tzinfo=None))
    return str(value) if isinstance(value, Enum) else value


def _prepared(row: models.Model, values: dict[str, Any]) -> dict[str, Any]:
    """As the fields' ``pre_save`` and ``get_prep_value``, in one pass."""
    texts, documents = _cleaning(type(row))
    for name in texts.intersection(values):
        if values[name]:
            values[name] = row.__dict__[name] = clean_text(values[name])
    for name in documents.intersection(values):
        if values[name] is not None:
            text = dump_json(values[name])
            if "\\u0000" in text or clean_text(text) is not text:
                row.__dict__[name] = clean_json(values[name])
                text = dump_json(row.__dict__[name])
            values[name] = text
    return values


def _json(value: Any) -> str:
    return orjson.dumps(value, default=str).decode()  # A Decimal goes as its digits.


def _stored() -> ModelState:
    state = ModelState()
    state.adding, state.db = False, DEFAULT_DB_ALIAS
    return state


@cache
def _quoted(columns: tuple[str, ...]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


@cache
def _fields(model: type[models.Model]) -> list[Any]:
    fields = [field for field in model._meta.concrete_fields if field.column]
    assert all(field.column == field.attname for field in fields)
    return fields


@cache
def _defaults(model: type[models.Model]) -> tuple[dict[str, Any], list[tuple[str, Any]]]:
    computed = {
        f.attname: f.default for f in _fields(model) if f.has_default() and callable(f.default)
    }
    return {f.attname: f.get_default() for f in _fields(model)}, list(computed.items())


@cache
def _attname(model: type[models.Model], name: str) -> str:
    return str(next(f.attname for f in _fields(model) if name in (f.name, f.attname)))


@cache
def _names(model: type[models.Model]) -> list[str]:
    return [field.attname for field in _fields(model)]


@cache
def _cleaning(model: type[models.Model]) -> list[set[str]]:
    kinds = (CleanTextField, OrderedJSONField)
    return [{f.attname for f in _fields(model) if isinstance(f, kind)} for kind in kinds]


@cache
def _reading(
    model: type[models.Model], vendor: str
) -> tuple[list[str], list[tuple[str, Callable[..., Any], Any]]]:
    """The names of the columns, and the converters that the ORM would apply on that database."""
    connection = connections[DEFAULT_DB_ALIAS]
    converters = []
    for field in _fields(model):
        column = field.get_col(model._meta.db_table)
        for convert in connection.ops.get_db_converters(column) + column.get_db_converters(
            connection
        ):
            converters.append((field.attname, convert, column))
    return _names(model), converters
