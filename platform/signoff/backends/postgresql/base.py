from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import psycopg
from django.db.backends.postgresql import base

from signoff.backends.postgresql.direct import Direct


class DatabaseWrapper(base.DatabaseWrapper):
    _direct: Direct | None = None

    def execute_directly(self, sql: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
        """Like a cursor's ``execute`` and ``fetchall``, with its wrappers, log and errors."""
        execute: Callable[..., Any] = self._execute_directly
        for wrapper in reversed(self.execute_wrappers):
            execute = partial(wrapper, execute)
        rows: list[tuple[Any, ...]] = execute(sql, values, False, {"connection": self})
        return rows

    def _execute_directly(self, sql: str, values: Sequence[Any], *_: Any) -> Any:
        if self.connection is None:
            self.ensure_connection()
        self.validate_no_broken_transaction()
        if self._direct is None or self._direct.connection is not self.connection:
            self._direct = Direct(self.connection)
        if self.queries_logged:
            self.queries_log.append({"sql": sql, "time": "0.000"})
        with self.wrap_database_errors:
            return self._direct.execute(sql, values)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        # The pool's own check sleeps ever longer after each dead connection that it meets, so
        # after a restart a full pool would fail requests for a minute.
        connection = super().get_new_connection(conn_params)
        if self.pool is None:
            return connection
        try:
            self.pool.check_connection(connection)
        except psycopg.OperationalError:
            self.pool.putconn(connection)
            self.pool.drain()
            return super().get_new_connection(conn_params)
        return connection
