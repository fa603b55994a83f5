import pytest
from django.test import Client

from signoff.accounts.models import Group
from signoff.environment import Environment
from tests.notifications.conftest import mailbox  # noqa: F401
from tests.signin.provider import Provider

SITE = "https://signoff.test"


@pytest.fixture(scope="session")
def running_provider():
    with Provider() as running:
        yield running


@pytest.fixture
def provider(running_provider, cast, settings):
    Group.objects.create(team=cast.team, name="finance")
    settings.PUBLIC_URL = SITE
    settings.OIDC = Environment.read(running_provider.register(SITE)).oidc
    yield running_provider
    running_provider.changes.clear()


@pytest.fixture
def arrive(provider):
    """Sign in at the provider. The browser that is returned has the last page as ``answer``."""

    def go(subject, *groups, browser=None, path="/accounts/oidc/start", form=None, **claims):
        browser = browser or Client()
        provider.describe(subject, **{"preferred_username": subject, "groups": groups} | claims)
        browser.answer = browser.post(path, form)
        if browser.answer.status_code == 200:
            browser.answer = browser.get(provider.authorize(browser.answer, sub=subject))
        return browser

    return go
