"""Fixtures that give a test a ``Site`` of its own, and show its logs if the test fails."""

import shutil
import subprocess
from contextlib import ExitStack

import pytest

from tests.rig.databases import SQLITE_FILE
from tests.rig.servers import Redis, or_skip
from tests.rig.site import Site

SHAPES = ["embedded", "cluster"]
LOG_CHARACTERS = 20_000
_SITES = pytest.StashKey[list]()


def pytest_configure(config):
    config.addinivalue_line("markers", "cold_start: start each process of a site from nothing")


@pytest.fixture
def new_site(request, forks, tmp_path_factory):
    """Make a site that is not started yet. A cluster has ``postgres`` and its own ``redis``.

    Its processes are forks with the libraries loaded, unless the test has the mark ``cold_start``.
    """
    starter = subprocess if request.node.get_closest_marker("cold_start") else forks

    def make(shape="embedded", *, workers=1, migrated=True, environment=None):
        directory = tmp_path_factory.mktemp("site")
        if shape == "cluster":
            site = cluster(directory, workers, migrated, environment)
        else:
            site = Site(directory, environment=environment, starter=starter)
            if migrated:
                site.data_dir.mkdir()
                shutil.copy(request.getfixturevalue("sqlite_template"), site.data_dir / SQLITE_FILE)
        request.node.stash.setdefault(_SITES, []).append(site)
        cleanup.callback(site.kill)
        return site

    def cluster(directory, workers, migrated, environment):
        postgres = request.getfixturevalue("postgres")
        template = request.getfixturevalue("postgres_template") if migrated else "template0"
        name = postgres.create_database(template)
        cleanup.callback(postgres.drop_database, name)
        redis = cleanup.enter_context(or_skip(Redis))
        urls = {"database_url": postgres.url(name), "redis_url": redis.url}
        site = Site(directory, **urls, workers=workers, environment=environment, starter=starter)
        site.postgres, site.database_name, site.redis = postgres, name, redis
        return site

    with ExitStack() as cleanup:
        yield make


@pytest.fixture
def site(new_site):
    """A running embedded site without users."""
    return new_site().start()


@pytest.fixture(params=SHAPES)
def any_site(request, new_site):
    """A running site without users, once in each shape."""
    return new_site(request.param).start()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed:
        for site in item.stash.get(_SITES, []):
            for name, log in site.logs.items():
                report.sections.append((f"Log of {name} at {site.url}", log[-LOG_CHARACTERS:]))
    return report
