from collections import deque
from contextlib import suppress
from sqlite3 import Connection
from typing import Any

from django.db.backends.sqlite3 import base

# Under ASGI each request has a thread, and so a connection, of its own. A new connection must
# parse the whole schema, which takes longer than most requests' queries.
_idle: deque[tuple[str, Connection]] = deque(maxlen=8)


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        with suppress(IndexError):
            name, connection = _idle.pop()
            if name == self.settings_dict["NAME"]:
                return connection
            connection.close()
        return super().get_new_connection(conn_params)

    def close_if_unusable_or_obsolete(self) -> None:
        """Django calls this as a request starts and ends."""
        connection = self.connection
        if connection and not (
            self.errors_occurred or self.in_atomic_block or connection.in_transaction
        ):
            self.connection = None
            _idle.append((self.settings_dict["NAME"], connection))
        else:
            super().close_if_unusable_or_obsolete()
