import pytest

PROBE = {"DJANGO_SETTINGS_MODULE": "tests.platform_.probe.settings"}


@pytest.fixture(autouse=True)
def _probe_routes(settings):
    settings.ROOT_URLCONF = "tests.platform_.probe.urls"


@pytest.fixture
def probe_site(new_site):
    """Like ``new_site``, with the probe's routes and service in place of the apps' services."""

    def make(shape="embedded", *, environment=None, **options):
        return new_site(shape, environment=PROBE | (environment or {}), **options)

    return make
