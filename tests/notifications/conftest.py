from contextlib import contextmanager

import pytest
from django.utils import timezone

from approvals.notifications.models import Delivery
from approvals.notifications.sending import Notifier
from signoff.accounts.members import add_member
from signoff.mail.config import read_mail_server
from signoff.outbox.wakeups import announce
from signoff.teamfile.entries import save_entry
from tests.notifications.receivers import Mailbox, Receiver, write_certificate
from tests.rig.waiting import wait_for

SITE = "https://signoff.test"
SENDER = "Signoff <signoff@acme.test>"


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return write_certificate(tmp_path_factory.mktemp("tls") / "loopback.pem")


@pytest.fixture
def mailbox(settings):
    with Mailbox() as running:
        settings.PUBLIC_URL = SITE
        settings.MAIL_SERVER = read_mail_server(running.url, SENDER, SITE)
        yield running


@pytest.fixture
def receiver(settings):
    settings.PUBLIC_URL = SITE
    with Receiver() as running:
        yield running


@contextmanager
def running(kernel, kind=Notifier):
    kernel.call((dispatcher := kind()).start())
    try:
        yield dispatcher
    finally:
        kernel.call(dispatcher.abandon())


def drain(kernel):
    """Send until nothing is pending."""
    with running(kernel):
        wait_for(lambda: not Delivery.objects.filter(status="pending").exists())


def make_due():
    Delivery.objects.filter(status="pending").update(due_at=timezone.now())
    announce(Delivery)


def person(name, **options):
    return add_member(name, "acme", email=f"{name}@acme.test", **options)


def add_channel(cast, name, url, *, as_operator=True, **fields):
    data = {"name": name, "url": url, **fields}
    return save_entry(cast.admin, "channels", data, as_operator=as_operator)


def log():
    """Each delivery as its receiver, event and status."""
    rows = Delivery.objects.order_by("id")
    return [(row.channel_name or row.user.username, row.event, row.status) for row in rows]
