import redis

from tests.approvals.refunds import REFUND
from tests.rig.waiting import wait_for
from tests.scripted import say
from tests.webhooks.conftest import SECRET, verified


def test_celery_wakes_a_worker_and_a_lost_wake_up_loses_nothing(new_remote, receiver):
    environment = {"DJANGO_SETTINGS_MODULE": "tests.webhooks.drowsy", "OPS_SECRET": SECRET}
    remote = new_remote("cluster", environment=environment)
    site, events = remote.site, ["turn.ended", "approval.requested"]
    ops = {"name": "ops", "url": f"http://{receiver.host}/hook", "events": events}
    remote.configure(webhooks=[ops | {"secret_env": "OPS_SECRET"}])
    remote.server.script(REFUND, say("Done."))

    remote.chat().send()
    remote.decide(verified(receiver, 1)[0]["data"], member="admin")
    assert verified(receiver, 2)[1]["data"]["outcome"] == "completed"

    wait_for(lambda: len(remote.all("webhook-deliveries?status=sent", "admin")) == 2)
    site.workers[0].kill()
    remote.post("webhooks/ops/test", member="admin", status=202)
    with redis.Redis.from_url(site.redis.url) as broker:
        wait_for(lambda: b"signoff.deliver" in b"".join(broker.lrange("signoff", 0, -1)))
        broker.flushall()
    site.start()
    assert verified(receiver, 3)[2]["type"] == "webhook.test"
