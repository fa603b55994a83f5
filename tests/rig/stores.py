"""Where tests' databases come from: rows are saved once under a name, and given to many tests."""

import shutil
import sqlite3
from contextlib import closing, contextmanager

import psycopg
from django.conf import settings
from django.db.backends.postgresql.base import DatabaseWrapper as PostgresWrapper
from psycopg import sql

from signoff.backends.databases import postgresql_settings, sqlite_settings

SQLITE_FILE = "signoff.sqlite3"
EMPTY = "empty"

_NOTE_CHANGES_OF_SCHEMA = """
    CREATE SCHEMA rig;
    CREATE TABLE rig.altered ();
    CREATE FUNCTION rig.note() RETURNS event_trigger LANGUAGE plpgsql
        AS 'BEGIN INSERT INTO rig.altered DEFAULT VALUES; END';
    CREATE EVENT TRIGGER note ON ddl_command_end EXECUTE FUNCTION rig.note();
    ALTER EVENT TRIGGER note ENABLE ALWAYS
"""


class SqliteStore:
    """Each test gets a copy of a file, in its data directory."""

    def __init__(self, template):
        self._saved = {EMPTY: template}

    @contextmanager
    def open(self, name):
        """Yield Django's settings for a database with the rows of that name."""
        self._path = shutil.copy(self._saved[name], settings.DATA_DIR / SQLITE_FILE)
        options = sqlite_settings(self._path)
        options["OPTIONS"]["init_command"] += "; PRAGMA synchronous = OFF"
        yield options

    def save(self, name):
        path = self._saved[name] = self._saved[EMPTY].with_name(f"{name}.sqlite3")
        with closing(sqlite3.connect(self._path)) as source, closing(sqlite3.connect(path)) as copy:
            source.backup(copy)


class PostgresStore:
    """Tests take turns on one database and one pool, since new ones cost more than most tests.

    Both are replaced after a test that alters the schema or keeps a connection.
    """

    def __init__(self, postgres, template):
        self._postgres, self._template = postgres, template
        self._pool = self._options = None
        self._create()
        self._tables = self._column("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        self._saved = {}
        self.save(EMPTY)

    @contextmanager
    def open(self, name):
        options = postgresql_settings(
            self._postgres.url(self._name),
            lease_seconds=settings.LEASE_SECONDS,
            threads=settings.DATABASE_THREADS,
        )
        if self._postgres.process.pid != self._server_pid:  # A test has restarted it.
            self._close_pool()
            self._connect()
        if options != self._options:
            self._close_pool()
        self._admin.execute(self._saved[name])
        self._options = options
        if self._pool:
            PostgresWrapper._connection_pools["default"] = self._pool
        try:
            yield dict(options)
        finally:
            self._pool = PostgresWrapper._connection_pools.pop("default", None)
            if not self._reset_pool() or self._column("SELECT true FROM rig.altered"):
                self.close()
                self._create()

    def save(self, name):
        script = [f'DELETE FROM "{table}"' for table in self._tables]
        for table in self._tables:
            if rows := self._column(f'SELECT json_agg(t)::text FROM "{table}" t')[0]:
                source = f'json_populate_recordset(NULL::"{table}", {sql.quote(rows)})'
                script.append(f'INSERT INTO "{table}" SELECT * FROM {source}')
        script += self._column(
            "SELECT format('SELECT setval(%L, %s, %L)', sequencename,"
            " coalesce(last_value, start_value), last_value IS NOT NULL) FROM pg_sequences"
        )
        self._saved[name] = ";".join(script)

    def close(self):
        self._close_pool()
        self._admin.close()
        self._postgres.drop_database(self._name)

    def _create(self):
        self._name = self._postgres.create_database(self._template)
        self._postgres.execute(f"{_NOTE_CHANGES_OF_SCHEMA}; DELETE FROM rig.altered", self._name)
        self._connect()

    def _connect(self):
        self._server_pid = self._postgres.process.pid
        # As a replica it fires no triggers: neither foreign keys nor the audit trail's guards.
        options = "-c session_replication_role=replica -c lock_timeout=20s"
        url = self._postgres.url(self._name)
        self._admin = psycopg.connect(url, autocommit=True, options=options)

    def _column(self, query):
        return [value for (value,) in self._admin.execute(query)]

    def _reset_pool(self):
        """Undo what the test set on its connections. Return whether they have all come back."""
        if not self._pool or self._pool.closed:
            self._pool = None
            return True
        try:
            size = self._pool.get_stats()["pool_size"]
            for connection in [self._pool.getconn(timeout=1) for _ in range(size)]:
                connection.execute("RESET ALL; SELECT pg_advisory_unlock_all()")
                self._pool.putconn(connection)
        except psycopg.OperationalError:
            return False
        return True

    def _close_pool(self):
        if self._pool:
            self._pool.close(timeout=0)
        self._pool = None
