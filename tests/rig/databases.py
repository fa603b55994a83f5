"""A fresh database for each test. It really commits, and any thread may use it."""

import shutil
import weakref
from contextlib import contextmanager

import pytest
from asgiref.local import Local
from django.core.cache import cache
from django.db import connections
from django.db.backends.postgresql.base import DatabaseWrapper as PostgresWrapper
from django.db.backends.signals import connection_created

from signoff.backends.databases import postgresql_settings, sqlite_settings
from tests.rig.site import Site

SQLITE_FILE = "signoff.sqlite3"


def pytest_configure(config):
    config.addinivalue_line("markers", "both_databases: run on SQLite and on PostgreSQL")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_databases"):
        if "database" not in metafunc.fixturenames:
            pytest.fail(f"{metafunc.definition.nodeid} does not use the database fixture.")
        metafunc.parametrize("database", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    """The path of a migrated, empty database."""
    site = Site(tmp_path_factory.mktemp("template"))
    site.run("migrate", "--skip-checks")
    return site.data_dir / SQLITE_FILE


@pytest.fixture(scope="session")
def postgres_template(postgres, tmp_path_factory):
    """The name of a migrated, empty database."""
    name = postgres.create_database()
    site = Site(tmp_path_factory.mktemp("template"), database_url=postgres.url(name))
    site.run("migrate", "--skip-checks")
    return name


@pytest.fixture(autouse=True)
def data_dir(settings, tmp_path_factory):
    settings.DATA_DIR = tmp_path_factory.mktemp("data")
    cache.clear()
    return settings.DATA_DIR


@pytest.fixture
def database(request, settings, data_dir, django_db_blocker):
    """Point ``default`` at a new, migrated database. The value is its vendor's name."""
    vendor = getattr(request, "param", "sqlite")
    if vendor == "sqlite":
        path = shutil.copy(request.getfixturevalue("sqlite_template"), data_dir / SQLITE_FILE)
        options = sqlite_settings(path)
        options["OPTIONS"]["init_command"] += "; PRAGMA synchronous = OFF"
    else:
        postgres = request.getfixturevalue("postgres")
        name = postgres.create_database(request.getfixturevalue("postgres_template"))
        options = postgresql_settings(
            postgres.url(name),
            lease_seconds=settings.LEASE_SECONDS,
            threads=settings.DATABASE_THREADS,
        )
    with django_db_blocker.unblock(), default_database(options):
        yield vendor
    if vendor == "postgresql":
        postgres.drop_database(name)


@contextmanager
def default_database(options):
    """Swap the ``default`` connection in every thread, and close them all afterwards."""
    opened = weakref.WeakSet()

    def remember(connection, **_):
        opened.add(connection)

    before = connections.settings["default"]
    _set_default(connections.configure_settings({"default": options})["default"])
    connection_created.connect(remember)
    try:
        yield
    finally:
        connection_created.disconnect(remember)
        _set_default(before)
        for connection in list(opened):
            connection.inc_thread_sharing()
            connection.close()
        if pool := PostgresWrapper._connection_pools.pop("default", None):
            pool.close(timeout=0)


def _set_default(options):
    connections.settings["default"] = options
    # Threads that outlive a test would otherwise keep their connection to its database.
    connections._connections = Local(connections.thread_critical)
