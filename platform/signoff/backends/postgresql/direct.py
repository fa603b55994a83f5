"""Statements handed straight to libpq, for ``signoff.db.rows``.

A cursor of Django's around one of psycopg's costs several times the CPU of the exchange itself,
and psycopg sends ``BEGIN`` in a round trip of its own.
"""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

import psycopg
from psycopg import errors, pq
from psycopg.adapt import Transformer
from psycopg.sql import Literal

_IDLE = pq.TransactionStatus.IDLE
_ROWS, _DONE = pq.ExecStatus.TUPLES_OK, pq.ExecStatus.COMMAND_OK


class Direct:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self.connection = connection
        self._escaping = pq.Escaping(connection.pgconn)
        self._transformer = Transformer(connection)

    def execute(self, sql: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
        """Several statements may be given. The rows are those of the last."""
        pgconn = self.connection.pgconn
        query = sql.encode() % tuple(map(self._literal, values))
        if pgconn.transaction_status == _IDLE and not self.connection.autocommit:
            query = b"BEGIN; " + query
        result = pgconn.exec_(query)
        if result.status == _ROWS:
            self._transformer.set_pgresult(result)
            return self._transformer.load_rows(0, result.ntuples, tuple)
        if result.status == _DONE:
            return []
        if pgconn.status == pq.ConnStatus.BAD:
            raise psycopg.OperationalError(result.get_error_message())
        raise errors.error_from_result(result)

    def _literal(self, value: Any) -> bytes:
        kind = type(value)
        if kind is str and "\x00" not in value:
            return self._escaping.escape_literal(value.encode())
        if kind is UUID:
            return b"'%032x'" % value.int
        if value is None:
            return b"NULL"
        if kind is int and value >= 0:
            return b"%d" % value
        return Literal(value).as_bytes(self.connection)
