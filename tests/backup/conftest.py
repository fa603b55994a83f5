import io
from contextlib import ExitStack

import pytest

from signoff.backends.databases import postgresql_settings, sqlite_settings
from signoff.backup.making import make_backup
from tests.rig.databases import default_database
from tests.rig.stores import SQLITE_FILE


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def back_up(database, warnings):
    """Return a backup of the installation that is in use, as bytes."""

    def make():
        make_backup(stream := io.BytesIO(), warnings.append)
        return stream.getvalue()

    return make


@pytest.fixture
def move_to(request, database, settings, tmp_path_factory):
    """Use an empty database of that vendor and an empty data directory, which is returned."""

    def move(vendor="sqlite"):
        settings.DATA_DIR = tmp_path_factory.mktemp("target")
        options = sqlite_settings(settings.DATA_DIR / SQLITE_FILE)
        if vendor == "postgresql":
            postgres = request.getfixturevalue("postgres")
            cleanup.callback(postgres.drop_database, name := postgres.create_database())
            options = postgresql_settings(postgres.url(name), lease_seconds=15, threads=1)
            options["OPTIONS"]["pool"] = False
        cleanup.enter_context(default_database(options))
        return settings.DATA_DIR

    with ExitStack() as cleanup:
        yield move
