import pytest
from django.contrib.auth.hashers import PBKDF2PasswordHasher

from tests.browser.pages import ChatPage
from tests.rig.site import Account
from tests.rig.world import World

PASSWORD = "a long enough passphrase"


class Stage(World):
    """The usual team, on a real server that shares the test's database."""

    def __init__(self, cast, api, server, site, new_page):
        super().__init__(cast, api, server, kernel=None)
        self.site = site
        self._new_page = new_page

    def browser_of(self, member, **options):
        member.user.password = PBKDF2PasswordHasher().encode(PASSWORD, "salt", iterations=1)
        member.user.save()
        return self._new_page(self.site, Account(member.user.username, PASSWORD, ""), **options)

    def start(self, text="Go.", **options):
        """The owner's browser, in a new session with the agent support."""
        return ChatPage.start(self.browser_of(self.cast.owner, **options), "support", text)


@pytest.fixture
def stage(cast, api, server, data_dir, new_site, new_page):
    # In this order the pages close before their server, and report no lost connection.
    environment = {"SIGNOFF_DATA_DIR": str(data_dir), "SIGNOFF_LIMIT_MESSAGE_BYTES": "2000"}
    site = new_site(migrated=False, environment=environment).start()
    stage = Stage(cast, api, server, site, new_page)
    stage.configure()
    yield stage
    assert "Traceback" not in site.web.log
