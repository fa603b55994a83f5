"""Web and worker processes on real PostgreSQL and Redis, which come and go."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings
from django.db import connection

from signoff.backends.databases import WEB_CONNECTIONS
from signoff.db.migrating import migration_lock
from tests.rig.site import Site


def publish(api, word):
    return api.post("/api/v1/publish", json={"word": word}).json()["published"]


def statuses_at_once(site, account, count):
    def get(_):
        with site.api(account) as api:
            return api.get("/api/v1/echo").status_code

    with ThreadPoolExecutor(50) as threads:
        return set(threads.map(get, range(count)))


@pytest.mark.cold_start
def test_processes_that_start_together_migrate_once_and_stop_cleanly(probe_site):
    site = probe_site("cluster", workers=2, migrated=False)
    site.workers[0].command += ["--concurrency", "7"]
    site.start()
    repeated = "SELECT app, name FROM django_migrations GROUP BY 1, 2 HAVING count(*) > 1"
    assert site.postgres.execute(repeated, site.database_name) == []
    assert "service started" not in site.web.log
    assert "service started for 7" in site.workers[0].log
    assert "service started for 250" in site.workers[1].log

    assert site.stop() == [0, 0, 0]
    assert all("service stopped" in worker.log for worker in site.workers)
    assert not any("Traceback" in log or "Warning" in log for log in site.logs.values())


def test_without_redis_requests_are_served_and_work_resumes_with_it(probe_site):
    site = probe_site("cluster").start()
    account, [worker] = site.add_user("ada"), site.workers
    api = site.api(account)
    assert publish(api, "first")
    worker.wait_for_line("task first saw 1 users")

    site.redis.stop()
    assert not publish(api, "lost")
    browser = site.api()
    form = {"login": "ada", "password": account.password}
    form["csrfmiddlewaretoken"] = browser.get("/accounts/login").cookies["csrftoken"]
    assert browser.post("/accounts/login", data=form).text == "ada in acme"

    site.redis.start()
    assert publish(api, "second")
    worker.wait_for_line("task second saw 1 users")

    site.redis.process.send(signal.SIGSTOP)
    assert not publish(api, "unheard")
    site.redis.process.kill()
    assert site.stop() == [0, 0]
    assert "service stopped" in worker.log


@pytest.mark.thorough
def test_web_processes_share_one_rate_and_keep_their_own_without_redis(probe_site, tmp_path):
    limit = {"SIGNOFF_LIMIT_REQUESTS_PER_MINUTE": "1"}
    first = probe_site("cluster", workers=0, environment=limit).start()
    second = Site(tmp_path, environment=first.environment)
    try:
        second.start()
        accounts = [first.add_user("ada"), first.add_user("ada")]
        # A new minute may begin within one pair of requests, but not within both.
        pairs = [
            [site.api(account).get("/api/v1/echo").status_code for site in (first, second)]
            for account in accounts
        ]
    finally:
        second.kill()
    assert [200, 429] in pairs

    first.redis.process.kill()
    answers = [first.api(accounts[0]).get("/api/v1/echo") for _ in range(4)]
    refused = [answer for answer in answers if not answer.ok]
    assert {answer.status_code for answer in refused} == {429}
    assert 1 <= int(refused[0].headers["Retry-After"]) <= 60


@pytest.mark.thorough
def test_a_crowd_stays_within_the_pool_which_outlives_a_restart(probe_site):
    site = probe_site("cluster", workers=0).start()
    account = site.add_user("ada")
    assert statuses_at_once(site, account, 200) == {200}
    [(opened,)] = site.postgres.execute(
        f"SELECT count(*) FROM pg_stat_activity WHERE datname = '{site.database_name}'"
    )
    assert opened <= settings.DATABASE_THREADS + WEB_CONNECTIONS

    site.postgres.restart()
    assert site.api(account).get("/api/v1/echo").status_code == 200

    site.postgres.stop()
    try:
        assert site.api(account).get("/api/v1/echo").json()["code"] == "database_unavailable"
        assert site.api().get("/healthz").ok
    finally:
        site.postgres.start()
    assert statuses_at_once(site, account, 20) == {200}


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_paused_process_loses_its_locks_before_its_lease_even_after_migrating(database):
    def timeouts():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT setting::int / 1000.0 FROM pg_settings WHERE name IN "
                "('idle_in_transaction_session_timeout', 'lock_timeout') ORDER BY name"
            )
            return [seconds for (seconds,) in cursor.fetchall()]

    with migration_lock():
        assert timeouts() == [0, 0]
    idle, lock = timeouts()
    assert 0 < idle < lock < settings.LEASE_SECONDS
