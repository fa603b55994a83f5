"""Reading every row from one snapshot, and loading rows into empty tables.

Both go straight to the driver, a row at a time, since one row may hold megabytes.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.core.management.color import no_style
from django.db import DatabaseError, connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Model

from signoff.backup.manifest import Columns
from signoff.backup.schema import fields_of
from signoff.backup.values import Convert, decoder_of, encoder_of
from signoff.errors import Invalid
from signoff.monitoring.health import own_connection

_BEGIN = {
    "postgresql": "SET idle_in_transaction_session_timeout = 0; SET statement_timeout = 0; "
    "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    "sqlite": "BEGIN DEFERRED",
}
_encoder = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


@contextmanager
def snapshot() -> Iterator[BaseDatabaseWrapper]:
    """A connection that sees the database as it was at its first query, and holds up no writer."""
    with own_connection() as source:
        with source.cursor() as cursor:
            cursor.execute(_BEGIN[source.vendor])
        yield source


def hold_off_migrations(source: BaseDatabaseWrapper, tables: Iterable[str]) -> None:
    """To a snapshot, a table that PostgreSQL has rewritten since would look empty."""
    if source.vendor == "postgresql":
        with source.cursor() as cursor:
            cursor.execute(f"LOCK TABLE {_quoted(tables)} IN ACCESS SHARE MODE")


def dump_table(source: BaseDatabaseWrapper, model: type[Model]) -> Iterator[bytes]:
    """A line of JSON for each row."""
    fields = fields_of(model)
    encoders = [encoder_of(field, source) for field in fields]
    sql = f'SELECT {_quoted(field.column for field in fields)} FROM "{model._meta.db_table}"'
    cursor = source.connection.cursor()
    with source.wrap_database_errors:
        for row in cursor.stream(sql) if source.vendor == "postgresql" else cursor.execute(sql):
            yield _encoder.encode(_converted(row, encoders)).encode() + b"\n"


@contextmanager
def loading(models: Iterable[type[Model]]) -> Iterator[None]:
    """Tables may be loaded in any order within it. Foreign keys are checked at its end."""
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield
        connection.check_constraints()
        with connection.cursor() as cursor:
            for sql in connection.ops.sequence_reset_sql(no_style(), list(models)):
                cursor.execute(sql)


def load_table(table: str, columns: Columns, lines: Iterable[bytes]) -> None:
    decoders = [decoder_of(kind, connection) for kind in columns.values()]
    rows = (_converted(json.loads(line), decoders) for line in lines)
    target, cursor = f'"{table}" ({_quoted(columns)})', connection.connection.cursor()
    try:
        with connection.wrap_database_errors:
            cursor.execute(f'DELETE FROM "{table}"')  # A migration may have put rows there.
            if connection.vendor == "postgresql":
                with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
            else:
                marks = ", ".join("?" * len(columns))
                cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", rows)
    except (DatabaseError, ValueError, TypeError, ArithmeticError) as error:
        cause = _without_values(str(error))
        detail = f"The table {table} cannot be loaded ({cause:.400}). Nothing was restored."
        raise Invalid("table_refused", detail) from None


def _without_values(error: str) -> str:
    """PostgreSQL goes on to quote the row, which may hold a password's hash or a message."""
    place = re.search(r"^CONTEXT: +COPY \w+(, line \d+(, column \w+)?)", error, re.MULTILINE)
    return error.partition("\n")[0] + (place[1] if place else "")


def _converted(row: Sequence[Any], converters: Sequence[Convert]) -> list[Any]:
    pairs = zip(row, converters, strict=True)
    return [None if value is None else convert(value) for value, convert in pairs]


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
