from signoff.settings import *  # noqa: F403

ROOT_URLCONF = "tests.platform_.probe.urls"
SERVICES = ["tests.platform_.probe.background.Service"]
SOCKET_ROUTES = ["tests.platform_.probe.background.sockets", "approvals.web.socket.urlpatterns"]
