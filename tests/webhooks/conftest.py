import pytest
from django.utils import timezone
from standardwebhooks import Webhook

from approvals.webhooks.models import WebhookDelivery
from approvals.webhooks.sending import WebhookSender
from signoff.outbox.wakeups import announce
from signoff.teamfile.entries import save_entry
from tests.notifications.conftest import running
from tests.notifications.receivers import Receiver
from tests.rig.waiting import wait_for

SECRET = "whsec_c2l4dGVlbiBieXRlcyBvciBtb3JlLCB0byBzaWdu"


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


@pytest.fixture
def sender(kernel, monkeypatch):
    """It looks only when it is woken, or when a row is due."""
    monkeypatch.setattr("signoff.outbox.dispatcher.LOOK_SECONDS", 3600.0)
    with running(kernel, WebhookSender):
        yield


def add_webhook(cast, receiver, name="ops", **fields):
    secret = {} if "secret_env" in fields else {"secret": SECRET}
    data = {"name": name, "url": f"http://{receiver.host}/hook"} | secret | fields
    save_entry(cast.admin, "webhooks", data, as_operator=True)


def verified(receiver, count, secret=SECRET):
    receiver.wait(count)
    return [Webhook(secret).verify(*post) for post in receiver.posts]


def delivery(**conditions):
    """Wait for one that meets them."""
    return wait_for(WebhookDelivery.objects.filter(**conditions).first, what=str(conditions))


def make_due(**changes):
    WebhookDelivery.objects.filter(status="pending").update(due_at=timezone.now(), **changes)
    announce(WebhookDelivery)


def ping(world, name="ops"):
    """Send a test, and return its delivery once that has finished."""
    sent = world.post(f"webhooks/{name}/test", member=world.cast.admin, status=202)
    return delivery(id=sent["id"], due_at=None)
