"""A fresh database for each test. It really commits, and any thread may use it."""

import weakref
from contextlib import closing, contextmanager

import pytest
from asgiref.local import Local
from django.core.cache import cache
from django.db import connections
from django.db.backends.signals import connection_created

from tests.rig.seeds import Seeds
from tests.rig.site import Site
from tests.rig.stores import SQLITE_FILE, PostgresStore, SqliteStore


def pytest_configure(config):
    config.addinivalue_line("markers", "both_databases: run on SQLite and on PostgreSQL")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_databases"):
        if "database" not in metafunc.fixturenames:
            pytest.fail(f"{metafunc.definition.nodeid} does not use the database fixture.")
        metafunc.parametrize("database", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture(scope="session")
def sqlite_template(forks, tmp_path_factory):
    """The path of a migrated, empty database."""
    site = Site(tmp_path_factory.mktemp("template"), starter=forks)
    site.run("migrate", "--skip-checks")
    return site.data_dir / SQLITE_FILE


@pytest.fixture(scope="session")
def postgres_template(postgres, forks, tmp_path_factory):
    """The name of a migrated, empty database."""
    name = postgres.create_database()
    site = Site(tmp_path_factory.mktemp("template"), database_url=postgres.url(name), starter=forks)
    site.run("migrate", "--skip-checks")
    return name


@pytest.fixture(scope="session")
def sqlite_seeds(sqlite_template):
    return Seeds(SqliteStore(sqlite_template), default_database)


@pytest.fixture(scope="session")
def postgresql_seeds(postgres, postgres_template):
    with closing(PostgresStore(postgres, postgres_template)) as store:
        yield Seeds(store, default_database)


@pytest.fixture(autouse=True)
def data_dir(settings, tmp_path_factory):
    settings.DATA_DIR = tmp_path_factory.mktemp("data")
    cache.clear()
    return settings.DATA_DIR


@pytest.fixture
def seeded():
    """What each seed of the test's database returned, by its name."""
    return {}


@pytest.fixture
def database(request, seeded, data_dir, django_db_blocker):
    """Point ``default`` at a migrated database, with its seeds. The value is its vendor's name."""
    vendor = getattr(request, "param", "sqlite")
    seeds = request.getfixturevalue(f"{vendor}_seeds")
    with django_db_blocker.unblock(), seeds.open(request.fixturenames) as results:
        seeded.update(results)
        yield vendor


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


def _set_default(options):
    connections.settings["default"] = options
    # Threads that outlive a test would otherwise keep their connection to its database.
    connections._connections = Local(connections.thread_critical)
