import asyncio
import threading

import redis

from signoff.monitoring.watches import Watch
from tests.operations.monitors import readiness_becomes
from tests.rig.processes import free_port
from tests.rig.site import Api
from tests.scripted import say


def test_readiness_follows_redis_the_workers_and_the_schema(new_remote):
    port = free_port()
    remote = new_remote("cluster", environment={"SIGNOFF_WORKER_ADDRESS": str(port)})
    site, worker = remote.site, f"http://127.0.0.1:{port}"
    remote.configure()
    all_well = dict.fromkeys(["database", "migrations", "disk", "redis", "probe"], "ok")
    assert readiness_becomes(site.url, 200, "ready") == all_well
    assert readiness_becomes(worker, 200, "ready") == all_well
    assert site.api().get("/readyz", headers={"Host": "10.0.0.7"}).ok
    assert site.api().get("/metrics").status_code == Api(worker).get("/metrics").status_code == 404
    assert "Give each worker a SIGNOFF_WORKER_ADDRESS" in site.run("worker", check=False).stderr

    site.redis.stop()
    readiness_becomes(site.url, 200, "degraded", redis="unreachable")
    readiness_becomes(worker, 503, "unavailable", redis="unreachable")
    assert Api(worker).get("/healthz").ok
    remote.server.script(say("Found by the sweeper."))
    assert remote.chat().ask()["outcome"] == "completed"

    site.redis.start()
    readiness_becomes(worker, 200, "ready")
    readiness_becomes(site.url, 200, "ready")

    site.workers[0].kill()
    with redis.Redis.from_url(site.redis.url) as broker:
        broker.lpush("signoff.probes", *["an old probe"] * 500)
        readiness_becomes(site.url, 200, "degraded", redis="ok", probe="silent")
        assert broker.llen("signoff.probes") < 110

    site.postgres.execute("DELETE FROM django_migrations WHERE app = 'agents'", site.database_name)
    readiness_becomes(site.url, 503, "unavailable", database="ok", migrations="pending")


def test_a_crowd_of_pollers_asks_a_silent_service_once():
    asked, mended = [], threading.Event()

    def ask():
        asked.append(True)
        mended.wait(20)
        return "ok"

    async def poll():
        watch = Watch(ask, silent="silent", wait_seconds=0.01, silent_seconds=0.01)
        for _ in range(3):
            assert set(await asyncio.gather(*(watch.read() for _ in range(100)))) == {"silent"}

    asyncio.run(poll())
    mended.set()
    assert len(asked) == 1
