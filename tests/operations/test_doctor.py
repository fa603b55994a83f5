import json
import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from cryptography.fernet import Fernet

from signoff.keys import ENCRYPTION, read_keys
from tests.rig.databases import SQLITE_FILE
from tests.rig.processes import free_port
from tests.rig.remote import add_people
from tests.rig.world import team_file
from tests.scripted import fail, say


def doctor(site):
    """Each subject's line, as its level and its text."""
    done = site.run("doctor", check=False)
    found = [re.fullmatch(r"(\w+) +(.+?): (.+)", line) for line in done.stdout.splitlines()]
    assert done.stderr == ""
    assert done.returncode == any(line[1] == "BROKEN" for line in found)
    return {line[2]: f"{line[1]} {line[3]}" for line in found}


def execute(site, statement):
    with closing(sqlite3.connect(site.data_dir / SQLITE_FILE)) as database, database:
        database.execute(statement)


def broken(report):
    return {subject for subject, line in report.items() if line.startswith("BROKEN")}


def test_before_the_first_start_nothing_is_broken_and_nothing_is_created(new_site):
    site = new_site(migrated=False, environment={"PATH": ""})
    report = doctor(site)
    assert not broken(report)
    assert "signoff serve" in report["database"]
    assert report["sandbox"].startswith("note bubblewrap is missing")
    assert not site.data_dir.exists()


def test_it_asks_each_model_and_names_unset_variables_lost_keys_and_an_old_schema(new_site, server):
    site = new_site()
    add_people(site, [("admin", "acme", "admin")])
    model = {"api": "openai-chat", "base_url": server.url}
    team = team_file(
        server,
        models=[
            model | {"name": "stale", "model": "stale"},
            model | {"name": "unset", "model": "unset", "api_key_env": "NO_SUCH_KEY"},
        ],
        tools={"refund": {"bearer_token_env": "NO_SUCH_TOKEN"}},
    )
    site.apply(json.dumps(team))
    stored = Fernet(read_keys(site.data_dir, ENCRYPTION)[0]).encrypt(b"a-stale-key").decode()
    execute(site, f"UPDATE agents_languagemodel SET api_key = '{stored}' WHERE name = 'stale'")
    server.respond_with(
        lambda request: fail(401, "a-stale-key") if request.body["model"] == "stale" else say("Hi.")
    )

    report = doctor(site)
    assert broken(report) == {"model acme/stale", "model acme/unset", "tool acme/refund"}
    assert report["model acme/main"].startswith("ok")
    assert "Check the key" in report["model acme/stale"]
    assert "a-stale-key" not in report["model acme/stale"]
    assert "NO_SUCH_KEY is not set" in report["model acme/unset"]
    assert "NO_SUCH_TOKEN is not set" in report["tool acme/refund"]
    assert ("missing" in report["sandbox"]) == (shutil.which("bwrap") is None)
    assert (len(server.requests), server.effects) == (2, [])

    key = site.data_dir / "keys" / "encryption.key"
    key.write_text("A" * 43 + "=")
    assert "is not the key" in doctor(site)["keys"]
    key.unlink()
    assert "is missing" in doctor(site)["keys"]
    assert not key.exists()

    execute(site, "DELETE FROM django_migrations WHERE app = 'approvals'")
    assert doctor(site)["migrations"] == "BROKEN 1 not applied. Run `signoff migrate`."

    execute(site, "UPDATE django_migrations SET name = '9999_later' WHERE app = 'agents'")
    assert doctor(site)["migrations"].startswith("BROKEN A newer release")


@pytest.mark.thorough
def test_it_tells_a_missing_worker_from_missing_servers(new_site):
    site = new_site("cluster")
    assert broken(doctor(site)) == {"workers"}

    site.workers[0].start()
    site.workers[0].wait_for_line("is ready")
    assert doctor(site)["workers"] == "ok A probe task completed."

    site.environment["DATABASE_URL"] = f"postgresql://u:hunter2@127.0.0.1:{free_port()}/signoff"
    site.environment["REDIS_URL"] = f"redis://:hunter2@127.0.0.1:{free_port()}/0"
    report = doctor(site)
    assert broken(report) == {"database", "redis"}
    assert "refused" in report["database"]
    assert "correct REDIS_URL" in report["redis"]
    assert "hunter2" not in str(report)
